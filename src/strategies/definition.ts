import type { Run } from "../runtime/branch.js";
import type { Task } from "../runtime/prompt.js";
import type { Outcome } from "../runtime/result.js";
import type { ToolName } from "../runtime/tools.js";
import type { Needs } from "./needs.js";

export interface NumberOption {
  summary: string;
  default?: number;
  min: number;
  max: number;
  whole?: boolean;
  /** The minimum itself is not allowed. */
  aboveMin?: boolean;
  /** Nor is the maximum. */
  belowMax?: boolean;
}

export interface WordOption {
  summary: string;
  default: string;
  words: readonly string[];
}

export type OptionValues = Record<string, number | string | undefined>;

export type Family = "baseline" | "selection" | "budget" | "search" | "correction";

/** What a method's choice of tools may depend on. */
export interface Situation extends Pick<Task, "kind" | "calculable"> {
  offers(what: ToolName | "verifier"): boolean;
}

/** A method as the registry lists it. Help, option checks and the docs' table are made from this. */
export interface StrategyDefinition<Options = OptionValues> {
  name: string;
  family: Family;
  summary: string;
  /** The number after `@`, passed to the method as `n`. Absent when it takes none. */
  size?: NumberOption & { default: number };
  options: Record<string, NumberOption | WordOption>;
  needs(options: Options): Needs;
  /** The tools that it will call. Where one is not on offer, it is refused before a token is spent. */
  tools?(options: Options, situation: Situation): ToolName[];
  /** It follows a policy, passed as `policy`. Without `@n` it takes no more samples than a pool or a server allows. */
  tunable?: boolean;
  /** It follows a policy that has `labels`, passed as `policy`. */
  correctsLabels?: boolean;
  /** It runs the stages of a policy, passed as `stages`. */
  staged?: boolean;
  /** Only some of its samples vote, so an evaluation sets a plain vote of equal cost beside it. */
  selective?: boolean;
  /** Turns its samples' marks into its own. That takes the gold answer, so it runs only in an evaluation. */
  mark?(marks: readonly number[]): number;
  /** Says what is wrong with options that are each in range. `given` names those that were typed. */
  conflict?(options: Options, given: readonly string[]): string | undefined;
  /** A correction is always given a draft, and no other method is. */
  run(run: Run, options: Options, draft?: Outcome): Promise<Outcome>;
}

export const MAX_SAMPLES = 4096;
export const MAX_TOKENS = 1_000_000;

export function countOption(summary: string, max: number, byDefault: number): NumberOption & { default: number } {
  return { summary, default: byDefault, min: 1, max, whole: true };
}

export const sampleCount = (byDefault: number) => countOption("samples", MAX_SAMPLES, byDefault);

export function share(summary: string, byDefault: number): NumberOption {
  return { summary, default: byDefault, min: 0, max: 1, aboveMin: true };
}

export function tokenCountOption(summary: string, min: number, byDefault?: number): NumberOption {
  return { summary, default: byDefault, min, max: MAX_TOKENS, whole: true };
}

/** Makes a strategy of work that needs a run but chooses no answer, such as recording samples. */
export function withoutAnswer(work: (run: Run) => Promise<unknown>): (run: Run) => Promise<Outcome> {
  return (run) => work(run).then(() => ({ answer: null, text: "" }));
}
