/** What a run needs from whatever is behind it. Internal: strategies see only Run and Branch. */
import type { ProgressEvent } from "./events.js";
import type { Prompt } from "./prompt.js";
import type { ThinkingFormat, ThoughtStart } from "./thinking.js";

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
}

export const SIGNALS = ["logprob", "selfCertainty", "topConfidence", "deep", "divergence"] as const;
export type SignalName = (typeof SIGNALS)[number];

/** The signals that cost something, and so are measured only on request. */
export interface Measures {
  /** The k of `topConfidence`. */
  topTokens?: number | undefined;
  /** Gives `deep`, and `divergence` too at the positions below `everyLayerUntil`. */
  lens?: { g: number; rho: number; everyLayerUntil: number } | undefined;
}

export interface ModelTraits {
  name: string;
  /** What the model's makers advise. */
  sampling: SamplingOptions;
  /** Absent for a model that does not think. */
  thinking?: ThinkingFormat | undefined;
  parameters?: number | undefined;
  weightBytes?: number | undefined;
  contextTokens?: number | undefined;
  /** Its chat template reads a reasoning effort. */
  takesEffort?: boolean | undefined;
  signals: readonly SignalName[];
  warnings: readonly string[];
}

export interface GenerateRequest {
  maxTokens: number;
  stop: readonly string[];
  sampling: Sampling;
  seed: number;
  /** How many draws the branch has made so far. */
  position: number;
  /** It ends this many tokens before the end of the context, so that an answer can still be forced. */
  contextMargin?: number | undefined;
  measures?: Measures | undefined;
  /** Token ids to take instead of drawing, by position: this measures new signals on a recorded sample. */
  given?: readonly number[] | undefined;
}

export type Ending = { finish: "end" | "length" } | { finish: "stop"; stopString: string; textLength: number };

export interface GenerateListener {
  /** Called for every sampled token, the end-of-text token too. The text holds whole characters only. */
  token(text: string, signals: TokenSignals, id?: number): void;
  /** After a stop string, the track keeps only the first `textLength` characters of the new text. */
  end(ending: Ending): void;
}

/** The model's side of a branch. It is changed only between advances. */
export interface Track {
  readonly thought: ThoughtStart;
  /** The tokens of its prompt, and then of each text that was appended. Known once it has generated after them. */
  readonly read: readonly number[];
  generate(request: GenerateRequest, listener: GenerateListener): void;
  /** Ends the generation and keeps its tokens. */
  halt(): void;
  append(text: string): void;
  fork(): Track;
  release(): void;
}

/** One question's use of a model. */
export interface Connection {
  readonly traits: ModelTraits;
  readonly usage: { promptTokens: number; cachedTokens: number };
  open(prompt: Prompt): Track;
  /**
   * Gives each generating track at most one more token. Nothing is generated between advances, which is what
   * lets a run cancel at an exact token. A model that is short of room may serve only some of the tracks.
   */
  advance(): Promise<void>;
  /** Frees every track. */
  close(): void;
}

export interface ConnectOptions {
  signal?: AbortSignal | undefined;
  onEvent?: ((event: ProgressEvent) => void) | undefined;
}

export interface Model {
  connect(options: ConnectOptions): Promise<Connection>;
}

export function withOverrides(base: Sampling, overrides: SamplingOptions = {}): Sampling {
  return {
    temperature: overrides.temperature ?? base.temperature,
    topP: overrides.topP ?? base.topP,
    topK: overrides.topK ?? base.topK,
    minP: overrides.minP ?? base.minP,
  };
}
