/** What a run needs from whatever is behind it. Internal: strategies see only Run and Branch. */

import type { ProgressEvent } from "./events.js";
import type { Choosing, Prompt, ToolCall } from "./prompt.js";
import type { ReplyMetadata } from "./result.js";
import type { ThinkingFormat, ThoughtStart } from "./text/thinking.js";

export interface Sampling {
  /** 0 always takes the likeliest token. */
  temperature: number;
  /** Keeps the fewest likeliest tokens whose probability reaches this; 1 keeps all. */
  topP: number;
  /** Keeps this many likeliest tokens; 0 keeps all. */
  topK: number;
  /** Drops tokens less likely than this share of the likeliest; 0 keeps all. */
  minP: number;
}

export type SamplingOptions = { [Name in keyof Sampling]?: Sampling[Name] | undefined };

/** Measured on the model's own distribution, before temperature and truncation. */
export interface TokenSignals {
  /** The natural log of the drawn token's probability. */
  logprob?: number;
  /** KL(uniform ‖ p) over the whole vocabulary, in nats; higher is surer. */
  selfCertainty?: number;
  /** On request: minus the mean logprob of the k likeliest tokens; higher is surer. */
  topConfidence?: number;
  /** On request: no layer below the share rho of the model's depth came within g bits of the final distribution. */
  deep?: boolean;
  /** On request, and slow: each layer's Jensen-Shannon divergence from the last, in bits. */
  divergence?: number[];
  /** Its server gave no logprobs for this token, so it has the means of the tokens before it. */
  estimated?: boolean;
}

export const SIGNALS = ["logprob", "selfCertainty", "topConfidence", "deep", "divergence"] as const;
export type SignalName = (typeof SIGNALS)[number];

/** The signals that cost something, and so are measured only on request. */
export interface Measures {
  /** The signals that the strategy named. A remote model measures no others. */
  named?: readonly SignalName[] | undefined;
  /** Gives `logprob` where the model offers it. A model that does not is no fault. */
  optionalLogprobs?: boolean | undefined;
  /** The k of `topConfidence`. */
  topTokens?: number | undefined;
  /** Gives `deep`, and `divergence` too at the positions below `everyLayerUntil`. */
  lens?: { g: number; rho: number; everyLayerUntil: number } | undefined;
  /** Gives `state`: the outputs of these layers, counted from 0. Only an embedded model has them. */
  layers?: readonly number[] | undefined;
  /** The forward pass ends at the last of `layers`, so there are no signals. For a connection that only reads, in all it reads. */
  statesOnly?: boolean | undefined;
  /** Gives `alternatives`: this many of the likeliest tokens. */
  alternatives?: number | undefined;
  /** The first token of each of these texts is among the alternatives too, on a model that scores any token. */
  toward?: readonly string[] | undefined;
}

/** A token that the model might have written. */
export interface Alternative {
  text: string;
  logprob: number;
  /** An embedded model gives these two. The bytes are one character each, and need not be whole UTF-8. */
  id?: number | undefined;
  bytes?: string | undefined;
}

/** What a verifier may measure on a token. Strategies do not see it. */
export interface TokenExtras {
  /** The layers' outputs, end to end, at the position from which the token was drawn. */
  state?: Float32Array | undefined;
  alternatives?: readonly Alternative[] | undefined;
}

/** What a model may lack: a signal, or the means to go on from a partial reply. */
export type Ability = SignalName | "continuation";

/** An embedded model's file, as far as a probe must match it. */
export interface Weights {
  path: string;
  quantisation: string;
  layers: number;
  width: number;
}

export interface ModelTraits {
  name: string;
  /** What the model's makers advise. */
  sampling: SamplingOptions;
  /** Absent for a model that does not think. */
  thinking?: ThinkingFormat | undefined;
  /** Present where a server does not say whether it thinks: true once a reply has shown that it does. */
  isSeenToThink?: (() => boolean) | undefined;
  /** It thinks only when it is asked to. */
  thinksOnRequest?: boolean | undefined;
  parameters?: number | undefined;
  weightBytes?: number | undefined;
  contextTokens?: number | undefined;
  /** Its chat template reads a reasoning effort. */
  takesEffort?: boolean | undefined;
  signals: readonly SignalName[];
  /** It gives the probability of any next token, and can go on from any. A server lists only the likeliest. */
  scoresAnyToken?: boolean | undefined;
  /** False where it can only write a reply from its start. */
  continues?: boolean | undefined;
  /** For what it lacks: a sentence or two with the cause and the fix. */
  lacks?: Partial<Record<Ability, string>> | undefined;
  /** Every request is billed its whole prompt, as on a server. */
  billsEachRequest?: boolean | undefined;
  /** On a server: the most plain samples that one request can ask for. */
  samplesPerRequest?: (() => number) | undefined;
  /** A prompt that its server writes to a cache may cost more than a plain one. */
  writesCache?: boolean | undefined;
  weights?: Weights | undefined;
  warnings: readonly string[];
}

