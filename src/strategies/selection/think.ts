/**
 * Think@n: a token is deep when the model's prediction settles only in its last layers. Rank samples by the share of
 * deep tokens in a short prefix, finish the best, and vote. Chen et al., "Think Deep, Not Just Long",
 * arXiv 2602.13517. Where the paper is silent or at odds with itself, we measure in bits, apply the final norm and
 * cut at ceil(rho · layers). We charge the dropped prefixes as they were generated.
 */

import { SIGNAL_DEFAULTS } from "../../runtime/measures.js";
import { SCORE_NAMES } from "../../runtime/scores.js";
import { type StrategyDefinition, sampleCount, share } from "../definition.js";
import { sampling } from "../needs.js";
import { PREFIX_OPTIONS, type PrefixOptions, selectByPrefix } from "./by-prefix.js";

export const think: StrategyDefinition<PrefixOptions & { g: number; rho: number }> = {
  name: "think",
  family: "selection",
  summary: "Finish and vote over the samples whose first tokens are thought most deeply",
  size: sampleCount(16),
  options: {
    g: { ...share("the divergence, in bits, at which a layer has settled", SIGNAL_DEFAULTS.g), belowMax: true },
    rho: share("the share of the layers that a deep token passes unsettled", SIGNAL_DEFAULTS.rho),
    ...PREFIX_OPTIONS,
  },
  needs: ({ g, rho, ...options }) =>
    sampling(options, { continues: true, signal: { name: "deep", settings: { g, rho }, tokens: options.prefix } }),
  selective: true,
  run: (run, { g, rho, ...options }) =>
    selectByPrefix(run, options, SCORE_NAMES.deep, { signals: ["deep"], signalSettings: { g, rho } }),
};
