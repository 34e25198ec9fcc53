/** `thinkfold tune`: fits a policy to recorded samples, and tests that fitting on questions that it has not seen. */

import { bareNames, type ModelNames } from "../../session/named-model.js";
import { ResultCache } from "../../storage/result-cache.js";
import { DEFAULT_POLICY, type Policy, type TunedOn } from "../../strategies/auto/policy.js";
import { concurrently } from "../../support/concurrently.js";
import { seedFor } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { randomStream, shuffled } from "../../support/random.js";
import type { Grader } from "../execute/grader.js";
import { Counter } from "../execute/progress.js";
import { EVAL_DEFAULTS, type ReplayOptions } from "../option-rows.js";
import { questionIn, type Recorded, sizesIn, withRecordings } from "../pools/recorded.js";
import { caseOf, type TuningCase } from "./cases.js";
import { fitPolicy, type TuningTarget } from "./fit.js";
import { type HeldOut, type HeldOutCase, heldOutOf } from "./held-out.js";
import { type ReplayedCase, replayPolicy } from "./replay-policy.js";
import { missOf, modelWarningOf, shortfallOf, tuningWarnings } from "./warnings.js";

type Reading = "limit" | "seed" | "shuffles" | "scorer" | "verifier" | "exact" | "answerType" | "choices";

export interface TuneOptions
  extends TuningTarget,
    Pick<ReplayOptions, Reading | "encoding" | "allowUnsandboxed" | "signal" | "onEvent"> {
  folds?: number | undefined;
  /** A name of the pools' model that they do not hold. */
  model?: string | undefined;
}

export interface Tuning {
  /** Fitted to all the questions. */
  policy: Policy;
  tunedOn: Required<TunedOn>;
  pools: { model: string; dataset: string; questions: number }[];
  /** Each once, however many pools hold it. */
  questions: number;
  /** The size of the full vote. */
  samples: number;
  folds: number;
  shuffles: number;
  /** The signals that the pools hold. The other weights are the defaults. */
  signals: string[];
  /** `met` is on the questions that the policy was fitted to. Null without a target. */
  target: (TuningTarget & { met: boolean }) | null;
  heldOut: HeldOut;
  warnings: string[];
}

export const DEFAULT_FOLDS = 5;
const MIN_QUESTIONS = 10;
/** Target totals of replays. Dividing them by the number of questions keeps the running time about constant. */
const REPLAYS = { testing: 8000, fitting: 2000 };
const SHUFFLES = { fewest: 4, most: 100 };

const shufflesFor = (replays: number, cases: number): number =>
  Math.max(SHUFFLES.fewest, Math.min(SHUFFLES.most, Math.ceil(replays / cases)));

export function whyTooFew(questions: number, folds: number): string | undefined {
  const fewest = Math.max(MIN_QUESTIONS, folds);
  const fix = fewest > MIN_QUESTIONS ? "Lower --folds, or record more." : "Record more.";
  return questions < fewest
    ? `Tuning needs ${fewest} different questions, and there are ${questions}. ${fix}`
    : undefined;
}

/** Assigns each case a cross-validation fold. Copies of a question in several pools share a fold. */
export function foldsOf(cases: readonly Pick<TuningCase, "identity">[], folds: number, seed: number): number[] {
  const questions = [...new Set(cases.map(({ identity }) => identity))].sort();
  const dealt = shuffled(questions, randomStream(seedFor(seed, "folds")));
  const foldOf = new Map(dealt.map((identity, place) => [identity, place % folds]));
  return cases.map(({ identity }) => foldOf.get(identity) as number);
}

/** A pool's name for its model may be one that `thinkfold.json` gives. */
function tunedOnOf(cases: readonly TuningCase[], given: string | undefined, names: ModelNames): Required<TunedOn> {
  const recorded = new Set(cases.flatMap(({ replayer }) => replayer.modelNames));
  const models = [...recorded, ...(given ? [given] : [])].flatMap((name) => [name, names(name).model || name]);
  return { models: [...new Set(models)], tasks: [...new Set(cases.map(({ replayer }) => replayer.taskName))] };
}

async function tuneOn(
  recorded: readonly Recorded[],
  options: TuneOptions,
  grader: Grader,
  names: ModelNames,
): Promise<Tuning> {
  const { seed = EVAL_DEFAULTS.seed, folds = DEFAULT_FOLDS, tokens, accuracy, signal } = options;
  const sizes = recorded.flatMap(sizesIn);
  const held = sizes.reduce((a, b) => Math.max(a, b));
  const samples = Math.min(DEFAULT_POLICY.samples, held);
  if (held < 2 || sizes.includes(0)) {
    throw new InputError(
      "bad-file",
      "Tuning needs several samples a question. Run eval with --strategy auto@16 or more.",
    );
  }
  const { shuffles = shufflesFor(REPLAYS.testing, sizes.length) } = options;
  const counter = new Counter(folds + 1, options.onEvent);
  const shared = { grader, cache: new ResultCache() };
  const cases: TuningCase[] = [];
  for (const pool of recorded) {
    await concurrently(pool.ids, 1, signal, async (id) => {
      cases.push(await caseOf(questionIn(pool, id, options, shared), shuffles));
    });
  }
  const questions = new Set(cases.map(({ identity }) => identity)).size;
  const tooFew = whyTooFew(questions, folds);
  if (tooFew) throw new InputError("bad-file", tooFew);

  const target = { tokens, accuracy };
  const fitting = { shuffles: shufflesFor(REPLAYS.fitting, cases.length), signal };
  const foldOf = foldsOf(cases, folds, seed);
  const tested: HeldOutCase[] = [];
  for (let fold = 0; fold < folds; fold++) {
    const unseen = cases.filter((_, index) => foldOf[index] === fold);
    const seen = cases.filter((_, index) => foldOf[index] !== fold);
    const { policy, baseRate } = await fitPolicy(seen, samples, target, fitting);
    const untuned = await replayPolicy(DEFAULT_POLICY, unseen, { signal });
    for (const [index, tuned] of (await replayPolicy(policy, unseen, { signal })).entries()) {
      tested.push({ tuned, untuned: untuned[index] as ReplayedCase, baseRate });
    }
    counter.question(true);
  }
  const fitted = await fitPolicy(cases, samples, target, fitting);
  counter.question(true);
  const miss = missOf(fitted, target);
  const heldOut = heldOutOf(tested, samples);
  return {
    policy: fitted.policy,
    tunedOn: tunedOnOf(cases, options.model, names),
    pools: recorded.map(({ model, dataset, ids }) => ({ model, dataset, questions: ids.length })),
    ...{ questions, samples, folds, shuffles },
    signals: [...new Set(cases.flatMap(({ signals }) => signals))],
    target: tokens === undefined && accuracy === undefined ? null : { ...target, met: miss === undefined },
    heldOut,
    warnings: [
      miss ?? shortfallOf(heldOut, target) ?? [],
      tuningWarnings(cases, questions, fitted.policy),
      modelWarningOf(cases, options.model) ?? [],
    ].flat(),
  };
}

export function tune(
  sources: readonly string[],
  options: TuneOptions,
  names: ModelNames = bareNames({}),
): Promise<Tuning> {
  return withRecordings(sources, options, names, async (recordings, grader, warnings) => {
    const tuning = await tuneOn(recordings, options, grader, names);
    return { ...tuning, warnings: [...tuning.warnings, ...warnings] };
  });
}
