/** The command `verifier eval`. */

import { checkOptions, type OptionValuesOf } from "../options/row.js";
import { CostBudget } from "../runtime/limits/cost-budget.js";
import { modelSource } from "../session/models.js";
import { checkHasPrices } from "../session/options/conflicts.js";
import { ENGINE_OPTIONS } from "../session/options/model-rows.js";
import { ThinkfoldError } from "../support/errors.js";
import { omit, pick } from "../support/pick.js";
import { asFlag } from "../support/suggest.js";
import { checkMeasurable, evaluateVerifier } from "../training/evaluation/evaluate-verifier.js";
import { readTrials } from "../training/evaluation/trials.js";
import { openVerifier } from "../verifiers/open.js";
import { parseVerifier } from "../verifiers/spec.js";
import { VERIFIER_EVAL_DEFAULTS, VERIFIER_EVAL_ROWS } from "./command-rows.js";
import { readConfig } from "./config.js";
import { note, print } from "./print.js";
import { Progress } from "./progress.js";
import { showVerifierReport } from "./verifier-eval-show.js";

type Flags = OptionValuesOf<typeof VERIFIER_EVAL_ROWS> & { verifier: string };

export async function verifierEval(data: string[], given: Flags, signal: AbortSignal): Promise<void> {
  const flags = { ...VERIFIER_EVAL_DEFAULTS, ...given } as Flags & typeof VERIFIER_EVAL_DEFAULTS;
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
    print(flags.json, report, () => showVerifierReport(report));
    note(`Scores are kept in ${flags.out}; the same command resumes.`);
    if (failure) throw new ThinkfoldError(failure.code, `The figures are incomplete. ${failure.message}`);
  } finally {
    progress.clear();
  }
}
