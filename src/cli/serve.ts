import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { SERVER_OPTIONS } from "../models/remote/options.js";
import { checkOptions, namesIn } from "../options/row.js";
import { KEY_VARIABLE, SERVE_DEFAULTS, UPSTREAM_REQUESTS } from "../server/defaults.js";
import { SERVE_OPTIONS, SERVE_ROWS } from "../server/option-rows.js";
import { RunningServer } from "../server/server.js";
import type { ServeSettings } from "../server/settings.js";
import { logWriter } from "../server/telemetry/log-writer.js";
import { checkPlaced } from "../session/cascade-policy.js";
import { openModel } from "../session/models.js";
import type { NamedModel } from "../session/named-model.js";
import { checkHasPrices } from "../session/options/conflicts.js";
import { policyOf } from "../session/policy-file.js";
import { InputError, oneLine } from "../support/errors.js";
import { omit, pick } from "../support/pick.js";
import { asFlag } from "../support/suggest.js";
import { chosenModel } from "./config.js";
import { Progress } from "./progress.js";
import { type FlagsOf, readFlags } from "./read-flags.js";

const STOP_SIGNALS = ["SIGTERM", "SIGINT"] as const;
/** V8 lets garbage reach four times the live heap. A server's live heap is small, so collecting sooner is cheap. */
const HEAP_GROWTH = "--heap-growing-percent=30";
const LAST_LINES_MS = 2000;

export type ServeFlags = FlagsOf<typeof SERVE_ROWS>;

const log = (line: string): void => void process.stderr.write(`thinkfold: ${oneLine(line)}\n`);

function clientsKey(flag: string | undefined): string | undefined {
  const key = flag ?? (process.env[KEY_VARIABLE]?.trim() || undefined);
  if (key === undefined || /^[!-~]+$/.test(key)) return key;
  const source = flag === undefined ? KEY_VARIABLE : "--api-key";
  throw new InputError("bad-option", `${source} must be one or more printable ASCII characters, with no space.`);
}

/** A library's few requests at once would hold a busy server back. */
function forServing(named: NamedModel): NamedModel {
  return named.baseUrl === undefined ? named : { ...named, maxRequests: named.maxRequests ?? UPSTREAM_REQUESTS };
}

async function settingsOf(flags: ServeFlags): Promise<ServeSettings> {
  // Here apiKey is the clients' key, so it is taken out before anything is read as the upstream's settings.
  const { apiKey, model = [], verifier = [], ...rest } = flags;
  const server = pick({ ...rest, apiKey: undefined }, SERVER_OPTIONS);
  const { options: read, names } = await readFlags(rest);
  checkOptions(SERVE_ROWS, read, asFlag);
  const own = namesIn(omit(SERVE_OPTIONS, ["apiKey"]));
  const { critic, ...options } = omit(read, own);
  const upstream = server.baseUrl === undefined ? undefined : forServing(names(""));
  if (upstream?.lensModel !== undefined && model.length !== 1) {
    throw new InputError("bad-option", "--lens-model is a copy of one model. Name that one with --model.");
  }
  // The last stage's model comes first, as the one for a request that names none.
  const staged = policyOf(options.policy)?.cascade?.stages.flatMap((stage) => stage.model ?? []) ?? [];
  for (const name of staged) checkPlaced(openModel(names(name)));
  const listed = [...new Set([...model, ...staged.toReversed()])];
  const chosen = listed.length === 0 && !upstream ? [undefined] : listed;
  // With several models, a server's flags need not apply to each.
  const flagsOfEach = listed.length > 1 && !upstream ? {} : server;
  const models = chosen.map((name) => forServing(chosenModel(names, name, flagsOfEach)));
  for (const { prices } of upstream ? [upstream, ...models] : models) checkHasPrices({ prices, ...options }, asFlag);
  return {
    ...SERVE_DEFAULTS,
    ...(pick(read, own) as Partial<typeof SERVE_DEFAULTS>),
    apiKey: clientsKey(apiKey),
    models,
    upstream: upstream && omit(upstream, ["lensModel"]),
    verifiers: new Map(verifier.map((spec) => [spec, spec])),
    critic: critic && forServing(critic),
    names,
    options,
    log,
    logRequest: logWriter(process.stderr),
  };
}

/** The first signal drains, and a second cuts what is left. */
export async function serve(flags: ServeFlags): Promise<void> {
  const settings = await settingsOf(flags);
  setFlagsFromString(HEAP_GROWTH);
  const stop = new AbortController();
  const progress = new Progress();
  let server: RunningServer | undefined;
  for (const signal of STOP_SIGNALS) process.on(signal, () => (stop.signal.aborted ? server?.cut() : stop.abort()));
  // A log's reader may go away, and the clients are still there.
  process.stderr.on("error", () => {});
  try {
    server = await RunningServer.start(settings, { signal: stop.signal, onEvent: progress.onEvent });
  } catch (error) {
    if (stop.signal.aborted) return;
    throw error;
  } finally {
    progress.clear();
  }
  const { url } = server;
  const greeting = `Listening on ${url}, where the playground is. The base URL for clients is ${url}/v1`;
  process.stdout.write(`${flags.json ? JSON.stringify({ url }) : greeting}\n`);

  if (!stop.signal.aborted) await once(stop.signal, "abort");
  if (server.busy > 0) log(`Finishing ${server.busy} more within ${settings.drain} s. Signal again to stop now.`);
  await server.drain();
  // Lines that nobody reads would keep the process alive for ever.
  setTimeout(() => process.stderr.writableLength > 0 && process.exit(), LAST_LINES_MS).unref();
}
