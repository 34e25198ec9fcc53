/** `verifier eval`: how well a verifier finds the first wrong step, and what it does for the choice of an answer. */
import { sumUsage } from "../../runtime/usage.js";
import { InputError, type ThinkfoldError } from "../../support/errors.js";
import { findingsOf, type MetricOptions, neededIn, type VerifierFindings } from "./findings.js";
import { type ScoringOptions, scoreAll } from "./score-all.js";
import type { SelectionTrial } from "./trials.js";

export interface VerifierReport extends VerifierFindings, Pick<MetricOptions, "agg"> {
  verifier: string;
  /** Null where each row has thresholds of its own. */
  threshold: number | null;
  /** Includes scores reused from an earlier run. Duplicate solutions are scored once. */
  usage: { solutions: number; reused: number; verifierTokens: number; generatedTokens: number; estimated: boolean };
  warnings: string[];
}

/** Needs no verifier, so data that can give no figure never waits for a model. */
export function checkMeasurable(trials: readonly SelectionTrial[]): void {
  if (trials.some((trial) => neededIn(trial).length > 0)) return;
  const { notes } = findingsOf(trials, new Map(), { threshold: 0, agg: "last", seed: 0 });
  throw new InputError("bad-file", `There is nothing to measure. ${notes.slice(0, 2).join(" ")}`);
}

/** `failure` left some solutions unscored; the report is on the others. With none scored, it is thrown. */
export async function evaluateVerifier(
  trials: readonly SelectionTrial[],
  options: MetricOptions & ScoringOptions,
): Promise<{ report: VerifierReport; failure: ThinkfoldError | undefined }> {
  const { verifier, threshold, agg } = options;
  const { of, distinct, reused, failure, tooLong } = await scoreAll(trials.flatMap(neededIn), options);
  if (distinct.length === 0) throw failure ?? new InputError("prompt-too-long", tooLong as string);

  const findings = findingsOf(trials, of, options);
  const failed = findings.rows.reduce((sum, row) => sum + row.failed, 0);
  const causes = [failure?.message ?? [], tooLong ?? []].flat().join(" ");
  const { verifierTokens, generatedTokens } = sumUsage(distinct);
  const estimated = distinct.some((one) => one.estimated);
  const report: VerifierReport = {
    ...{ verifier: verifier.name, threshold: options.fitThreshold ? null : threshold, agg },
    ...findings,
    usage: { solutions: distinct.length, reused, verifierTokens, generatedTokens, estimated },
    warnings: [
      ...trials.flatMap(({ warnings }) => warnings),
      ...new Set(distinct.flatMap(({ warnings }) => warnings)),
      ...(failed > 0 ? [`${failed} of the solutions could not be scored, and no figure counts them. ${causes}`] : []),
    ],
  };
  return { report, failure };
}
