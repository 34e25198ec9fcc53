import type { Run } from "../core/branch.js";
import type { SignalName } from "../core/model.js";
import type { Outcome } from "../core/result.js";

export interface NumberOption {
  summary: string;
  default?: number;
  min: number;
  max: number;
  whole?: boolean;
  /** The minimum itself is not allowed. */
  aboveMin?: boolean;
}

export interface WordOption {
  summary: string;
  default: string;
  words: readonly string[];
}

export type OptionValues = Record<string, number | string | undefined>;

/** A method as the registry lists it. Help, option checks and the docs' table are made from this. */
export interface StrategyDefinition<Options = OptionValues> {
  name: string;
  summary: string;
  /** The number after `@`, passed to the method as `n`. Absent when it takes none. */
  size?: NumberOption & { default: number };
  options: Record<string, NumberOption | WordOption>;
  /** A model that lacks one of these is refused before a token is spent. */
  needs?: readonly SignalName[];
  run(run: Run, options: Options): Promise<Outcome>;
}

export const MOST_SAMPLES = 4096;

export function sampleCount(byDefault: number): NumberOption & { default: number } {
  return { summary: "samples", default: byDefault, min: 1, max: MOST_SAMPLES, whole: true };
}
