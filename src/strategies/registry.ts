import { auto } from "./auto/auto.js";
import { meanAccuracy, pass } from "./baselines/bounds.js";
import { direct, greedy, noThink, single } from "./baselines/single.js";
import { budget } from "./budget/budget.js";
import { cascade } from "./cascade/cascade.js";
import { cove } from "./correction/cove.js";
import { critic } from "./correction/critic.js";
import { rarr } from "./correction/rarr.js";
import { rci } from "./correction/rci.js";
import { reflexion } from "./correction/reflexion.js";
import { selfRefine } from "./correction/self-refine.js";
import type { StrategyDefinition } from "./definition.js";
import { beam } from "./search/beam.js";
import { bestOf, weighted } from "./search/best-of.js";
import { dvts } from "./search/dvts.js";
import { particle } from "./search/particle.js";
import { adaptive } from "./selection/adaptive.js";
import { cons } from "./selection/cons.js";
import { deepconf } from "./selection/deepconf.js";
import { long } from "./selection/long.js";
import { selfCertainty } from "./selection/self-certainty.js";
import { short } from "./selection/short.js";
import { think } from "./selection/think.js";
import { universal } from "./selection/universal.js";

/** The one list of strategies. Each one's options are checked against its definition before it runs. */
export const STRATEGIES: readonly StrategyDefinition<never>[] = [
  auto,
  cascade,
  direct,
  single,
  greedy,
  noThink,
  cons,
  adaptive,
  think,
  selfCertainty,
  short,
  long,
  deepconf,
  universal,
  budget,
  bestOf,
  weighted,
  beam,
  dvts,
  particle,
  rci,
  selfRefine,
  cove,
  reflexion,
  critic,
  rarr,
  meanAccuracy,
  pass,
];
