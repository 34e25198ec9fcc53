/** A cascade on recorded answers. It decides by the strategy's own rules, and quickly enough to try thousands. */

import { keptStage, type Stage } from "../../strategies/cascade/stages.js";
import { earlierAgreement, fittedChance, type Sureness } from "../../strategies/cascade/sureness.js";

/** A graded answer. `key` is null where there was none, and `mark` is absent where there is no gold answer. */
export interface Said {
  key: string | null;
  mark?: number | undefined;
}

/** What one stage did on one question. */
export interface StageAnswer extends Said {
  sureness: Sureness;
  cost: number;
  /** For a plain vote: its cost after each smaller one, by that one's spec. */
  costAfter?: Record<string, number> | undefined;
  /** For `direct`: each label's probability, and what it would be as the answer. */
  labels?: Record<string, Said & { probability: number }> | undefined;
}

/** A stage with its answers, by question. */
export interface RecordedStage extends Stage {
  model: string;
  answers: readonly StageAnswer[];
}

/** An answer unlike the reference's is a loss, unless a gold answer shows it to be no worse. */
export function isLoss(own: Said, reference: Said): boolean {
  if (own.key === reference.key) return false;
  return own.mark === undefined || reference.mark === undefined || own.mark < reference.mark;
}

const answerOf = ({ answers }: RecordedStage, question: number): StageAnswer => answers[question] as StageAnswer;

export function surenessAfter(stage: RecordedStage, before: readonly RecordedStage[], question: number): Sureness {
  const { key, sureness } = answerOf(stage, question);
  const keys = before.map((other) => answerOf(other, question).key);
  return before.length === 0 ? sureness : { ...sureness, earlier: earlierAgreement(key, keys) };
}

/** What would happen if a question reached a stage. */
export interface Stop extends Said {
  /** What its threshold is set against: the fitted chance, or without weights the answer's probability. */
  score: number;
  /** Of this stage and those before it. */
  cost: number;
  isLoss: boolean;
}

/** For each question, its stop at each stage. The last stage is the reference. */
export function stopsOf(stages: readonly RecordedStage[], questions: readonly number[]): Stop[][] {
  const reference = stages.at(-1) as RecordedStage;
  const before = stages.map((_, index) => stages.slice(0, index));
  const kept = stages.map((stage, index) => keptStage(stage, stages.slice(0, index))?.strategy);
  return questions.map((question) => {
    let cost = 0;
    return stages.map((stage, index): Stop => {
      const answer = answerOf(stage, question);
      cost += answer.costAfter?.[kept[index] ?? ""] ?? answer.cost;
      const sureness = surenessAfter(stage, before[index] as RecordedStage[], question);
      const score = stage.weights ? fittedChance(stage.weights, sureness) : sureness.probability;
      const { key, mark } = answer;
      const loses = isLoss(answer, answerOf(reference, question));
      return { key, mark, cost, score: key === null ? -1 : (score ?? -1), isLoss: loses };
    });
  });
}

/** The index of the stage that answers. There is a threshold for each stage but the last. */
export function answeringStage(stops: readonly Stop[], thresholds: readonly number[]): number {
  let stage = 0;
  while (stage < thresholds.length && (stops[stage] as Stop).score < (thresholds[stage] as number)) stage++;
  return stage;
}

export interface Tried {
  thresholds: number[];
  losses: number;
  /** As the scores predict them. */
  expectedLosses: number;
  cost: number;
}

export function tryThresholds(questions: readonly (readonly Stop[])[], thresholds: number[]): Tried {
  const tried = { thresholds, losses: 0, expectedLosses: 0, cost: 0 };
  for (const stops of questions) {
    const stage = answeringStage(stops, thresholds);
    const { cost, isLoss, score } = stops[stage] as Stop;
    tried.cost += cost;
    tried.losses += Number(isLoss);
    if (stage < thresholds.length) tried.expectedLosses += 1 - score;
  }
  return tried;
}
