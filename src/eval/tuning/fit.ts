/** Fits a policy in three steps, each from the one before: the weights, the effort and the confidence. */
import { mean } from "../../stats/mean.js";
import { meanScore, probabilityOf } from "../../strategies/auto/confidence.js";
import {
  CONFIDENCE_FEATURES,
  type ConfidenceFeature,
  DEFAULT_POLICY,
  MAX_COEFFICIENT,
  POLICY_SIGNALS,
  type Policy,
  type Signal,
} from "../../strategies/auto/policy.js";
import { weightsOf } from "../../strategies/auto/signals.js";
import { sharesOf, type TuningCase } from "./cases.js";
import { minimise, type Prior } from "./minimise.js";
import { meanOf, type PolicyReplayOptions, type ReplayedCase, replayPolicy } from "./replay-policy.js";

/** With neither field, the effort stays at its default. */
export interface TuningTarget {
  /** The most that a question may generate on average. */
  tokens?: number | undefined;
  /** From 0 to 1. */
  accuracy?: number | undefined;
}

export interface FittedPolicy {
  policy: Policy;
  /** On the questions that it was fitted to. */
  accuracy: number;
  tokens: number;
  /** The accuracy of the answers that came with a confidence. */
  baseRate: number;
}

type ComputeSetting = Pick<Policy, "effort" | "samples">;

const EFFORT_STEPS = 50;
/** A policy that spends this share of the token budget is good enough, and the search stops. */
const WELL_USED = 0.85;
/** Standard deviations of the Gaussian priors, which keep a fit on few questions near the defaults. */
const SIGNAL_PRIOR_SD = 0.3;
const FEATURE_PRIOR_SD = 1;
/**
 * Near what `bench/confidence --caution 1` fits. The default policy is deliberately underconfident, which would bias
 * the prior.
 */
const FEATURE_PRIOR_MEANS = { ...DEFAULT_POLICY.confidence, base: -0.73, lead: 1.01, share: 0.97 };
/** Below this weight, the deep-thinking ratio is not worth the time that the logit lens takes. */
const MIN_LENS_WEIGHT = 0.1;

const priorsOf = <Name extends string>(names: readonly Name[], means: Record<Name, number>, spread: number) =>
  Object.fromEntries(names.map((name) => [name, { mean: means[name], spread }])) as Record<Name, Prior>;

/**
 * Maximum a posteriori signal weights, where an answer's probability is proportional to a power of its total vote
 * weight.
 */
function fitWeights(cases: readonly TuningCase[]): Policy["weights"] {
  const shares = sharesOf(cases);
  const votes = cases.flatMap((one) =>
    one.smallVotes.map((vote) => ({ vote, share: vote.share * (shares.get(one) as number) })),
  );
  const loss = (values: Record<Signal | "power", number>): number => {
    let sum = 0;
    for (const { vote, share } of votes) {
      const weights = weightsOf(vote.signals, vote.size, values);
      let [right, all] = [0, 0];
      for (const { mark, voters } of vote.answers) {
        const odds = voters.reduce((total, voter) => total + (weights[voter] as number), 0) ** values.power;
        right += mark * odds;
        all += odds;
      }
      sum -= share * Math.log(right / all);
    }
    return sum;
  };
  const priors = {
    ...priorsOf(POLICY_SIGNALS, DEFAULT_POLICY.weights, SIGNAL_PRIOR_SD),
    power: { mean: 1.5, spread: 0.5 },
  };
  const { power: _, ...weights } = minimise(priors, loss, MAX_COEFFICIENT);
  return weights;
}

/** A logistic regression of each answer's grade on its confidence features. */
function fitConfidence(replayed: readonly ReplayedCase[]): Policy["confidence"] {
  const shares = sharesOf(replayed.map(({ of }) => of));
  const loss = (values: Record<ConfidenceFeature, number>): number => {
    let sum = 0;
    for (const { of, answers, shuffles } of replayed) {
      const share = (shares.get(of) as number) / shuffles;
      for (const { score, features } of answers) {
        const probability = probabilityOf(features, values);
        sum -= share * (score * Math.log(probability + 1e-12) + (1 - score) * Math.log(1 - probability + 1e-12));
      }
    }
    return sum;
  };
  return minimise(priorsOf(CONFIDENCE_FEATURES, FEATURE_PRIOR_MEANS, FEATURE_PRIOR_SD), loss, MAX_COEFFICIENT);
}

