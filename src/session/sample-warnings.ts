/** What became of the samples that did not simply answer. */

import type { RunSettings } from "../runtime/live/settings.js";
import { type Candidate, isWithheld, type Outcome } from "../runtime/result.js";
import { budgetOf, type ChosenStrategy } from "../strategies/spec.js";
import { isKept } from "../strategies/vote.js";
import { groupBy } from "../support/group-by.js";
import { quote } from "../support/suggest.js";
import { capMet } from "./warnings.js";

const MAX_FAULTS_SHOWN = 3;

/** The samples of each fault, the commonest first. */
function byFault(samples: readonly Candidate[]): [string, Candidate[]][] {
  const groups = groupBy(
    samples.filter(({ fault }) => fault),
    ({ fault }) => fault as string,
  );
  return [...groups].sort(([, a], [, b]) => b.length - a.length).slice(0, MAX_FAULTS_SHOWN);
}

/** A cut that the strategy's budget was asked to make, where no other limit cut the answer that followed. */
function isBudgetCut({ tokens }: Candidate, { maxTokens, task }: RunSettings, strategy: ChosenStrategy): boolean {
  const budget = budgetOf(strategy);
  if (budget === undefined) return false;
  // A sample that meets its own limit keeps the answer's tokens for the answer.
  return Math.max(tokens, budget) < maxTokens - (task.cue?.tokens ?? 0);
}

function limitOf({ maxTokens }: RunSettings): { limit?: string; advice?: string } {
  if (!Number.isFinite(maxTokens)) return {};
  return { limit: `at most ${maxTokens} tokens a sample`, advice: "To make room, raise maxTokens (--max-tokens)." };
}

export function sampleWarnings(
  { candidates = [], stopReason }: Outcome,
  settings: RunSettings,
  strategy: ChosenStrategy,
  namesFlags = true,
): string[] {
  const kept = candidates.filter(isKept);
  const some = ({ length }: readonly Candidate[]): string =>
    kept.length === 1 ? "The sample" : `${length} of ${kept.length} samples`;
  const met = capMet(stopReason, settings);
  const refused = kept.filter(isWithheld);
  const others = kept.filter((one) => !isWithheld(one));
  const cutOff = others.filter((one) => one.status === "cut-off" && (met || !isBudgetCut(one, settings, strategy)));
  // A reply that was asked for no answer does not lack one.
  const blank = others.filter((one) => one.answer === null && (!settings.task.isProse || one.fault || one.toolCalls));
  const warnings: string[] = [];
  if (refused.length > 0) {
    const words = refused.find(({ refusal }) => refusal)?.refusal;
    const how = refused.every(({ filtered }) => filtered)
      ? "ended in the server's content filter"
      : "refused to answer";
    warnings.push(`${some(refused)} ${how}${words ? `, with ${quote(words)}` : ""}.`);
  }
  if (cutOff.length > 0) {
    const { limit, advice } = limitOf(settings);
    const fix = namesFlags && advice && !met && cutOff.length === kept.length ? ` ${advice}` : "";
    const limits = [met, limit].filter(Boolean).join("; ") || "the model's own";
    warnings.push(`${some(cutOff)} ran into a limit (${limits}).${fix}`);
  }
  if (blank.length > 0) warnings.push(`${some(blank)} gave no answer.`);
  for (const [fault, same] of byFault(others)) warnings.push(`${some(same)} had this fault: ${fault}`);
  if (strategy.definition?.name === "auto" && kept.every(({ answer }) => answer === null) && kept.length > 1 && !met) {
    const words = blank.find(({ status, text, fault }) => status === "finished" && text && !fault)?.text;
    const example = words ? ` One reply was ${quote(words)}.` : "";
    warnings.push(`auto drew no more samples, as none of its first ${kept.length} had an answer.${example}`);
  }
  return warnings;
}
