/** What the verdict, the warnings and the report share. */

import type { Interval } from "../../stats/interval.js";
import { amount, percent, points, pointsRange, whole } from "../../support/format.js";
import type { Row, RowName, Summary } from "./summary.js";

/** Below this an interval is too rough to decide anything by. */
export const MIN_QUESTIONS = 20;

/** A larger share of samples that were cut off, or gave no answer, is pointed out. */
export const FLAGGED_ABOVE = 0.05;

export const NEXT_STEP = "Next, look for a cheaper policy that can be certified to keep today's answers:";

export const needsText = (needs: readonly string[]): string => `It also needs ${needs.join("; and ")}.`;

export const changeText = (change: Interval): string => `${points(change.value)} points (${pointsRange(change)})`;

/** Under `--match` without gold answers, a score says only that an answer equals the reference's. */
export interface Words {
  measure: string;
  /** The same, to start a heading. */
  title: string;
  right: string;
  wrong: string;
  /** What an answer is checked against. */
  gold: string;
}

const ACCURACY: Words = { measure: "accuracy", title: "Accuracy", right: "right", wrong: "wrong", gold: "gold answer" };
const AGREEMENT: Words = {
  measure: "agreement",
  title: "Agreement",
  right: "matching",
  wrong: "differing",
  gold: "reference's answer",
};

export const wordsOf = ({ match }: Pick<Summary, "match">): Words =>
  match?.measure === "agreement" ? AGREEMENT : ACCURACY;

/** One question's cost has too many zeros to read, so money is shown for this many. */
export const PRICED_QUESTIONS = 1000;
export const PER_PRICED = `per ${whole(PRICED_QUESTIONS)} questions`;

export const moneyText = (perQuestion: number): string => amount(PRICED_QUESTIONS * perQuestion);

export const isSameRow = (a: RowName, b: RowName): boolean => a.model === b.model && a.strategy === b.strategy;

type Place = Pick<Row, "model" | "dataset">;

export const isSamePlace = (a: Place, b: Place): boolean => a.model === b.model && a.dataset === b.dataset;

/** Where models are compared, a row is named as `serve` and `--match` name it. */
export const fullName = ({ model, strategy }: RowName): string => `${strategy}/${model}`;

/** Each stage of a cascade, with the share of the questions that it answered. */
export function stageTexts({ stages = [], stageNames }: Row): string[] {
  return stages.map((share, index) => `${percent(share, 0)} by ${stageNames?.[index] ?? `stage ${index + 1}`}`);
}
