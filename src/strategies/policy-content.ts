import type { Policy, TUNED_ON, TunedOn } from "./auto/policy.js";
import type { Cascade, Stage } from "./cascade/stages.js";

/** The content of a policy file. It has all of the numbers for `auto` or none, and from version 3 `labels` or `stages`. */
export interface PolicyFile
  extends Partial<Omit<Policy, typeof TUNED_ON | "cascade">>,
    Partial<Omit<Cascade, "stages">> {
  stages?: Partial<Stage>[];
  /** What `tune --match` showed of those stages, for people to read. */
  certificate?: unknown;
  version: number;
  /** From version 2. */
  tunedOn?: TunedOn;
  /** What it was tuned on and reached, for people to read. */
  about?: unknown;
}
