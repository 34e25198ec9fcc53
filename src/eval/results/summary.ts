/** What an evaluation found: all that the table, `--json` and the report show. */

import type { Coverage } from "../../stats/calibration.js";
import type { Interval } from "../../stats/interval.js";
import type { Family } from "../../strategies/definition.js";
import type { Scored } from "../store/records.js";

export type { Family };

/** `count` out of `of`, with its 95% interval. Partial scores make the counts fractions. */
export interface Rate extends Interval {
  count: number;
  of: number;
}

/** A plain vote over `n` samples, and a row's accuracy minus the vote's. */
export interface PlainVote {
  n: number;
  accuracy: number;
  change: Interval;
}

export interface Row {
  model: string;
  dataset: string;
  /** As typed, with a sweep's own n. */
  strategy: string;
  /** The spec without its `@n`: the rows of one sweep share it. */
  method: string;
  /** The number after `@`: samples, or tokens for `budget`. 1 for a strategy that takes none. */
  n: number;
  family: Family;
  /** A model that was only run greedily, to compare against. */
  reference: boolean;
  /** Those that were scored, with or without an answer. */
  questions: number;
  /** From 0 to 1, with its 95% interval. Null when every question failed. */
  accuracy: number | null;
  low: number | null;
  high: number | null;
  /** Under `match`: the share of its answers that equal the reference's. Exactly 1 for the reference itself. */
  agreement?: Interval | null;
  /** Where rows are ranked by agreement and only some questions have a gold answer: the accuracy on those. */
  goldAccuracy?: (Interval & { questions: number }) | null;
  /** Means per question. Discarded branches are included. */
  tokens: number;
  chainTokens: number;
  promptTokens: number;
  verifierTokens: number;
  /** Some of those counts, and so the cost, are estimates: a server or a recording did not give them. */
  tokensEstimated?: boolean;
  /** Null where the samples were recorded without their time. */
  seconds: number | null;
  /** The seconds are the tokens at the rate at which the pool was made, not a timing of this strategy. */
  secondsEstimated: boolean;
  /** Per question, in the currency of the prices. Null without prices. */
  cost: number | null;
  /** Questions that could not be run or scored. They are not counted as wrong. */
  failed: number;
  /** Shares of the samples that were kept. */
  cutOff: number;
  noAnswer: number;
  /** The paired difference in accuracy from the panel's baseline. */
  change: Interval | null;
  /** pass@n: how often any of the n samples is right. Null where no pool holds n samples. */
  ceiling: number | null;
  /** For a method that corrects a draft or keeps a fraction of its samples: a plain vote at equal tokens. */
  equalVote: PlainVote | null;
  /** In its place, where the row spends more than the whole pool: the largest vote that the pool allows. */
  cheaperVote?: PlainVote | null;
  /** For a correction: the wrong drafts that it made right. Null when no draft was wrong. */
  correctionRate?: Rate | null;
  /** For a correction: the right drafts that it made wrong. Null when no draft was right. */
  misjudgmentRate?: Rate | null;
  /** These three are null for a strategy that gives no confidence, and leave out the outcomes that have none. */
  confidenceKind?: "share" | "estimated" | "calibrated" | null;
  /** The expected calibration error, in ten bins of equal width. */
  calibrationError?: number | null;
  brierScore?: number | null;
  /** For a cascade: the share of the questions that each stage answered, and the stages as `STRATEGY/MODEL`. */
  stages?: number[];
  stageNames?: string[];
  /** On a mean that lacks some of the datasets: those that it covers. It cannot be set against the other means. */
  onlyOn?: string[];
}

export type SignalKey = "deepThinkingRatio" | "selfCertainty" | "shortness" | "verifier";

/** The chance that a right sample outranks a wrong one of the same question; 0.5 is no signal. */
export interface SignalAuc {
  signal: SignalKey;
  /** Whether it was measured on each sample's first tokens, as `think` does, or on the whole reply. */
  over: "prefix" | "whole";
  auc: Interval;
  /** Those with both right and wrong samples. */
  questions: number;
}

export interface LabelRates {
  label: string;
  /** Of the questions with this gold label, those that got it. */
  recall: Rate;
  /** Of the answers that gave it, those that were right. Null when none gave it. */
  precision: Rate | null;
  f1: number;
}

export interface Confusion {
  labels: LabelRates[];
  /** The labels, and then the answers that are none of them. */
  answers: string[];
  /** Questions, by gold label and then by answer. */
  counts: number[][];
}

export interface FieldFigures {
  /** Its path, such as `address.city`. */
  field: string;
  right: Rate;
  /** Answers that lack it. */
  missing: number;
  /** For a field with a few values that recur. */
  confusion?: Confusion | undefined;
}

/** One strategy's answers on the samples in their recorded order: by label, or for records by field. */
export interface Breakdown {
  strategy: string;
  confusion?: Confusion;
  /** The weakest first. */
  fields?: FieldFigures[];
}

