/**
 * Finds the cheapest cascade that can be certified. One list of policies is chosen and put in order, safest first, on
 * some of the questions. Exact binomial tests then go down it on the others, until one fails.
 * Angelopoulos et al., "Learn then Test", arXiv 2110.01652.
 */

import { binomialTail, mostErrors, trialsToPass } from "../../stats/binomial.js";
import { sum } from "../../stats/mean.js";
import { sigmoid } from "../../stats/sigmoid.js";
import { keptStage, plainVoteSize } from "../../strategies/cascade/stages.js";
import { fitWeights, signalsIn, withLabelsFitted } from "./fit-stage.js";
import {
  isLoss,
  type RecordedStage,
  type StageAnswer,
  stopsOf,
  surenessAfter,
  type Tried,
  tryThresholds,
} from "./trial.js";

export interface Bounds {
  /** The share of the questions that may be losses. */
  tolerance: number;
  /** The chance that the certificate is wrong. */
  risk: number;
}

/** Stages, the reference last, and thresholds for them from the safest to the boldest. */
interface PolicyList {
  stages: RecordedStage[];
  thresholds: number[][];
}

export interface Certified extends Tried {
  stages: RecordedStage[];
  pValue: number;
}

export interface Searched {
  /** Absent where nothing cheaper than the reference passed. */
  certified?: Certified | undefined;
  /** Otherwise: about how many certifying questions the best list would need, and the rate of losses behind that. */
  shortfall?: { questions: number; losses: number } | undefined;
}

/** A cascade must cost less than this share of the reference to be worth a second model. */
const WORTHWHILE = 0.97;
/** And one with two early stages this share of the best with one: among many, some look better by chance. */
const WORTH_A_STAGE = 0.92;
/** How much stricter than the second stage the first may be, in log-odds. */
const FIRST_STAGE_MARGINS = [0, 1, 2];
/** A handful of losses are too noisy to choose a list by, so those that the scores predict count for more. */
const WEIGHT_OF_SEEN = 0.25;

/** Log-odds from the surest down. They are fixed, so that no threshold depends on the questions that test it. */
export const LOG_ODDS = Array.from({ length: 521 }, (_, step) => 20 - step / 20);

export const thresholdAt = (odds: number): number => Number(sigmoid(odds).toPrecision(10));

function listOf(stages: RecordedStage[], margin = 0): PolicyList {
  const margins = stages.slice(1).map((_, index) => (index === 0 ? margin : 0));
  return { stages, thresholds: LOG_ODDS.map((odds) => margins.map((more) => thresholdAt(odds + more))) };
}

const costOn = ({ answers }: RecordedStage, questions: readonly number[]): number =>
  sum(questions.map((question) => (answers[question] as StageAnswer).cost));

/** Those whose answers owe nothing to the samples that a pool holds. */
const OWN_DRAWS = ["direct", "greedy", "no-think"];

/**
 * Two strategies on one model were recorded on the same samples, and so agree more than they would live. A smaller
 * vote may still precede a larger, which keeps its samples live too.
 */
function mayPrecede(first: RecordedStage, second: RecordedStage): boolean {
  if (first.model !== second.model) return true;
  if (keptStage(second, [first])) return Number(plainVoteSize(first.strategy)) < Number(plainVoteSize(second.strategy));
  return first.strategy !== second.strategy && [first, second].some(({ strategy }) => OWN_DRAWS.includes(strategy));
}

export function stagesBefore(reference: RecordedStage, all: readonly RecordedStage[]): RecordedStage[] {
  const questions = [...reference.answers.keys()];
  return all.filter((stage) => mayPrecede(stage, reference) && costOn(stage, questions) < costOn(reference, questions));
}

/** With one stage that has only its probability to go by, there is one list, and every question can test it. */
export function needsFitting([only, second]: readonly RecordedStage[]): boolean {
  if (!only || second) return only !== undefined;
  const signals = signalsIn(only.answers.flatMap(({ key, sureness }) => (key === null ? [] : sureness)));
  return signals.join() !== "probability" || only.answers.some(({ labels }) => labels);
}

function weighted(
  stage: RecordedStage,
  before: RecordedStage[],
  reference: RecordedStage,
  on: readonly number[],
): RecordedStage {
  const cases = on.flatMap((question) => {
    const answer = stage.answers[question] as StageAnswer;
    const isGood = !isLoss(answer, reference.answers[question] as StageAnswer);
    return answer.key === null ? [] : { sureness: surenessAfter(stage, before, question), isGood };
  });
  return { ...stage, weights: fitWeights(cases) };
}