/** Binary search for the first integer in `from`..`to` at which `isPast` holds. Gives `to + 1` if there is none. */
async function bisect(from: number, to: number, isPast: (step: number) => Promise<boolean>): Promise<number> {
  let [before, past] = [from - 1, to + 1];
  while (past - before > 1) {
    const middle = Math.floor((before + past) / 2);
    if (await isPast(middle)) past = middle;
    else before = middle;
  }
  return past;
}

/**
 * The highest effort within the token budget, or the lowest that reaches the accuracy. Assumes that both rise with
 * effort.
 */
async function computeFor(
  { tokens, accuracy }: TuningTarget,
  samples: number,
  replayAt: (compute: ComputeSetting) => Promise<ReplayedCase[]>,
): Promise<ComputeSetting> {
  const at = (step: number, most = samples): ComputeSetting => ({
    effort: Math.max(0, Math.min(1, step / EFFORT_STEPS)),
    samples: most,
  });
  const figure = async (name: "score" | "tokens", compute: ComputeSetting) => meanOf(await replayAt(compute), name);
  if (accuracy !== undefined) {
    return at(await bisect(0, EFFORT_STEPS, async (step) => (await figure("score", at(step))) >= accuracy));
  }
  if (tokens === undefined) return { effort: DEFAULT_POLICY.effort, samples };
  const isOver = async (compute: ComputeSetting): Promise<boolean> => (await figure("tokens", compute)) > tokens;
  const over = await bisect(0, EFFORT_STEPS, (step) => isOver(at(step)));
  const within = at(over - 1);
  if (over > EFFORT_STEPS || (await figure("tokens", within)) > WELL_USED * tokens) return within;
  // One step of effort can double the tokens. Fewer samples at the higher one may then use the budget better.
  const capped = at(over, Math.max(1, (await bisect(2, samples, (most) => isOver(at(over, most)))) - 1));
  return (await figure("score", capped)) > (await figure("score", within)) ? capped : within;
}

function usualIn(cases: readonly TuningCase[]): Policy["usual"] {
  const tokens = Math.exp(mean(cases.map(({ sampleTokens }) => Math.log(Math.max(1, sampleTokens)))));
  const certainties = cases.flatMap(({ replayer }) => meanScore(replayer.samples, "selfCertainty") ?? []);
  return { tokens: Math.round(tokens), selfCertainty: Number(mean(certainties).toFixed(3)) };
}

export async function fitPolicy(
  cases: readonly TuningCase[],
  samples: number,
  target: TuningTarget,
  replayOptions: PolicyReplayOptions,
): Promise<FittedPolicy> {
  const weights = fitWeights(cases);
  const hasRatios = cases.some(({ signals }) => signals.includes("deepThinkingRatio"));
  const readsLayers = hasRatios && Math.abs(weights.deepThinkingRatio) >= MIN_LENS_WEIGHT;
  const weighed: Policy = { ...DEFAULT_POLICY, samples, weights, readsLayers, usual: usualIn(cases) };
  const replays = new Map<string, ReplayedCase[]>();
  const replayAt = async (compute: ComputeSetting): Promise<ReplayedCase[]> => {
    const key = JSON.stringify(compute);
    if (!replays.has(key)) replays.set(key, await replayPolicy({ ...weighed, ...compute }, cases, replayOptions));
    return replays.get(key) as ReplayedCase[];
  };
  const compute = await computeFor(target, samples, replayAt);
  const replayed = await replayAt(compute);
  return {
    policy: { ...weighed, ...compute, confidence: fitConfidence(replayed) },
    accuracy: meanOf(replayed, "score"),
    tokens: meanOf(replayed, "tokens"),
    baseRate: mean(replayed.flatMap(({ answers }) => answers.map(({ score }) => score))),
  };
}
