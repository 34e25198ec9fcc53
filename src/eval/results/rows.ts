/** From a cell's numbers to its rows. */

import { costOf } from "../../runtime/usage.js";
import { bootstrap, type Estimate, intervalOf, paired, type Statistic } from "../../stats/bootstrap.js";
import { mean } from "../../stats/mean.js";
import { spreadBetween } from "../../stats/samples.js";
import { seedFor } from "../../support/digest.js";
import { randomStream } from "../../support/random.js";
import { DRAFT } from "../plan/sweep.js";
import type { Listed } from "../store/records.js";
import { agreementFields } from "./agreement.js";
import { calibrationFields } from "./confidence.js";
import { correctionRates } from "./correction-figures.js";
import type { Match, Row } from "./summary.js";
import type { StrategyMeasurements, Tabulation } from "./tabulation.js";

/** A row that spends this many times a vote's tokens still counts as its equal. */
const NEARLY_EQUAL = 1.02;

interface Scores {
  /** By question; NaN where there is none. */
  scores: readonly number[];
  replayed: boolean;
  /** It takes the first sample of each shuffle, as `single` does. */
  isOneDraw: boolean;
}

export interface Vote {
  n: number;
  accuracy: number;
  lead: Estimate;
  /** The pool is too small for a vote that spends as much as the row. */
  isCheaper: boolean;
}

export interface EstimatedRow extends Scores {
  row: Row;
  listed: Listed;
  spent: StrategyMeasurements["spent"];
  accuracy: Estimate | undefined;
  agreement?: Estimate | undefined;
  change: Estimate | undefined;
  /** For a correction, whatever the baseline is. */
  overDraft: Estimate | undefined;
  vote: Vote | undefined;
}

/** Undefined without values. Datasets are resampled apart; within one, every row meets the same resamples. */
export function estimate(values: readonly number[], dataset: string, quantity?: Statistic): Estimate | undefined {
  const known = values.filter((value) => !Number.isNaN(value));
  return known.length === 0 ? undefined : bootstrap(known, randomStream(seedFor(0, dataset)), quantity);
}

const meanOf = (values: readonly number[]): number | null => (values.length === 0 ? null : mean(values));

export function accuracyFields(accuracy: Estimate | undefined): Pick<Row, "accuracy" | "low" | "high"> {
  const { value = null, low = null, high = null } = accuracy ? intervalOf(accuracy) : {};
  return { accuracy: value, low, high };
}

/** One column minus another, on the questions that both scored. */
export function changeBetween(one: Scores, other: Scores, dataset: string): Estimate | undefined {
  // Strategies that take the same single sample can never differ, so their interval is not widened.
  const isSame = one.scores === other.scores || (one.isOneDraw && other.isOneDraw);
  const quantity = one.replayed && other.replayed ? "mean-change" : "change";
  return estimate(paired(one.scores, other.scores), dataset, isSame ? undefined : quantity);
}

function scoresOf({ family, n }: Listed, { scores, replayed }: StrategyMeasurements): Scores {
  return { scores, replayed, isOneDraw: replayed && n === 1 && (family === "baseline" || family === "selection") };
}

/** A plain vote whose n, the same for every question, spends what this row spends, as far as the pool allows. */
function voteAtEqualTokens(table: Tabulation, own: Scores, tokens: number): Vote | undefined {
  const sampleTokens = meanOf(table.sampleTokens);
  const most = table.votes.reduce((least, curve) => Math.min(least, curve?.length ?? least), Number.POSITIVE_INFINITY);
  if (!sampleTokens || !Number.isFinite(most)) return undefined;
  const n = Math.max(1, Math.min(most, tokens / sampleTokens));
  const scores = own.scores.map((score, place) =>
    table.votes[place] && !Number.isNaN(score) ? spreadBetween(table.votes[place], n) : Number.NaN,
  );
  const lead = changeBetween(own, { scores, replayed: true, isOneDraw: n === 1 }, table.cell.dataset);
  const accuracy = mean(scores.filter((score) => !Number.isNaN(score)));
  return lead && { n, accuracy, lead, isCheaper: tokens > NEARLY_EQUAL * most * sampleTokens };
}

export function voteFields(vote: Vote | undefined): Pick<Row, "equalVote" | "cheaperVote"> {
  const plain = vote ? { n: vote.n, accuracy: vote.accuracy, change: intervalOf(vote.lead) } : null;
  return vote?.isCheaper ? { equalVote: null, cheaperVote: plain } : { equalVote: plain, cheaperVote: null };
}

export function rowsOf(table: Tabulation, baseline: string | undefined, match?: Match): EstimatedRow[] {
  const { model, dataset, reference, prices, strategies } = table.cell;
  const all = strategies.map((listed, index) => scoresOf(listed, table.columns[index] as StrategyMeasurements));
  const [base, drafts] = [baseline, DRAFT].map(
    (name) => all[strategies.findIndex(({ strategy }) => strategy === name)],
  );
  return strategies.map((listed, index) => {
    const own = all[index] as Scores;
    const column = table.columns[index] as StrategyMeasurements;
    const { scores, questions, failed, samples } = column;
    const each = (sum: number): number => sum / Math.max(1, questions);
    const [tokens, chainTokens] = [each(column.tokens), each(column.chainTokens)];
    const [promptTokens, verifierTokens] = [each(column.promptTokens), each(column.verifierTokens)];
    // The reference's agreement with itself is no sample of anything, so its interval has no width.
    const ofAgreement = match?.model === model && match.strategy === listed.strategy ? undefined : "share";
    const accuracy = estimate(scores, dataset, match?.measure === "agreement" ? ofAgreement : "share");
    const agreement = estimate(column.agreements, dataset, ofAgreement);
    const golds = column.goldScores.filter(() => true);
    const change = base && changeBetween(own, base, dataset);
    const vote = listed.selective ? voteAtEqualTokens(table, own, tokens) : undefined;
    const draft = listed.family === "correction" ? drafts : undefined;
    const overDraft = draft && changeBetween(own, draft, dataset);
    const row: Row = {
      ...{ model, dataset, strategy: listed.strategy, questions, ...accuracyFields(accuracy) },
      ...{ tokens, chainTokens, promptTokens, verifierTokens, seconds: meanOf(column.seconds), failed },
      ...{ cutOff: samples && column.cutOff / samples, noAnswer: samples && column.noAnswer / samples },
      ...{ method: listed.method, n: listed.n, family: listed.family, reference, secondsEstimated: column.replayed },
      tokensEstimated: column.estimated,
      cost:
        prices || column.surcharge > 0
          ? costOf(prices, { generatedTokens: tokens, promptTokens, verifierTokens }) + each(column.surcharge)
          : null,
      change: change ? intervalOf(change) : null,
      ceiling: meanOf(column.ceiling),
      ...(column.stages && { stages: column.stages.map(each), stageNames: listed.stageNames }),
      ...(match && agreementFields(agreement, estimate(golds, dataset, "share"), golds.length)),
      ...voteFields(vote),
      ...correctionRates(scores, draft?.scores ?? []),
      ...calibrationFields(column),
    };
    return { ...own, row, listed, spent: column.spent, accuracy, agreement, change, overDraft, vote };
  });
}
