/**
 * Rank samples by how far their distributions are from uniform, over the whole vocabulary. Kang, Zhao and Song,
 * "Scalable Best-of-N Selection via Self-Certainty", arXiv 2502.18581. They score whole samples; we score a prefix
 * and finish only the best, as Chen et al. do (arXiv 2602.13517).
 */

import { SCORE_NAMES } from "../../runtime/scores.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { sampling } from "../needs.js";
import { PREFIX_OPTIONS, type PrefixOptions, selectByPrefix } from "./by-prefix.js";

export const selfCertainty: StrategyDefinition<PrefixOptions> = {
  name: "self-certainty",
  family: "selection",
  summary: "Finish and vote over the samples whose first tokens are surest",
  size: sampleCount(16),
  options: PREFIX_OPTIONS,
  needs: (options) => sampling(options, { continues: true, signal: { name: "selfCertainty", tokens: options.prefix } }),
  selective: true,
  run: (run, options) => selectByPrefix(run, options, SCORE_NAMES.selfCertainty, { signals: ["selfCertainty"] }),
};
