/** For a classification: which label each gold label got. */

import { sum } from "../../stats/mean.js";
import { groupBy } from "../../support/group-by.js";
import { rateOf } from "./rate.js";
import type { Confusion, LabelRates, Rate } from "./summary.js";
import { MIN_QUESTIONS } from "./wording.js";

const MAX_LABELS = 100;
/** Sums have few distinct answers too. Ratings have fewer. */
const MAX_NUMERIC_LABELS = 12;
const MIN_QUESTIONS_A_LABEL = 3;
/** A longer answer is no label, so it is not worth its memory. */
const MAX_LABEL_LENGTH = 120;
/** Answers that are no question's gold get a column each, up to this many. The rest share one. */
const MAX_UNKNOWN_ANSWERS = 2;
const OTHER = "(other)";
const NO_ANSWER = "(no answer)";
const NEARLY_ALWAYS = 0.9;
/** How far above the label's true share that must be. */
const MIN_EXCESS = 0.05;

interface Pair {
  gold: string;
  answer: string | null;
  isRight: boolean;
  count: number;
}

const folded = (label: string): string => label.trim().toLowerCase();
const countOf = (pairs: readonly Pair[]): number => sum(pairs.map(({ count }) => count));

/** Counts one strategy's answers by gold answer, and gives up once those are too many to be labels. */
export class LabelCounts {
  private readonly golds = new Set<string>();
  private readonly pairs = new Map<string, Pair>();
  isOpenEnded = false;

  add(gold: string, given: string | null, isRight: boolean): void {
    if (this.isOpenEnded) return;
    this.isOpenEnded = gold.length > MAX_LABEL_LENGTH || this.golds.add(folded(gold)).size > MAX_LABELS;
    const answer = given !== null && given.length > MAX_LABEL_LENGTH ? OTHER : given;
    const key = JSON.stringify([gold, answer, isRight]);
    this.pairs.set(key, { gold, answer, isRight, count: 1 + (this.pairs.get(key)?.count ?? 0) });
    if (this.isOpenEnded) this.pairs.clear();
  }

  /** Undefined where the gold answers are not a few labels that recur. */
  get confusion(): Confusion | undefined {
    // Sorted, so that the order in which questions finished does not choose a label's spelling.
    const pairs = [...this.pairs].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, pair]) => pair);
    const byGold = groupBy(pairs, ({ gold }) => folded(gold));
    const labels = [...byGold.values()].map(([first]) => (first as Pair).gold);
    const isNumeric = labels.every((label) => Number.isFinite(Number(label)));
    if (labels.length < 2 || (isNumeric && labels.length > MAX_NUMERIC_LABELS)) return undefined;
    if (countOf(pairs) < MIN_QUESTIONS_A_LABEL * labels.length) return undefined;
    labels.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));

    const columnOf = columnNamer(pairs, labels);
    const used = new Set(pairs.map(columnOf));
    const unknown = [...used].filter((name) => ![...labels, OTHER, NO_ANSWER].includes(name));
    const answers = [...labels, ...unknown, ...[OTHER, NO_ANSWER].filter((name) => used.has(name))];
    const counts = labels.map((label) => {
      const given = groupBy(byGold.get(folded(label)) as Pair[], columnOf);
      return answers.map((answer) => countOf(given.get(answer) ?? []));
    });
    return { answers, counts, labels: labels.map((label, index) => figuresOf(label, index, counts)) };
  }
}

/** The scorer says what is right, so an answer that it took for a label anywhere is that label everywhere. */
function columnNamer(pairs: readonly Pair[], labels: readonly string[]): (pair: Pair) => string {
  const spellings = new Map(labels.map((label) => [folded(label), label]));
  const labelOf = ({ gold }: Pair): string => spellings.get(folded(gold)) as string;
  const names = new Map(spellings);
  for (const pair of pairs) {
    if (pair.isRight && pair.answer !== null && !names.has(folded(pair.answer)))
      names.set(folded(pair.answer), labelOf(pair));
  }
  const unknown = groupBy(
    pairs.filter(({ answer }) => answer !== null && answer !== OTHER && !names.has(folded(answer))),
    ({ answer }) => folded(answer as string),
  );
  const commonest = [...unknown].sort(([, a], [, b]) => countOf(b) - countOf(a)).slice(0, MAX_UNKNOWN_ANSWERS);
  for (const [key, [first]] of commonest) names.set(key, first?.answer as string);
  return (pair) => {
    if (pair.isRight) return labelOf(pair);
    if (pair.answer === null) return NO_ANSWER;
    const name = names.get(folded(pair.answer));
    return name === undefined || name === labelOf(pair) ? OTHER : name;
  };
}

const timesGiven = (counts: Confusion["counts"], column: number): number => sum(counts.map((row) => row[column] ?? 0));

function figuresOf(label: string, index: number, counts: Confusion["counts"]): LabelRates {
  const row = counts[index] as number[];
  const [right, questions, given] = [row[index] as number, sum(row), timesGiven(counts, index)];
  const recall = rateOf(right, questions) as Rate;
  return { label, recall, precision: rateOf(right, given), f1: (2 * right) / (questions + given) };
}

/** The label that is given nearly always, though it is the gold one clearly less often. */
export function dominantAnswer({
  answers,
  counts,
}: Confusion): { answer: string; given: number; due: number } | undefined {
  const total = sum(counts.flat());
  if (total < MIN_QUESTIONS) return undefined;
  return answers
    .map((answer, index) => ({
      answer,
      given: timesGiven(counts, index) / total,
      due: sum(counts[index] ?? []) / total,
    }))
    .filter(({ answer }) => answer !== OTHER && answer !== NO_ANSWER)
    .find(({ given, due }) => given >= NEARLY_ALWAYS && given - due >= MIN_EXCESS);
}
