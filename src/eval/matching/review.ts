/**
 * Certifies a confidence below which an answer goes to a person, so that few of the others are wrong. The strictest
 * threshold leaves too few answers to pass a test, so four walks start lower down, and share the risk.
 */

import { binomialTail } from "../../stats/binomial.js";
import { percentile } from "../../stats/percentile.js";
import { fittedChance, type SignalWeights, type Sureness } from "../../strategies/cascade/sureness.js";
import { fitWeights } from "./fit-stage.js";
import { LOG_ODDS, thresholdAt } from "./search.js";
import { answeringStage, type RecordedStage, stopsOf, surenessAfter } from "./trial.js";

/** The shares of the answers above each walk's first threshold. */
const STARTS = [0.2, 0.4, 0.6, 0.8];

export interface ReviewThreshold {
  /** For each stage. */
  confidence: SignalWeights[];
  threshold: number;
  /** Of the certifying questions: those at or above it, and the wrong ones among those. */
  answered: number;
  wrong: number;
  pValue: number;
}

interface Answered {
  stage: number;
  sureness: Sureness;
  isGood: boolean;
}

/** Those with no answer always go to a person. */
function answersOf(stages: readonly RecordedStage[], thresholds: number[], questions: readonly number[]): Answered[] {
  return stopsOf(stages, questions).flatMap((stops, index) => {
    const stage = answeringStage(stops, thresholds);
    const sureness = surenessAfter(stages[stage] as RecordedStage, stages.slice(0, stage), questions[index] as number);
    return stops[stage]?.key === null ? [] : { stage, sureness, isGood: stops[stage]?.mark === 1 };
  });
}

/** `certifying` are questions that had no part in choosing the cascade. Undefined where no threshold passes. */
export function certifyReview(
  { stages, thresholds }: { stages: readonly RecordedStage[]; thresholds: number[] },
  { fitting, certifying }: { fitting: readonly number[]; certifying: readonly number[] },
  { maxError, risk }: { maxError: number; risk: number },
): ReviewThreshold | undefined {
  const seen = answersOf(stages, thresholds, fitting);
  if (seen.length === 0) return undefined;
  const confidence = stages.map((_, index) => fitWeights(seen.filter(({ stage }) => stage === index)));
  const chanceIn = ({ stage, sureness }: Answered): number =>
    fittedChance(confidence[stage] as SignalWeights, sureness) ?? -1;
  const unseen = answersOf(stages, thresholds, certifying).map((one) => ({ ...one, chance: chanceIn(one) }));
  const tests = LOG_ODDS.map(thresholdAt).map((threshold): ReviewThreshold => {
    const above = unseen.filter(({ chance }) => chance >= threshold);
    const wrong = above.filter(({ isGood }) => !isGood).length;
    return {
      confidence,
      threshold,
      answered: above.length,
      wrong,
      pValue: binomialTail(wrong, above.length, maxError),
    };
  });
  const chances = Float64Array.from(seen, chanceIn);
  const passed = STARTS.flatMap((share) => {
    const walk = tests.filter(({ threshold }) => threshold <= percentile(chances, 1 - share));
    const failure = walk.findIndex(({ pValue }) => pValue > risk / STARTS.length);
    return failure < 0 ? walk : walk.slice(0, failure);
  });
  return passed.sort((a, b) => b.answered - a.answered || b.threshold - a.threshold)[0];
}
