/**
 * Ask cheap stages first. Each is a model and a strategy, and answers if it is sure enough, or else hands on.
 * Chen et al., "FrugalGPT", arXiv 2305.05176. They train a scorer on labelled answers; we go by the model's own
 * probability, by agreement and by a verifier, so that `tune --match` needs no labels.
 */

import type { Run } from "../../runtime/branch.js";
import type { Candidate, Outcome, StageReport } from "../../runtime/result.js";
import { defined } from "../../support/pick.js";
import type { Policy } from "../auto/policy.js";
import type { StrategyDefinition } from "../definition.js";
import { withLabelCorrection } from "../labels/outcome.js";
import type { Needs } from "../needs.js";
import { begun, Sampler } from "../sampler.js";
import { vote } from "../vote.js";
import { type Cascade, keptStage, plainVoteSize, type Stage } from "./stages.js";
import { earlierAgreement, fittedChance, isSure, type Minimums, surenessOf, withoutAgreement } from "./sureness.js";

export interface ReadyStage extends Stage {
  needs: Needs;
  run(run: Run, isRemote: boolean): Promise<Outcome>;
}

/** What came of a stage. */
export interface Attempted {
  model: string;
  /** Absent where its model is down. */
  outcome?: Outcome | undefined;
  /** Its samples were not drawn independently, so their agreement says nothing. */
  isAlike?: boolean | undefined;
}

/** Does a stage's work on that stage's model. */
export type StageRunner = (stage: ReadyStage, work: ReadyStage["run"]) => Promise<Attempted>;

/** A vote over the samples that an earlier stage drew, and as many more as it lacks. */
async function voteOn(run: Run, kept: readonly Candidate[], size: number): Promise<Outcome> {
  const sampler = new Sampler(run);
  // The first forks stand for the kept samples, so that the others are those that the vote would draw by itself.
  const forks = Array.from({ length: size }, () => sampler.fork()).slice(kept.length);
  const drawn = await Promise.all(forks.map((fork) => sampler.complete(fork, { together: forks.length > 1 })));
  return vote(run, [...kept, ...begun(drawn)]);
}

const isCapped = ({ stopReason }: Outcome): boolean => stopReason?.endsWith("-limit") === true;
const hasLost = ({ candidates = [] }: Outcome): boolean => candidates.some(({ status }) => status === "failed");

/** The signals that the stage's rule reads. */
export function signalsRead({ accept, weights, confidence }: Stage): string[] {
  const names = Object.keys({ ...accept, ...weights, ...confidence });
  return names.filter((name) => name !== "base" && name !== "fitted");
}

interface Heard extends StageReport {
  stage: ReadyStage;
  outcome: Outcome | undefined;
  key: string | null;
}

async function hear(
  stage: ReadyStage,
  earlier: readonly Heard[],
  isLast: boolean,
  attempt: StageRunner,
): Promise<Heard> {
  const kept = keptStage(
    stage,
    earlier.map((one) => one.stage),
  );
  const samples = earlier.find((one) => one.stage === kept)?.outcome?.candidates;
  let keyOf: Run["task"]["key"] = String;
  const { model, outcome, isAlike } = await attempt(stage, async (run, isRemote) => {
    keyOf = run.task.key;
    const own = await (samples
      ? voteOn(run, samples, plainVoteSize(stage.strategy) as number)
      : stage.run(run, isRemote));
    return stage.labels && own.distribution ? withLabelCorrection(own, stage.labels) : own;
  });
  const { strategy, accept } = stage;
  const answer = outcome?.answer ?? null;
  const key = answer === null ? null : keyOf(answer);
  const before = earlier.map((one) => one.key);
  const own = outcome ? surenessOf(outcome, keyOf) : {};
  const signals = {
    ...(isAlike ? withoutAgreement(own, outcome?.distribution !== undefined) : own),
    earlier: earlierAgreement(key, before),
  };
  const sureness: Minimums = defined({ ...signals, fitted: stage.weights && fittedChance(stage.weights, signals) });
  const endingOf = (): Heard["ending"] => {
    if (!outcome) return "failed";
    if (isLast) return answer === null && isCapped(outcome) ? "limited" : "answered";
    // Agreement among the few samples that a cap or an outage let through is not what the minimum was set for.
    if (isCapped(outcome)) return "limited";
    if (hasLost(outcome)) return "failed";
    return answer !== null && accept && isSure(accept, sureness) ? "answered" : "unsure";
  };
  return { stage, outcome, key, model, strategy, answer, sureness, accept, ending: endingOf() };
}

