/** What crosses between the host and the engine process. Tokens and a few numbers cross; logits never do. */

import type { Alternative, Measures, Sampling, TokenSignals } from "../../../runtime/model.js";
import type { Choosing } from "../../../runtime/prompt.js";
import type { Store } from "../../../storage/disk.js";
import type { ErrorCode } from "../../../support/errors.js";
import type { FloatType, TensorType } from "../files/gguf/format.js";
import type { Gpu } from "../native/library.js";
import type { InstalledBuild } from "../native/packages.js";

export interface LoadRequest {
  path: string;
  useGpu: boolean;
  threads: number;
  /** Sized from free memory when absent. */
  cacheTokens?: number | undefined;
}

export interface ModelInfo {
  architecture: string;
  parameters: number;
  weightBytes: number;
  quantisation: string;
  layers: number;
  width: number;
  eosToken: number;
  /** The longest branch, prompt included: the model's own limit, or the cache's if that is smaller. */
  contextLength: number;
  trainedContextLength: number;
  cacheTokens: number;
  cacheBytes: number;
  threads: number;
  gpus: string[];
  template: string | null;
  bosText: string;
  eosText: string;
  controlTexts: string[];
}

/** A grammar that applies from the reply's start, unless `triggers`, `unanswered` or `from` says otherwise. */
export interface Constraint {
  /** In GBNF. */
  grammar: string;
  /** The reply follows a thought that is open already, or that the model may open. */
  thought?: { open: string; close: string; isOpen: boolean } | undefined;
  /** A lazy grammar: it applies from the first of these texts on, that text included. */
  triggers?: string[] | undefined;
  /** It applies from where the reply would end without having named one of these choices. */
  unanswered?: Omit<Choosing, "cue"> | undefined;
  /** It applies after this many of the branch's tokens. */
  from?: number | undefined;
}

export interface Start {
  type: "start";
  branch: number;
  question: number;
  tokens: number[];
  /** How many of the tokens are the prompt, which is worth keeping for later questions. */
  promptLength: number;
  /** The same prompt without anything of the user's. Only a start that the two share may be kept on disk. */
  builtInTokens?: readonly number[] | undefined;
  sampling: Sampling;
  seed: number;
  /** How many draws the branch has made. */
  position: number;
  measures?: Measures | undefined;
  /** Tokens to take instead of drawing, by position. */
  given?: readonly number[] | undefined;
  /** The branch ends with `given` and need not keep in step with others, so one step may decode many of its tokens. */
  prefillsGiven?: boolean | undefined;
  constraint?: Constraint | undefined;
  /** The first tokens of `measures.toward`. The engine fills it in. */
  listed?: readonly number[] | undefined;
}

/** A started branch draws one token a step until it is paused or released. */
export type Command =
  | Start
  | { type: "pause"; branch: number }
  | { type: "fork"; branch: number; from: number }
  | { type: "release"; branch: number }
  /** Comes after the releases of all the question's branches. */
  | { type: "close"; question: number };

export interface DrawnToken {
  branch: number;
  question: number;
  token: number;
  signals: TokenSignals;
  /** The hidden states of `measures.layers`, in base64. */
  state?: string | undefined;
  /** With `measures.alternatives`. */
  scored?: { id: number; logprob: number }[] | undefined;
  /** How many leading tokens this start found in the cache. */
  reused: number;
}

export interface SampledToken extends Omit<DrawnToken, "scored"> {
  alternatives?: Alternative[] | undefined;
  /** The token's bytes, one character each: they need not be whole UTF-8. */
  bytes: string;
  /** It is an end-of-generation token. */
  isEog: boolean;
}

export interface EngineStats {
  steps: number;
  /** Tokens that went through the model, prompts and recomputed ones included. */
  decodedTokens: number;
  sampledTokens: number;
  /** Running branches that had to give up their slot. */
  evictions: number;
  /** Branches that are running or hold a place in the cache now. */
  openBranches: number;
  decodeSeconds: number;
  sampleSeconds: number;
  lensSeconds: number;
  /** The fast lens's arithmetic, in projections onto the whole vocabulary. Absent until the lens is opened. */
  projections?: { whole: number; shortlisted: number } | undefined;
}

/** Some rows of the tensor `name`, to be read from `input` and written into the existing file `output`. */
export interface RowsJob {
  name: string;
  input: string;
  output: string;
  /** The cache that holds `output`, for messages. */
  store: Store;
  from: { type: FloatType; offset: number };
  to: { type: TensorType; offset: number };
  rows: number;
  columns: number;
  /** Rows are reordered within heads of this size. */
  rotaryHeadSize?: number | undefined;
}

export interface EngineCalls {
  /** Loads llama.cpp; comes before any other call. */
  open(build: InstalledBuild): Gpu[];
  quantise(job: { input: string; output: string; fileType: number }): null;
  convertRows(job: RowsJob): null;
  load(request: LoadRequest): ModelInfo;
  /** Each part is tokenised separately. */
  tokenise(request: { parts: string[]; isPrompt: boolean }): number[];
  /** Comes before a start that needs the lens. The first call checks the lens and empties the cache. */
  openLens(request: null): null;
  /** Comes before a start that needs hidden states. The first call empties the cache. */
  openHiddenStates(request: null): null;
  /** Applies the commands, then runs one batch for the questions that are ready. */
  step(request: { commands: Command[]; ready: number[] }): SampledToken[];
  stats(request: null): EngineStats;
}

export type Method = keyof EngineCalls;
export type Argument<M extends Method> = Parameters<EngineCalls[M]>[0];
export type Answer<M extends Method> = ReturnType<EngineCalls[M]>;

export interface EngineCall {
  id: number;
  method: Method;
  argument: unknown;
}

export type EngineReply =
  { id: number; answer: unknown } | { id: number; error: { code: ErrorCode; message: string; badInput: boolean } };
