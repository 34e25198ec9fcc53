/** `thinkfold tune --match`: the cheapest cascade that keeps a reference's answers, from recordings alone. */

import { stat } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { namesIn } from "../../options/row.js";
import type { Prices } from "../../runtime/usage.js";
import { CASCADE_SETTINGS } from "../../session/cascade-file.js";
import { bareNames, type ModelNames } from "../../session/named-model.js";
import { signalsRead } from "../../strategies/cascade/cascade.js";
import { type Cascade, type Stage, stageName } from "../../strategies/cascade/stages.js";
import { parseStrategy, verifierNeeder } from "../../strategies/spec.js";
import { seedFor } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import { randomStream } from "../../support/random.js";
import { EVAL_DEFAULTS, type ReplayOptions } from "../option-rows.js";
import { referenceOf } from "../plan/reference.js";
import { noPrices } from "../pools/join.js";
import { type Recorded, withRecordings } from "../pools/recorded.js";
import { readRun, type StoredRun } from "../store/merge.js";
import { type Certification, certify } from "./certify.js";
import { MATCH_DEFAULTS } from "./defaults.js";
import { type Evidence, evidenceOf } from "./evidence.js";
import { LiveRows } from "./live-rows.js";

export interface MatchOptions extends ReplayOptions {
  match: string;
  tolerance?: number | undefined;
  risk?: number | undefined;
  maxError?: number | undefined;
  stage?: readonly string[] | undefined;
  ignoreGold?: boolean | undefined;
}

export interface MatchEvidence extends Evidence {
  /** One model with no prices is measured in tokens, its prompts included. */
  unit: "money" | "tokens";
  settings: Cascade["settings"];
  warnings: string[];
}

export interface MatchTuning extends Omit<Certification, "stages" | "reviewBelow"> {
  cascade: Cascade;
  /** The stages that were on offer, each as `STRATEGY/MODEL`. */
  considered: string[];
  questions: number;
  unit: MatchEvidence["unit"];
  isCostEstimated: boolean;
  warnings: string[];
}

const ONE_A_TOKEN: Prices = { prompt: 1e6, generated: 1e6 };

async function runsAmong(sources: readonly string[]): Promise<StoredRun[]> {
  const runs: StoredRun[] = [];
  for (const source of sources) if ((await stat(source)).isDirectory()) runs.push(await readRun(source));
  return runs;
}

/** One certificate is for one way of asking. Undefined for bare pools, which do not say how they were asked. */
function settingsOf([first, ...others]: readonly StoredRun[]): Cascade["settings"] {
  const own = (run: StoredRun): Record<string, unknown> => pick(run.settings, namesIn(CASCADE_SETTINGS));
  const unlike = first && others.find((run) => !isDeepStrictEqual(own(run), own(first)));
  if (unlike)
    throw new InputError("bad-option", `${first.path} and ${unlike.path} were run with other settings. Give one.`);
  return first && own(first);
}

/** Those of `thinkfold.json` come first, so that a run can be priced after it was made. */
function pricesIn(
  recordings: readonly Recorded[],
  runs: readonly StoredRun[],
  names: ModelNames,
): (model: string) => Prices | undefined {
  const priced = [...recordings, ...runs.flatMap(({ evaluation }) => evaluation.cells)];
  return (model) => names(model).prices ?? priced.find((one) => one.model === model && one.prices)?.prices;
}

export function matchEvidence(
  sources: readonly string[],
  options: MatchOptions,
  names: ModelNames,
): Promise<MatchEvidence> {
  return withRecordings(
    sources,
    { ...options, needsGold: false, needsSamples: false },
    names,
    async (recordings, grader, warnings) => {
      const runs = await runsAmong(sources);
      const live = await LiveRows.read(runs.map(({ path }) => path));
      const all = [...new Set([...recordings.map(({ model }) => model), ...live.strategies.keys()])];
      const reference = referenceOf(options.match, all);
      const only = options.stage?.map((name) => referenceOf(name, all));
      const models = only ? [...new Set([reference, ...only].map(({ model }) => model))] : all;
      const known = pricesIn(recordings, runs, names);
      const unpriced = models.filter((model) => !known(model));
      if (unpriced.length > 0 && models.length > 1) throw noPrices(unpriced, "Models are compared by their prices");
      const pricesOf = (model: string): Prices => known(model) ?? ONE_A_TOKEN;
      const settings = settingsOf(runs);
      const temperatureOf = (model: string): unknown => settings?.temperature ?? names(model).sampling?.temperature;
      const held = { recordings, live, grader, pricesOf, temperatureOf };
      const evidence = await evidenceOf(reference, { ...held, only, options, warnings });
      return { ...evidence, unit: unpriced.length > 0 ? "tokens" : "money", settings, warnings };
    },
  );
}

/** A policy cannot hold a verifier, and its thresholds say nothing of another's scores. */
function verifierWarnings(stages: readonly Stage[]): string[] {
  const scored = stages.filter(
    (one) => signalsRead(one).includes("verifier") || verifierNeeder(parseStrategy(one.strategy)),
  );
  if (scored.length === 0) return [];
  const names = scored.map(stageName).join(" and ");
  return [`The policy uses a verifier for ${names}. Give --verifier the one that scored these samples.`];
}

export async function tuneToMatch(
  sources: readonly string[],
  options: MatchOptions,
  names: ModelNames = bareNames({}),
): Promise<MatchTuning> {
  const {
    tolerance = MATCH_DEFAULTS.tolerance,
    risk = MATCH_DEFAULTS.risk,
    maxError,
    seed = EVAL_DEFAULTS.seed,
  } = options;
  const evidence = await matchEvidence(sources, options, names);
  const { reference, others, ids, tasks, settings, unit, isEstimated, warnings } = evidence;
  const { stages, reviewBelow, ...found } = certify(
    evidence,
    { tolerance, risk, maxError },
    randomStream(seedFor(seed, "match")),
  );
  const models = pick(
    ids,
    stages.map(({ model }) => model as string),
  );
  return {
    cascade: { stages, reviewBelow, models: Object.keys(models).length > 0 ? models : undefined, tasks, settings },
    ...found,
    ...{ considered: others.map(stageName), questions: reference.answers.length, unit, isCostEstimated: isEstimated },
    warnings: [...warnings, ...verifierWarnings(stages)],
  };
}
