/** What a verifier's scores do for the choice among one question's solutions. */

import { bootstrap, intervalOf, paired, type Statistic } from "../../stats/bootstrap.js";
import type { Interval } from "../../stats/interval.js";
import { mean } from "../../stats/mean.js";
import { MIN_TRUSTED_WEIGHT, weightFrom } from "../../strategies/search/verifier-weight.js";
import { groupBy } from "../../support/group-by.js";
import { randomStream } from "../../support/random.js";
import { aucsOf } from "./metrics.js";

export interface ScoredAnswer {
  /** Null casts no vote, and cannot win. */
  key: string | null;
  correct: boolean;
  score: number;
  familiarity?: number | undefined;
}

export interface SelectionResult {
  questions: number;
  /** The mean number of solutions to a question. */
  solutions: number;
  /** Over the questions with both right and wrong solutions; null without any. */
  auc: (Interval & { questions: number }) | null;
  /** Accuracies. `single` is one solution at random, and `ceiling` is any right one. */
  single: Interval;
  vote: Interval;
  ceiling: Interval;
  /** `change` is the paired difference from the vote. */
  bestOf: Interval & { change: Interval };
  weighted: Interval & { change: Interval };
}

/** Sums of the same scores in another order may differ in the last digit. */
const TIE = 1 - 1e-12;

const shareRight = (rated: readonly ScoredAnswer[]): number => mean(rated.map(({ correct }) => Number(correct)));

/** The accuracy of the group with the most weight. Ties share the credit, so that the file's order does not matter. */
function accuracyOfHeaviest(
  groups: readonly (readonly ScoredAnswer[])[],
  weigh: (one: ScoredAnswer) => number,
): number {
  const weights = groups.map((group) => group.reduce((sum, one) => sum + weigh(one), 0));
  const most = weights.reduce((a, b) => Math.max(a, b), 0);
  const winners = groups.filter((_, index) => (weights[index] as number) >= most * TIE);
  return winners.length === 0 ? 0 : mean(winners.map(shareRight));
}

/**
 * Each method's accuracy on one question. The verifier's weight and all-zero scores are handled as in the strategies.
 */
export function marksOf(rated: readonly ScoredAnswer[]): Record<"vote" | "bestOf" | "weighted", number> {
  const answered = rated.filter(({ key }) => key !== null);
  const groups = [...groupBy(answered, ({ key }) => key as string).values()];
  const vote = accuracyOfHeaviest(groups, () => 1);
  const weight = weightFrom(rated.map(({ familiarity }) => familiarity));
  const weighted = answered.some(({ score }) => score > 0)
    ? accuracyOfHeaviest(groups, ({ score }) => score ** weight)
    : vote;
  const alone = answered.map((one) => [one]);
  const bestOf = weight < MIN_TRUSTED_WEIGHT ? weighted : accuracyOfHeaviest(alone, ({ score }) => score);
  return { vote, bestOf, weighted };
}

export function selectionOf(questions: readonly (readonly ScoredAnswer[])[], seed: number): SelectionResult {
  const interval = (values: readonly number[], quantity: Statistic = "share"): Interval =>
    intervalOf(bootstrap(values, randomStream(seed), quantity));
  const marks = questions.map(marksOf);
  const votes = marks.map(({ vote }) => vote);
  const againstVote = (method: "bestOf" | "weighted"): SelectionResult["bestOf"] => {
    const own = marks.map((mark) => mark[method]);
    return { ...interval(own), change: interval(paired(own, votes), "change") };
  };
  const areas = aucsOf(questions);
  return {
    questions: questions.length,
    solutions: mean(questions.map((rated) => rated.length)),
    auc: areas.length === 0 ? null : { ...interval(areas), questions: areas.length },
    single: interval(questions.map(shareRight)),
    vote: interval(votes),
    ceiling: interval(questions.map((rated) => Number(rated.some(({ correct }) => correct)))),
    bestOf: againstVote("bestOf"),
    weighted: againstVote("weighted"),
  };
}
