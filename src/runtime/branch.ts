/** The contract that every strategy is written against. */

import type { Finish } from "./events.js";
import type { SamplingOptions, SignalName, TokenSignals } from "./model.js";
import type { Prompt, Task, ToolCall } from "./prompt.js";
import type { Candidate, Outcome } from "./result.js";
import type { ToolName } from "./tools.js";

export interface SignalSettings {
  /** For `deep`: the divergence, in bits, at which a layer counts as settled. Default: 0.5. */
  g?: number | undefined;
  /** For `deep`: the share of the layers that must pass unsettled. Default: 0.85. */
  rho?: number | undefined;
  /** For `topConfidence`: how many of the likeliest tokens. Default: 20. */
  k?: number | undefined;
}

export interface ExtendOptions {
  /** Default, and at most: what is left of the run's limit for one sample. */
  maxTokens?: number | undefined;
  /** The stop string is charged, but is not kept in the segment or the branch. */
  stop?: readonly string[] | undefined;
  /** Ends the segment after the token that completes this text, such as a line break. Unlike a stop, it is kept. */
  stepEnd?: string | undefined;
  /** Sees each token's signals; true ends the segment after that token. */
  until?: ((signals: TokenSignals) => boolean) | undefined;
  /** Ends the segment when the model closes its thought. Without a thought it changes nothing. */
  thoughtOnly?: boolean | undefined;
  /** The strategy will cancel none of the extends that it starts with this one, so a server may write them in one request. */
  together?: boolean | undefined;
  sampling?: SamplingOptions | undefined;
  /** Signals that the strategy cannot do without. A model that lacks one is refused. */
  signals?: readonly SignalName[] | undefined;
  signalSettings?: SignalSettings | undefined;
}

export interface ForceOptions extends Pick<ExtendOptions, "sampling"> {
  /** For a long answer. Default: what is left of the limit for one sample. */
  maxTokens?: number | undefined;
  /** Default: the task's. */
  cue?: Task["cue"];
}

/** What one extend added. */
export interface Segment {
  /** The new part of the reply. */
  text: string;
  /** The new part of the thought. */
  thinking: string;
  toolCalls?: readonly ToolCall[];
  tokens: number;
  /** `tokens` without those that left no text: the end of text and a stop string. */
  keptTokens: number;
  finish: Finish;
  stopString?: string;
  /** One entry a token. */
  signals: TokenSignals[];
}

/** A partial reply. While an extend runs, its fields show the state before that extend. */
export interface Branch {
  /** Counts up from 0 within a run. */
  readonly id: number;
  /** The reply so far, appended text included and thinking left out. */
  readonly text: string;
  readonly thinking: string;
  /** Generated tokens, those before a fork included. */
  readonly tokens: number;
  /** One entry for each generated token. */
  readonly signals: readonly TokenSignals[];
  /** The means of those signals, under the names that a candidate's `scores` has. */
  readonly scores: Readonly<Record<string, number>>;
  /** The text with which the model would close its thought. Undefined once it has, or if it is not thinking. */
  readonly thoughtEnd: string | undefined;
  /** The latest segment. */
  readonly last: Segment | undefined;
  extend(options?: ExtendOptions): Promise<Segment>;
  /** Adds text as if the model had written it. It is billed as prompt. */
  append(text: string): void;
  /**
   * Closes any thought, appends the answer cue and lets the model write only its answer, from the kept allowance.
   * A long answer has no cue: it is written, or finished, within the limit for one sample.
   */
  forceAnswer(options?: ForceOptions): Promise<Segment>;
  /** A copy that shares the cache and draws its own tokens. */
  fork(): Branch;
  /** Frees the branch and cancels a running extend. The run releases whatever is left when the strategy returns. */
  release(): void;
  /** The branch as a sample, with its answer extracted. */
  candidate(): Candidate;
}

export interface RunLimits {
  /** The limit for one sample. */
  sampleTokens: number;
  /** What the total cap still allows, its allowance for an answer aside. Infinity without a cap. */
  totalTokens: number;
  /** The longest branch, prompt included. */
  contextTokens: number;
  /** How many a pool holds. Infinity with a live model. */
  samples: number;
}

export interface ScoreOptions {
  /** Default: the task's. */
  stepEnd?: string | undefined;
  /** Has all the steps scored as one. */
  whole?: boolean | undefined;
}

/**
 * One score from 0 to 1 a step. A probe adds how like its training data the reply is: the mean `familiarity` of a
 * question's replies, held between 0 and 1, is how far the scores should count.
 */
export type StepScores = number[] & { familiarity?: number | undefined };

/** The name under which a strategy finds the model that the question was put to. */
export const GENERATOR = "generator";
/** The name under which a strategy finds the model given as `critic`. Without one, that is the generator. */
export const CRITIC = "critic";

/**
 * What a run may lack. `continuation` is going on from a partial reply, which some servers cannot, and `deep` is
 * that signal from the model's own layers. `local` is a model that gives its signals unasked, as no server does.
 */
export type Capability = ToolName | "verifier" | "continuation" | "deep" | "local";

/** One question: a strategy's only way to models, the verifier and tools. It owns the ledger, the limits, the seeds and the abort signal. */
export interface Run {
  readonly task: Task;
  /** The same run, with the model of that name in the generator's place. The clock and the caps are shared. */
  on(model: string): Run;
  room(): RunLimits;
  offers(what: Capability): boolean;
  /** A new branch on the question, or on another prompt. */
  open(prompt?: Prompt): Branch;
  /**
   * The next branch whose extend ends, by the token clock, with ties in launch order. Undefined when none is
   * running, or when `within` ticks pass first.
   */
  next(options?: { within?: number }): Promise<Branch | undefined>;
  /** Calls `act` once that many ticks have passed, unless the function that it returns is called first. */
  after(ticks: number, act: () => void): () => void;
  /**
   * The verifier's score, from 0 to 1, for each step of a branch or a whole reply. A blank one has none. The branch
   * may have been released. Rejects with the code `limit-reached` when the run's caps leave the verifier nothing.
   */
  score(reply: Branch | string, options?: ScoreOptions): Promise<StepScores>;
  /** Runs a Python program, tries code on the question's visible examples, or searches. Rejects only on an outage. */
  tool(name: ToolName, input: string): Promise<string>;
  /** The next number in [0, 1) of a stream that the run's seed fixes. */
  random(): number;
}

export type Strategy<Options = Record<string, never>> = (run: Run, options: Options) => Promise<Outcome>;