function lackWarnings({ stage, outcome, answer, sureness, ending, model }: Heard, index: number): string[] {
  if (outcome && ending === "failed") return [`Stage ${index + 1} handed on, as ${model} lost some of its samples.`];
  const lacks = signalsRead(stage).filter((signal) => !(signal in sureness) && signal !== "earlier");
  if (answer === null || ending !== "unsure" || lacks.length === 0) return [];
  return [`Stage ${index + 1} handed on, as ${stage.strategy} on ${model} gave no ${lacks.join(" or ")} to go by.`];
}

/** The samples of the other stages are reported as dropped, and those that a later vote kept only once. */
function candidatesOf(heard: readonly Heard[], chosen: Heard): Candidate[] {
  const counted = new Set(chosen.outcome?.candidates);
  const all = new Set(heard.flatMap(({ outcome }) => outcome?.candidates ?? []));
  return [...all].map((one) => (counted.has(one) || one.status === "failed" ? one : { ...one, status: "dropped" }));
}

/** `from` skips the stages before it. */
export async function runCascade(
  stages: readonly ReadyStage[],
  { reviewBelow }: Cascade,
  attempt: StageRunner,
  from = 0,
): Promise<Outcome> {
  const heard: Heard[] = [];
  for (const stage of stages.slice(from)) {
    const one = await hear(stage, heard, stage === stages.at(-1), attempt);
    heard.push(one);
    if (one.ending === "answered") break;
  }
  const last = heard.at(-1) as Heard;
  // Where a cap ended it, an unsure answer that has been paid for is better than none.
  const chosen = (last.ending === "limited" && heard.findLast(({ answer }) => answer !== null)) || last;
  const number = from + heard.indexOf(chosen) + 1;
  const outcome = chosen.outcome as Outcome;
  const isTuned = chosen === last && from === 0 && !isCapped(outcome) && !hasLost(outcome) && chosen.answer !== null;
  const chance =
    isTuned && chosen.stage.confidence ? fittedChance(chosen.stage.confidence, chosen.sureness) : undefined;
  const unsure = `A cap left the later stages no answer, so this is the one of which stage ${number} was not sure.`;
  return {
    ...outcome,
    ...(chance !== undefined && { confidence: chance, confidenceKind: "calibrated" }),
    ...(reviewBelow !== undefined && { needsReview: (chance ?? -1) < reviewBelow }),
    ...{ model: chosen.model, stage: number, stopReason: last.outcome?.stopReason },
    stages: heard.map(({ stage, outcome, key, ...report }) => defined(report)),
    candidates: candidatesOf(heard, chosen),
    warnings: [...heard.flatMap(lackWarnings), ...(chosen === last ? [] : [unsure]), ...(outcome.warnings ?? [])],
  };
}

function needsOf(stages: readonly ReadyStage[]): Needs {
  const samples = new Map<string | undefined, number>();
  for (const [index, stage] of stages.entries()) {
    const kept = keptStage(stage, stages.slice(0, index))?.needs.samples ?? 0;
    samples.set(stage.model, (samples.get(stage.model) ?? 0) + stage.needs.samples - kept);
  }
  const all = stages.map(({ needs }) => needs);
  const verifiers = all.flatMap(({ verifier }) => verifier ?? []);
  return {
    samples: samples.get(undefined) ?? 0,
    models: Object.fromEntries([...samples].filter(([model]) => model !== undefined)),
    width: Math.max(...all.map(({ width, samples }) => width ?? samples)),
    isLive: all.some(({ isLive, budget }) => isLive || budget !== undefined),
    verifier: verifiers[0] && {
      isOptional: verifiers.every(({ isOptional }) => isOptional),
      scorings: verifiers.reduce((sum, { scorings }) => sum + scorings, 0),
    },
    worstCase: all.flatMap(({ worstCase }) => worstCase),
  };
}

export const cascade: StrategyDefinition<{ stages: readonly ReadyStage[]; policy: Policy; isRemote: boolean }> = {
  name: "cascade",
  family: "selection",
  summary: "Cheap stages first, each answering only if it is sure; they come from --policy",
  options: {},
  staged: true,
  needs: ({ stages }) => needsOf(stages),
  run: (run, { stages, policy, isRemote }) =>
    runCascade(stages, policy.cascade as Cascade, async ({ model }, work) => {
      const outcome = await work(model === undefined ? run : run.on(model), isRemote);
      return { model: outcome.model ?? model ?? "", outcome };
    }),
};
