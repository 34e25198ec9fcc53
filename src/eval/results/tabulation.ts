import { costOf } from "../../runtime/usage.js";
import type { Forecast } from "../../stats/calibration.js";
import { isFailure } from "../execute/failures.js";
import type { Cell, Measurement, Scored } from "../store/records.js";
import { AnswerCounts } from "./breakdown.js";
import type { CostMeasure } from "./summary.js";

const SUMMED = ["tokens", "chainTokens", "promptTokens", "verifierTokens", "samples", "cutOff", "noAnswer"] as const;

type Counts = Pick<Scored, (typeof SUMMED)[number]>;

export const zeroCounts = (): Counts => Object.fromEntries(SUMMED.map((name) => [name, 0])) as Counts;

/** One strategy's sums over the questions that it was scored on. */
export interface StrategyMeasurements extends Counts {
  /** By question; NaN where it failed or has not run. */
  scores: number[];
  /** Under `match`, by question: as `Scored` has them, with holes where it has none. */
  agreements: number[];
  goldScores: number[];
  /** By question, as `scores` are. */
  spent: Record<CostMeasure, number[]>;
  answers: AnswerCounts;
  questions: number;
  failed: number;
  /** Of the questions that have one. */
  seconds: number[];
  ceiling: number[];
  replayed: boolean;
  estimated: boolean;
  surcharge: number;
  /** For a cascade: how many questions each stage answered. */
  stages?: number[] | undefined;
  /** By confidence and mark, with a weight of 1 for a whole question. */
  forecasts: Map<string, Required<Forecast>>;
  confidenceKind?: Scored["confidenceKind"];
}

/** A mean of confidences is called calibrated, or estimated, only if each of them is at least that. */
export function weakestKind(kinds: readonly unknown[]): Scored["confidenceKind"] {
  return (["share", "estimated", "calibrated"] as const).find((kind) => kinds.includes(kind));
}

function addForecasts(column: StrategyMeasurements, { confidences = [], confidenceKind }: Scored): void {
  for (const [confidence, score, weight] of confidences) {
    const key = `${confidence} ${score}`;
    column.forecasts.set(key, { confidence, score, weight: weight + (column.forecasts.get(key)?.weight ?? 0) });
  }
  column.confidenceKind = weakestKind([column.confidenceKind, confidenceKind]);
}

/** Collects what a cell's statistics need from each question's measurement. Questions may come in any order. */
export class Tabulation {
  readonly columns: StrategyMeasurements[];
  /** By question. */
  readonly votes: (number[] | undefined)[] = [];
  readonly aucs = new Map<string, number[]>();
  readonly sampleTokens: number[] = [];
  readonly warnings = new Set<string>();
  firstFailure: string | undefined;
  measured = 0;
  private readonly places: Map<string, number>;

  constructor(readonly cell: Cell) {
    // By id, so that a run gives the same intervals whether or not it was split into shards.
    this.places = new Map(cell.ids.toSorted().map((id, place) => [id, place]));
    const unknown = (): number[] => cell.ids.map(() => Number.NaN);
    this.columns = cell.strategies.map(() => ({
      ...zeroCounts(),
      ...{ spent: { money: unknown(), tokens: unknown() }, answers: new AnswerCounts() },
      ...{ scores: unknown(), questions: 0, failed: 0, replayed: false },
      ...{ estimated: false, surcharge: 0, forecasts: new Map(), seconds: [], ceiling: [] },
      ...{ agreements: [], goldScores: [] },
    }));
  }

  add({ id, answer, reference, outcomes, votes, auc, marks, sampleTokens, warnings }: Measurement): void {
    const place = this.places.get(id) as number;
    this.measured++;
    if (votes.length > 0) this.votes[place] = votes;
    if (marks.length > 0) this.sampleTokens.push(sampleTokens);
    for (const warning of warnings) this.warnings.add(warning);
    for (const [signal, area] of Object.entries(auc)) {
      const areas = this.aucs.get(signal) ?? [];
      areas[place] = area;
      this.aucs.set(signal, areas);
    }
    for (const [index, outcome] of outcomes.entries()) {
      const column = this.columns[index] as StrategyMeasurements;
      if (isFailure(outcome)) {
        column.failed++;
        this.firstFailure ??= outcome.failure;
        continue;
      }
      column.scores[place] = outcome.score;
      if (outcome.agreement !== undefined) column.agreements[place] = outcome.agreement;
      if (outcome.goldScore !== undefined) column.goldScores[place] = outcome.goldScore;
      const { tokens, verifierTokens, surcharge = 0, goldScore, shown } = outcome;
      column.spent.tokens[place] = tokens + verifierTokens;
      column.spent.money[place] = costOf(this.cell.prices, { ...outcome, generatedTokens: tokens }) + surcharge;
      const expected = answer && goldScore === undefined ? answer : reference;
      if (shown && expected) column.answers.add(expected, shown.answer, shown.score);
      column.questions++;
      column.replayed ||= outcome.replayed;
      column.estimated ||= outcome.estimated ?? false;
      column.surcharge += outcome.surcharge ?? 0;
      if (outcome.stages) column.stages = outcome.stages.map((share, at) => share + (column.stages?.[at] ?? 0));
      for (const name of SUMMED) column[name] += outcome[name];
      if (outcome.seconds !== null) column.seconds.push(outcome.seconds);
      if (outcome.ceiling !== undefined) column.ceiling.push(outcome.ceiling);
      addForecasts(column, outcome);
    }
  }
}
