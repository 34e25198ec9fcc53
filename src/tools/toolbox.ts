import type { RunTool, ToolName } from "../runtime/tools.js";
import { findStub } from "./code/stub.js";
import type { CodeTask } from "./code/task.js";
import type { Sandbox } from "./sandbox/sandbox.js";
import { contextParagraphs } from "./search/context.js";
import type { Corpus } from "./search/corpus.js";
import type { CustomSearch, SearchFunction } from "./search/custom-search.js";
import { type Passage, passageLine } from "./search/passages.js";

export type { SearchFunction };

export interface ToolOptions {
  /** Files and folders of text to search. */
  corpus?: string | readonly string[] | undefined;
  /** Searches in place of the corpus: a function, or the path of a module whose default export is one. */
  search?: SearchFunction | string | undefined;
  allowUnsandboxed?: boolean | undefined;
}

/** All that a tool may know of a question. The gold answer and the hidden tests are not part of it. */
export interface ToolContext {
  question: string;
  code?: CodeTask | undefined;
  isCode: boolean;
  /** Whether the question's own paragraphs may be searched. */
  mayHoldContext: boolean;
}

/** The tools that suit a question. It reads no file and starts no program. */
export function availableTools(subject: ToolContext, options: ToolOptions): ToolName[] {
  const available: ToolName[] = ["python"];
  if (codeTask(subject)) available.push("tests");
  if (options.search !== undefined || corpusPaths(options).length > 0 || ownContext(subject).length > 0) {
    available.push("search");
  }
  return available;
}

/** Opens the wanted tools that suit the question. A missing sandbox or a bad corpus fails here, not in a run. */
export async function openTools(
  wanted: readonly ToolName[],
  subject: ToolContext,
  options: ToolOptions,
): Promise<Partial<Record<ToolName, RunTool>>> {
  const tools: Partial<Record<ToolName, RunTool>> = {};
  if (wanted.length === 0) return tools;
  for (const name of availableTools(subject, options)) {
    if (wanted.includes(name)) tools[name] = await OPENERS[name](subject, options);
  }
  return tools;
}

/** Differs when the corpus's content or the search function does; empty with neither. */
export async function toolsIdentity(options: ToolOptions): Promise<string> {
  const source = await sourceOf(options);
  return source ? `${"index" in source ? "corpus" : "search"}:${source.hash}` : "";
}

/** The corpus or the search module as it is now, as a function that reads no file again; undefined with neither. */
export async function fixedSearch(options: ToolOptions): Promise<SearchFunction | undefined> {
  const source = await sourceOf(options);
  return source && ("index" in source ? source.index() : source.search);
}

async function sourceOf(
  options: ToolOptions & { encoding?: string | undefined },
): Promise<CustomSearch | Corpus | undefined> {
  if (options.search !== undefined) return (await import("./search/custom-search.js")).openCustomSearch(options.search);
  const paths = corpusPaths(options);
  return paths.length > 0 ? (await import("./search/corpus.js")).openCorpus(paths, options.encoding) : undefined;
}

const OPENERS: Record<ToolName, (subject: ToolContext, options: ToolOptions) => Promise<RunTool>> = {
  async python(_, options) {
    const { pythonTool } = await import("./code/python-tool.js");
    return pythonTool(await sharedSandbox(options));
  },
  async tests(subject, options) {
    const { testsTool } = await import("./code/tests-tool.js");
    return testsTool(await sharedSandbox(options), codeTask(subject) as CodeTask, subject.code ? "" : subject.question);
  },
  async search(subject, options) {
    const find = await finderFor(subject, options);
    return async (query, signal) => {
      signal.throwIfAborted();
      return query.trim() === "" ? "" : (await find(query, signal)).map(passageLine).join("\n");
    };
  },
};

async function finderFor(
  subject: ToolContext,
  options: ToolOptions,
): Promise<(query: string, signal: AbortSignal) => Passage[] | Promise<Passage[]>> {
  const source = await sourceOf(options);
  if (source) return "index" in source ? source.index() : source.find;
  const { indexTexts } = await import("./search/bm25.js");
  return indexTexts(ownContext(subject));
}

const sandboxes = new Map<boolean, Promise<Sandbox>>();

/** A sandbox is checked once a process. A failure is not cached, so a sandbox installed later is found. */
function sharedSandbox({ allowUnsandboxed = false }: ToolOptions): Promise<Sandbox> {
  const known = sandboxes.get(allowUnsandboxed);
  if (known) return known;
  const opening = import("./sandbox/open.js").then(({ openSandbox }) => openSandbox({ allowUnsandboxed }));
  sandboxes.set(allowUnsandboxed, opening);
  opening.catch(() => sandboxes.delete(allowUnsandboxed));
  return opening;
}

function codeTask({ isCode, code, question }: ToolContext): CodeTask | undefined {
  return isCode ? (code ?? findStub(question)) : undefined;
}

function ownContext({ mayHoldContext, question }: ToolContext): Passage[] {
  return mayHoldContext ? contextParagraphs(question) : [];
}

function corpusPaths({ corpus = [] }: ToolOptions): readonly string[] {
  return typeof corpus === "string" ? [corpus] : corpus;
}
