/** Fits a policy in three steps, each from the one before: the weights, the effort and the confidence. */
import { mean } from "../../core/mean.js";
import {
  CLUES,
  type Clue,
  DEFAULT_POLICY,
  MOST_COEFFICIENT,
  type Policy,
  SIGNALS,
  type Signal,
} from "../../strategies/auto/policy.js";
import { weightsOf } from "../../strategies/auto/signals.js";
import { chanceOf, meanScore } from "../../strategies/auto/standing.js";
import { type Case, sharesOf } from "./cases.js";
import { minimise, type Prior } from "./minimise.js";
import { meanOf, type Played, type Playing, play } from "./play.js";

/** Without either, the effort stays the usual one. */
export interface Target {
  /** The most that a question may generate on average. */
  tokens?: number | undefined;
  /** From 0 to 1. */
  accuracy?: number | undefined;
}

export interface Fitted {
  policy: Policy;
  /** On the questions that it was fitted to. */
  accuracy: number;
  tokens: number;
  /** Of those answers that came with a confidence. */
  baseRate: number;
}

const EFFORT_STEPS = 50;
/** How far from the defaults a few questions may move a signal's weight, and a clue's. */
const SIGNAL_SPREAD = 0.3;
const CLUE_SPREAD = 0.5;
/** The lens is not worth its time for a smaller weight. */
const LEAST_LENS_WEIGHT = 0.1;

const priorsOf = <Name extends string>(names: readonly Name[], means: Record<Name, number>, spread: number) =>
  Object.fromEntries(names.map((name) => [name, { mean: means[name], spread }])) as Record<Name, Prior>;

/** Makes the right answer likeliest, where an answer's chance grows with a power of the weight behind it. */
export function fitWeights(cases: readonly Case[]): Policy["weights"] {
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
  const priors = { ...priorsOf(SIGNALS, DEFAULT_POLICY.weights, SIGNAL_SPREAD), power: { mean: 1.5, spread: 0.5 } };
  const { power: _, ...weights } = minimise(priors, loss, MOST_COEFFICIENT);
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
  return minimise(priorsOf(CLUES, DEFAULT_POLICY.confidence, CLUE_SPREAD), loss, MOST_COEFFICIENT);
}

/** The highest effort within the tokens, or the lowest that reaches the accuracy. Both grow with it, by and large. */
async function effortFor(target: Target, playAt: (effort: number) => Promise<Played[]>): Promise<number> {
  const { tokens, accuracy } = target;
  if (tokens === undefined && accuracy === undefined) return DEFAULT_POLICY.effort;
  const isPast = (played: Played[]): boolean =>
    tokens === undefined ? meanOf(played, "score") >= (accuracy as number) : meanOf(played, "tokens") > tokens;
  let [before, past] = [-1, EFFORT_STEPS + 1];
  while (past - before > 1) {
    const middle = Math.floor((before + past) / 2);
    if (isPast(await playAt(middle / EFFORT_STEPS))) past = middle;
    else before = middle;
  }
  return Math.max(0, Math.min(EFFORT_STEPS, tokens === undefined ? past : before)) / EFFORT_STEPS;
}

function usualIn(cases: readonly Case[]): Policy["usual"] {
  const tokens = Math.exp(mean(cases.map(({ sampleTokens }) => Math.log(Math.max(1, sampleTokens)))));
  const certainties = cases.flatMap(({ replayer }) => meanScore(replayer.samples, "selfCertainty") ?? []);
  return { tokens: Math.round(tokens), selfCertainty: Number(mean(certainties).toFixed(3)) };
}

export async function fitPolicy(
  cases: readonly Case[],
  samples: number,
  target: Target,
  playing: Playing,
): Promise<Fitted> {
  const weights = fitWeights(cases);
  const hasRatios = cases.some(({ signals }) => signals.includes("deepThinkingRatio"));
  const readsLayers = hasRatios && Math.abs(weights.deepThinkingRatio) >= LEAST_LENS_WEIGHT;
  const weighed: Policy = { ...DEFAULT_POLICY, samples, weights, readsLayers, usual: usualIn(cases) };
  const plays = new Map<number, Played[]>();
  const playAt = async (effort: number): Promise<Played[]> => {
    if (!plays.has(effort)) plays.set(effort, await play({ ...weighed, effort }, cases, playing));
    return plays.get(effort) as Played[];
  };
  const effort = await effortFor(target, playAt);
  const played = await playAt(effort);
  return {
    policy: { ...weighed, effort, confidence: fitConfidence(played) },
    accuracy: meanOf(played, "score"),
    tokens: meanOf(played, "tokens"),
    baseRate: mean(played.flatMap(({ said }) => said.map(({ score }) => score))),
  };
}
