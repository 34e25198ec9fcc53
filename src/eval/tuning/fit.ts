/** Fits a policy in three steps, each from the one before: the weights, the effort and the confidence. */
import { mean } from "../../stats/mean.js";
import { chanceOf, meanScore } from "../../strategies/auto/confidence.js";
import {
  CLUES,
  type Clue,
  DEFAULT_POLICY,
  MAX_COEFFICIENT,
  POLICY_SIGNALS,
  type Policy,
  type Signal,
} from "../../strategies/auto/policy.js";
import { weightsOf } from "../../strategies/auto/signals.js";
import { sharesOf, type TuningCase } from "./cases.js";
import { minimise, type Prior } from "./minimise.js";
import { meanOf, type Played, type Playing, play } from "./play.js";

/** Without either, the effort stays the usual one. */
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
  /** Of those answers that came with a confidence. */
  baseRate: number;
}

type Spending = Pick<Policy, "effort" | "samples">;

const EFFORT_STEPS = 50;
/** The share of a budget that is near enough to all of it. */
const WELL_USED = 0.85;
/** How far from the defaults a few questions may move a signal's weight, and a clue's. */
const SIGNAL_SPREAD = 0.3;
const CLUE_SPREAD = 1;
/** Near what `bench/confidence --caution 1` fits, since the caution is for a task of which nothing is known. */
const CLUE_MEANS = { ...DEFAULT_POLICY.confidence, base: -0.73, lead: 1.01, share: 0.97 };
/** The lens is not worth its time for a smaller weight. */
const MIN_LENS_WEIGHT = 0.1;

const priorsOf = <Name extends string>(names: readonly Name[], means: Record<Name, number>, spread: number) =>
  Object.fromEntries(names.map((name) => [name, { mean: means[name], spread }])) as Record<Name, Prior>;

/** Makes the right answer likeliest, where an answer's chance grows with a power of the weight behind it. */
export function fitWeights(cases: readonly TuningCase[]): Policy["weights"] {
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
        const pull = voters.reduce((total, voter) => total + (weights[voter] as number), 0) ** values.power;
        right += mark * pull;
        all += pull;
      }
      sum -= share * Math.log(right / all);
    }
    return sum;
  };
  const priors = {
    ...priorsOf(POLICY_SIGNALS, DEFAULT_POLICY.weights, SIGNAL_SPREAD),
    power: { mean: 1.5, spread: 0.5 },
  };
  const { power: _, ...weights } = minimise(priors, loss, MAX_COEFFICIENT);
  return weights;
}

/** A logistic regression of each answer's mark on its clues. */
export function fitConfidence(played: readonly Played[]): Policy["confidence"] {
  const shares = sharesOf(played.map(({ of }) => of));
  const loss = (values: Record<Clue, number>): number => {
    let sum = 0;
    for (const { of, said, shuffles } of played) {
      const share = (shares.get(of) as number) / shuffles;
      for (const { score, clues } of said) {
        const chance = chanceOf(clues, values);
        sum -= share * (score * Math.log(chance + 1e-12) + (1 - score) * Math.log(1 - chance + 1e-12));
      }
    }
    return sum;
  };
  return minimise(priorsOf(CLUES, CLUE_MEANS, CLUE_SPREAD), loss, MAX_COEFFICIENT);
}

/** The first whole number from `from` to `to` that is past the mark, or else the one after `to`. */
async function firstPast(from: number, to: number, isPast: (step: number) => Promise<boolean>): Promise<number> {
  let [before, past] = [from - 1, to + 1];
  while (past - before > 1) {
    const middle = Math.floor((before + past) / 2);
    if (await isPast(middle)) past = middle;
    else before = middle;
  }
  return past;
}

/** The most within the tokens, or the least that reaches the accuracy. Both grow with the effort, by and large. */
async function spendingFor(
  { tokens, accuracy }: TuningTarget,
  samples: number,
  playAt: (spending: Spending) => Promise<Played[]>,
): Promise<Spending> {
  const at = (step: number, most = samples): Spending => ({
    effort: Math.max(0, Math.min(1, step / EFFORT_STEPS)),
    samples: most,
  });
  const figure = async (name: "score" | "tokens", spending: Spending) => meanOf(await playAt(spending), name);
  if (accuracy !== undefined) {
    return at(await firstPast(0, EFFORT_STEPS, async (step) => (await figure("score", at(step))) >= accuracy));
  }
  if (tokens === undefined) return { effort: DEFAULT_POLICY.effort, samples };
  const isOver = async (spending: Spending): Promise<boolean> => (await figure("tokens", spending)) > tokens;
  const over = await firstPast(0, EFFORT_STEPS, (step) => isOver(at(step)));
  const within = at(over - 1);
  if (over > EFFORT_STEPS || (await figure("tokens", within)) > WELL_USED * tokens) return within;
  // One step of effort can double the tokens. Fewer samples at the higher one may then use the budget better.
  const capped = at(over, Math.max(1, (await firstPast(2, samples, (most) => isOver(at(over, most)))) - 1));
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
  playing: Playing,
): Promise<FittedPolicy> {
  const weights = fitWeights(cases);
  const hasRatios = cases.some(({ signals }) => signals.includes("deepThinkingRatio"));
  const readsLayers = hasRatios && Math.abs(weights.deepThinkingRatio) >= MIN_LENS_WEIGHT;
  const weighed: Policy = { ...DEFAULT_POLICY, samples, weights, readsLayers, usual: usualIn(cases) };
  const plays = new Map<string, Played[]>();
  const playAt = async (spending: Spending): Promise<Played[]> => {
    const key = JSON.stringify(spending);
    if (!plays.has(key)) plays.set(key, await play({ ...weighed, ...spending }, cases, playing));
    return plays.get(key) as Played[];
  };
  const spending = await spendingFor(target, samples, playAt);
  const played = await playAt(spending);
  return {
    policy: { ...weighed, ...spending, confidence: fitConfidence(played) },
    accuracy: meanOf(played, "score"),
    tokens: meanOf(played, "tokens"),
    baseRate: mean(played.flatMap(({ said }) => said.map(({ score }) => score))),
  };
}