/** One model on one dataset. */
export interface Panel {
  model: string;
  dataset: string;
  /** The strategy that `change` is measured from. */
  baseline: string;
  /** One sample with no budget: what the `budget` rows are cut from. Null without such rows. */
  unconstrained: { accuracy: Interval; tokens: number } | null;
  signals: SignalAuc[];
  /** For each strategy that gives a confidence: accuracy against the share answered, the surest answers first. */
  coverage?: { strategy: string; curve: Coverage[] }[];
  /** For a classification or an extraction: the pick's and the baseline's. */
  breakdowns?: Breakdown[];
}

export type RowName = Pick<Row, "model" | "strategy">;

/** `money` where there are prices. `tokens` are those generated, and those that a verifier read. */
export type CostMeasure = "money" | "tokens";

/** The pick against another row, paired by question, with 95% intervals. */
export interface PickComparison extends RowName {
  /** What the other row is: what the user does today, the one that scored best, or both. */
  roles: ("today" | "best")[];
  /** The pick's score minus the other's. */
  change: Interval;
  /** The other's cost minus the pick's, for one question. */
  saving: Interval;
  /** The pick's cost over the other's. Null where the other may cost nothing. */
  costRatio: Interval | null;
  /** The one among the verdict's sentences that says this. */
  sentence: string;
}

export interface Deployment {
  command: string;
  code: string;
  /** What the run had and the two lines lack, such as a schema. Each is a phrase. */
  alsoNeeds: string[];
}

export interface Verdict {
  model: string;
  dataset: string;
  /** The strategy to use, settled or not. Null when there is nothing to choose between. */
  pick: string | null;
  /** The pick, once its intervals rule out losing more than the margin to any other. Null when they cannot yet. */
  winner: string | null;
  /** Plain sentences; the first is the verdict itself. */
  sentences: string[];
  /** Those of them that say whether self-correction helped. */
  correction?: string[];
  costMeasure: CostMeasure;
  against: PickComparison[];
  deploy: Deployment | null;
  /** Under `match`: the command that looks for a cheaper policy with a certificate. */
  next?: string | undefined;
}

/** Over all the models of a dataset. Its `model` is the pick's. */
export interface OverallVerdict extends Verdict {
  /** The reference under `match`, else the first model's baseline. */
  today: RowName | null;
  /** The rows that competed, the cheapest first. Here a row's `change` is from `today`. */
  ranking: Row[];
}

/** The reference whose answers are to be kept. Its own row has this `model` and `strategy`. */
export interface Match {
  model: string;
  strategy: string;
  /**
   * What every score, change and verdict is of: `accuracy` only where each question has a gold answer. Under
   * `agreement`, the tables and pages find that measure in a row's `accuracy`, `low` and `high`.
   */
  measure: "accuracy" | "agreement";
}

export interface Summary {
  match?: Match | undefined;
  /** In the order of the datasets, the models and then the strategies; reference models last in each dataset. */
  rows: Row[];
  /** Each strategy's mean over all datasets, under the dataset name "mean". Empty for a single dataset. */
  means: Row[];
  panels: Panel[];
  /** One for each panel. */
  verdicts: Verdict[];
  /** One for each dataset with several models that all have prices. */
  overallVerdicts?: OverallVerdict[];
  /** For each model with corrections in `means`: whether they helped. */
  meanVerdicts?: Pick<Verdict, "model" | "sentences">[];
  /** The user's group, such as "open", for the models that have one. */
  groups: Record<string, string>;
  warnings: string[];
}

export interface ShownSample {
  /** Null where a recording holds only answers. */
  text: string | null;
  answer: string | null;
  /** From 0 to 1. */
  score: number;
  tokens: number;
  cutOff: boolean;
  scores: Record<string, number>;
}

/** One strategy on one question, with the samples in their recorded order. */
export interface ShownOutcome extends NonNullable<Scored["shown"]> {
  strategy: string;
  /** Its mean score over the shuffles, which is what the table counts. */
  mean?: number | undefined;
  /** Its score is that of its samples, and not of its answer. */
  oracle?: boolean | undefined;
  /** Why it could not be run. */
  failure?: string;
}

/** An entry in the report's browser of questions. */
export interface ShownQuestion {
  model: string;
  dataset: string;
  id: string;
  /** Empty where a recording has none. */
  question: string;
  answer: string;
  /** Under `match`: the reference's answer. */
  reference?: string | null | undefined;
  samples: ShownSample[];
  /** Why `samples` is empty: the pool is not the one that was scored. */
  poolFault?: string | undefined;
  outcomes: ShownOutcome[];
}

export interface ReportInput {
  summary: Summary;
  /** Labels and values that say how the run was made. */
  settings: [string, string][];
  shuffles: number;
  /** How many `questions` would yield in all. It reads from disk, so take only what fits. */
  questionCount: number;
  questions: AsyncIterable<ShownQuestion>;
}
