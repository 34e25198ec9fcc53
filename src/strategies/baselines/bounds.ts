/**
 * Two yardsticks that need the gold answer, and so exist only in an evaluation. `mean` is the accuracy of one sample,
 * charged as all n (Chen et al., arXiv 2602.13517). `pass` is pass@n, the ceiling for any choice among them
 * (Chen et al., arXiv 2107.03374). Both only draw the samples; the evaluation marks them afterwards.
 */
import { mean as meanOf } from "../../stats/mean.js";
import type { StrategyDefinition } from "../definition.js";
import { cons } from "../selection/cons.js";

export const meanAccuracy: StrategyDefinition<never> = {
  ...cons,
  name: "mean",
  family: "baseline",
  summary: "In an evaluation only: the mean accuracy of n samples",
  mark: meanOf,
};

export const pass: StrategyDefinition<never> = {
  ...cons,
  name: "pass",
  family: "baseline",
  summary: "In an evaluation only: whether any of n samples is right",
  mark: (marks) => Math.max(0, ...marks),
};
