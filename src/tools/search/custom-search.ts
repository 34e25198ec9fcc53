import * as z from "zod/mini";
import { InputError, messageOf, UpstreamError } from "../../support/errors.js";
import { shortHash } from "../../support/hash.js";
import { importDefault } from "../../support/import-default.js";
import { firstPart } from "../excerpt.js";
import { MAX_PASSAGES, type Passage } from "./passages.js";

const MAX_SECONDS = 60;
const Results = z.array(z.union([z.string(), z.object({ title: z.nullish(z.string()), text: z.string() })]));

type SearchResults = readonly (string | { title?: string | undefined; text: string })[];

/** The passages that best match a query, best first. Only the first `limit` are used. */
export type SearchFunction = (
  query: string,
  options: { limit: number; signal: AbortSignal },
) => SearchResults | Promise<SearchResults>;

export interface CustomSearch {
  /** A hash of the function's source, or of the module's file. */
  hash: string;
  search: SearchFunction;
  find(query: string, signal: AbortSignal): Promise<Passage[]>;
}

/** A user's search function, or the module that exports one. */
export async function openCustomSearch(given: SearchFunction | string): Promise<CustomSearch> {
  const { hash, exported } =
    typeof given === "string"
      ? await importDefault(given, "search module")
      : { hash: shortHash(String(given)), exported: given };
  if (typeof exported !== "function") {
    const message = "search must be a function from a query to passages, or a module whose default export is one.";
    throw new InputError("bad-option", message);
  }
  const search = exported as SearchFunction;
  return { hash, search, find: async (query, signal) => passagesIn(await ask(search, query, signal)) };
}

/** Rejects on an abort or a timeout even if the function ignores its signal. */
async function ask(search: SearchFunction, query: string, signal: AbortSignal): Promise<unknown> {
  signal.throwIfAborted();
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  const stopped = new Promise<never>((_, reject) => controller.signal.addEventListener("abort", reject));
  const timer = setTimeout(stop, MAX_SECONDS * 1000);
  signal.addEventListener("abort", stop);
  try {
    return await Promise.race([
      stopped,
      (async () => search(query, { limit: MAX_PASSAGES, signal: controller.signal }))(),
    ]);
  } catch (cause) {
    signal.throwIfAborted();
    if (controller.signal.aborted) {
      throw new UpstreamError(504, `The search gave no reply in ${MAX_SECONDS} seconds. Check its service.`);
    }
    // An address may carry a key in its query or before its host.
    const message = messageOf(cause).replace(/(?<=:\/\/)[^\s/@]+@|\?[^\s=]+=\S+/g, "");
    throw new UpstreamError(502, `The search failed: ${firstPart(message, 200)}. Check its function and its service.`);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  }
}

function passagesIn(reply: unknown): Passage[] {
  const results = Results.safeParse(reply);
  if (!results.success) {
    const fix = "Return an array of strings or of { title, text }.";
    throw new UpstreamError(502, `The search gave no list of passages. ${fix}`);
  }
  return results.data
    .map((found) =>
      typeof found === "string" ? { text: found } : { title: found.title ?? undefined, text: found.text },
    )
    .filter(({ text }) => text.trim() !== "")
    .slice(0, MAX_PASSAGES);
}