/**
 * What the list is expected to cost at the rate of losses that the test allows. A saving just past that rate still
 * counts for something, as it may pass, and a list that can save nothing must not be chosen in its place.
 */
function promiseOf({ stages, thresholds }: PolicyList, questions: readonly number[], allowed: number): number {
  const stops = stopsOf(stages, questions);
  const reference = costOn(stages.at(-1) as RecordedStage, questions);
  let least = Number.POSITIVE_INFINITY;
  for (const each of thresholds) {
    const tried = tryThresholds(stops, each);
    const losses = WEIGHT_OF_SEEN * tried.losses + (1 - WEIGHT_OF_SEEN) * tried.expectedLosses;
    const likelihood = Math.min(1, (allowed * questions.length) / losses) ** 4;
    least = Math.min(least, reference - likelihood * (reference - tried.cost));
  }
  return least;
}

/** One or two stages before the reference. Longer chains gain nothing that a few hundred questions can show. */
function chooseList(
  cheaper: readonly RecordedStage[],
  reference: RecordedStage,
  on: readonly number[],
  allowed: number,
): PolicyList {
  const corrected = cheaper.map((stage) => withLabelsFitted(stage, reference, on));
  const firsts = corrected.map((stage) => weighted(stage, [], reference, on));
  const pairs = firsts.flatMap((first) =>
    corrected
      .filter((second) => mayPrecede(first, second) && costOn(first, on) < costOn(second, on))
      .map((second) => [first, weighted(second, [first], reference, on), reference]),
  );
  const rated = [
    ...firsts.map((first) => ({ list: listOf([first, reference]), handicap: WORTH_A_STAGE })),
    ...pairs.flatMap((stages) => FIRST_STAGE_MARGINS.map((margin) => ({ list: listOf(stages, margin), handicap: 1 }))),
  ].map(({ list, handicap }) => ({ list, cost: handicap * promiseOf(list, on, allowed) }));
  return rated.reduce((best, other) => (other.cost < best.cost ? other : best)).list;
}

/**
 * The same without its second stage, where that costs more than it saves. It needs no test of its own: what that stage
 * answered goes to the reference, so on no question is there a loss where there was none.
 */
function withoutIdleStage(passed: Omit<Certified, "pValue">, questions: readonly number[]): Omit<Certified, "pValue"> {
  if (passed.stages.length < 3) return passed;
  const stages = passed.stages.toSpliced(1, 1);
  const tried = tryThresholds(stopsOf(stages, questions), passed.thresholds.slice(0, 1));
  return tried.cost <= passed.cost ? { ...tried, stages } : passed;
}

/** `fitting` and `certifying` are indices of questions, and share none. */
export function searchCascade(
  cheaper: readonly RecordedStage[],
  reference: RecordedStage,
  { fitting, certifying }: { fitting: readonly number[]; certifying: readonly number[] },
  { tolerance, risk }: Bounds,
): Searched {
  const [only] = cheaper;
  if (!only) return {};
  const most = mostErrors(certifying.length, tolerance, risk);
  // With too few questions for any test, the list still tells how many would do.
  const allowed = most < 0 ? tolerance / 2 : (most + 0.5) / certifying.length;
  const { stages, thresholds } = needsFitting(cheaper)
    ? chooseList(cheaper, reference, fitting, allowed)
    : listOf([only, reference]);
  const stops = stopsOf(stages, certifying);
  const all = thresholds.map((each) => tryThresholds(stops, each));
  const failure = all.findIndex(({ losses }) => losses > most);
  const saves = ({ cost }: Tried): boolean => cost < WORTHWHILE * costOn(reference, certifying);
  const [best] = (failure < 0 ? all : all.slice(0, failure)).filter(saves).sort((a, b) => a.cost - b.cost);
  if (best) {
    const kept = withoutIdleStage({ ...best, stages }, certifying);
    return { certified: { ...kept, pValue: binomialTail(kept.losses, certifying.length, tolerance) } };
  }
  const safest = all.find(saves);
  if (!safest) return {};
  const losses = safest.losses / certifying.length;
  const questions = Math.max(certifying.length + 1, trialsToPass(losses, tolerance, risk));
  return { shortfall: { questions, losses } };
}
