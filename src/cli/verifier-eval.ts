/** The command `verifier eval`. */

import type { GoldLists } from "../datasets/golds/gold.js";
import type { EngineOptions } from "../models/embedded/launch.js";
import type { ServerOptions } from "../models/remote/options.js";
import { CostBudget, type Prices } from "../runtime/limits/cost-budget.js";
import {
  between,
  checkAgainst,
  checkEngineOptions,
  checkHasPrices,
  SOLVE_RULES,
  wholeNumber,
} from "../session/check.js";
import { ENGINE_OPTIONS } from "../session/models.js";
import { modelSource } from "../session/named-model.js";
import { ThinkfoldError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { printable } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import { checkMeasurable, evaluateVerifier } from "../training/evaluation/evaluate-verifier.js";
import type { MetricOptions } from "../training/evaluation/findings.js";
import { readTrials } from "../training/evaluation/trials.js";
import { openVerifier } from "../verifiers/open.js";
import { parseVerifier } from "../verifiers/spec.js";
import { readConfig } from "./config.js";
import { Progress } from "./progress.js";
import { showVerifierReport } from "./verifier-eval-show.js";

export interface VerifierEvalFlags extends MetricOptions, EngineOptions, ServerOptions {
  verifier: string;
  limit?: number;
  concurrency: number;
  prices?: Prices;
  maxCost?: number;
  out: string;
  config?: string;
  encoding?: string;
  goldLists?: GoldLists;
  json?: boolean;
}

const RULES = {
  ...pick(SOLVE_RULES, ["seed", "maxCost", "prices"]),
  threshold: between(0, 1),
  limit: wholeNumber(1, 1e9),
  concurrency: wholeNumber(1, 256),
};

export async function verifierEval(data: string[], flags: VerifierEvalFlags, signal: AbortSignal): Promise<void> {
  const engine = pick(flags, ENGINE_OPTIONS);
  checkAgainst(RULES, pick(flags, Object.keys(RULES) as (keyof typeof RULES)[]), asFlag);
  checkEngineOptions(engine, asFlag);
  const spec = parseVerifier(flags.verifier);
  const names = await readConfig(flags.config, flags);
  const ownPrices = "model" in spec ? names(spec.model).prices : undefined;
  checkHasPrices({ maxCost: flags.maxCost, prices: ownPrices ?? flags.prices }, asFlag);
  const trials = await readTrials(data, flags);
  checkMeasurable(trials);

  const progress = new Progress(process.stderr, "solutions");
  const watched = { signal, onEvent: progress.onEvent };
  try {
    const verifier = await openVerifier(flags.verifier, modelSource(names, engine), watched);
    const { report, failure } = await evaluateVerifier(trials, {
      ...{ ...flags, ...watched },
      ...{ verifier, folder: flags.out, costBudget: new CostBudget(flags.maxCost) },
    });
    progress.clear();
    process.stdout.write(`${flags.json ? printable(JSON.stringify(report)) : showVerifierReport(report)}\n`);
    process.stderr.write(`Scores are kept in ${printable(flags.out)}; the same command resumes.\n`);
    if (failure) throw new ThinkfoldError(failure.code, `The figures are incomplete. ${failure.message}`);
  } finally {
    progress.clear();
  }
}
