/** The command `verifier eval`. */

import type { GoldLists } from "../datasets/golds/gold.js";
import type { EngineOptions } from "../models/embedded/launch.js";
import type { ServerOptions } from "../models/remote/options.js";
import { checkOptions } from "../options/row.js";
import { CostBudget } from "../runtime/limits/cost-budget.js";
import type { Prices } from "../runtime/usage.js";
import { modelSource } from "../session/models.js";
import { checkHasPrices } from "../session/options/conflicts.js";
import { ENGINE_OPTIONS } from "../session/options/model-rows.js";
import { ThinkfoldError } from "../support/errors.js";
import { omit, pick } from "../support/pick.js";
import { printable } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import { checkMeasurable, evaluateVerifier } from "../training/evaluation/evaluate-verifier.js";
import type { MetricOptions } from "../training/evaluation/findings.js";
import { readTrials } from "../training/evaluation/trials.js";
import { openVerifier } from "../verifiers/open.js";
import { parseVerifier } from "../verifiers/spec.js";
import { VERIFIER_EVAL_ROWS } from "./command-rows.js";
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

export async function verifierEval(data: string[], flags: VerifierEvalFlags, signal: AbortSignal): Promise<void> {
  const engine = pick(flags, ENGINE_OPTIONS);
  checkOptions(VERIFIER_EVAL_ROWS, omit(flags, ["verifier"]), asFlag);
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