export interface GenerateRequest {
  maxTokens: number;
  stop: readonly string[];
  /** Those of `stop` that may be reported as the end of text, by a server that cannot tell the two apart. */
  finalStops?: readonly string[] | undefined;
  /** Ends after the token that completes this text, once something other than white space precedes it. */
  stepEnd?: string | undefined;
  sampling: Sampling;
  seed: number;
  /** For a fork: the seed of the branch that it came from, and its place among that one's forks. */
  fork?: { seed: number; index: number } | undefined;
  /** How many draws the branch has made so far. */
  position: number;
  /** It ends this many tokens before the end of the context, so that an answer can still be forced. */
  contextMargin?: number | undefined;
  /** It will run to its end, as will the others that start with it. */
  together?: boolean | undefined;
  measures?: Measures | undefined;
  choosing?: Choosing | undefined;
  /** The task's cue has just been put in, so the answer comes next. */
  isCued?: boolean | undefined;
  /** Token ids to take instead of drawing, by position: this measures new signals on a recorded sample. */
  given?: readonly number[] | undefined;
  /** Text to take instead of drawing, on an embedded model. With `ends`, the end-of-text token follows it. */
  reading?: { text: string; ends: boolean } | undefined;
}

export type GenerationEnd = (
  | { finish: "end" | "length" | "step"; textLength?: number | undefined }
  | { finish: "stop"; stopString: string; textLength: number }
) & {
  /** A server's own count, which replaces the count of the pieces that were passed on. */
  tokens?: number | undefined;
  toolCalls?: readonly ToolCall[] | undefined;
  metadata?: ReplyMetadata | undefined;
};

export interface GenerateListener {
  /** Called for every sampled token, the end-of-text token too. The text holds whole characters only. */
  token(text: string, signals: TokenSignals, id?: number, extras?: TokenExtras): void;
  /** With `textLength`, as after a stop string, the branch keeps only that many characters of the new text. */
  end(ending: GenerationEnd): void;
  /**
   * A request broke. What it made is charged, with `unseen` tokens that were not passed on, and is discarded. True
   * when the limits allow the same request again; otherwise call `lose`.
   */
  restart(unseen: number): boolean;
  /** Gives the sample up. What it made is charged, with `unseen` tokens that were not passed on. */
  lose(error: unknown, unseen?: number): void;
}

/** The model's side of a branch. It is changed only between advances. */
export interface Sequence {
  readonly thought: ThoughtStart;
  /** The tokens of its prompt, and then of each text that was appended. Known once it has generated after them. */
  readonly read: readonly number[];
  generate(request: GenerateRequest, listener: GenerateListener): void;
  /** Ends the generation and keeps its tokens. A server runs ahead: gives the tokens that it made beyond those. */
  halt(): number;
  /** The most prompt tokens that generating now could be billed. */
  promptBound(): number;
  /** Its server has not counted a prompt yet, so `promptBound` leaves out whatever a gateway adds. */
  readonly isPromptUnsure?: boolean;
  append(text: string): void;
  /** Adds one of the alternatives, on a model that scores any token. It is billed as prompt. */
  appendToken?(id: number): void;
  /** Where tool calls are written in the reply's own text: the words beside them. */
  withoutCalls?(reply: string): string;
  fork(): Sequence;
  release(): void;
}

/** A connection's running counts. Its generated tokens are counted by the run. */
export interface ConnectionUsage {
  promptTokens: number;
  cachedTokens: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
  estimated?: boolean;
  /** The most that a server may have made, beyond what was charged, in requests that it gave no count for. */
  hiddenTokens?: number;
}

/** One question's use of a model. */
export interface Connection {
  readonly traits: ModelTraits;
  readonly usage: ConnectionUsage;
  /** The ids that its server gave its requests. */
  readonly requestIds?: Iterable<string> | undefined;
  /** What this question's caller should know. Read when it is over. */
  readonly warnings?: Iterable<string> | undefined;
  open(prompt: Prompt): Sequence;
  /**
   * Gives each generating sequence at most one more token. Nothing is generated between advances, which is what
   * lets a run cancel at an exact token. A model that is short of room may serve only some of the sequences.
   */
  advance(): Promise<void>;
  /** The same with no wait, for the tokens that a server has already sent. False when there were none. */
  advanceAtOnce?(): boolean;
  /** Ends an advance that is waiting for a server, because the run has something else to do. */
  wake?(): void;
  /** Frees every sequence. */
  close(): void;
}

export interface ConnectOptions {
  signal?: AbortSignal | undefined;
  onEvent?: ((event: ProgressEvent) => void) | undefined;
  /** Sent with each request to generate, such as `traceparent`. The names are in lower case. */
  upstreamHeaders?: Record<string, string> | undefined;
}

export interface Model {
  connect(options: ConnectOptions): Promise<Connection>;
}

/** Whether a reply is expected to begin with a thought. To name a reasoning effort is to ask for one. */
export function willThink(
  traits: Pick<ModelTraits, "thinking" | "thinksOnRequest" | "isSeenToThink">,
  { thinking, reasoningEffort }: Pick<Prompt, "thinking" | "reasoningEffort"> = {},
): boolean {
  if (!traits.thinking && !traits.isSeenToThink) return false;
  return thinking ?? (reasoningEffort !== undefined || (traits.thinking !== undefined && !traits.thinksOnRequest));
}

export function withOverrides(base: Sampling, overrides: SamplingOptions = {}): Sampling {
  return {
    temperature: overrides.temperature ?? base.temperature,
    topP: overrides.topP ?? base.topP,
    topK: overrides.topK ?? base.topK,
    minP: overrides.minP ?? base.minP,
  };
}
