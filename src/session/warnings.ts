import type { RunSettings } from "../runtime/live/run.js";
import type { ModelTraits } from "../runtime/model.js";
import type { Outcome, StopReason } from "../runtime/result.js";
import { type ChosenStrategy, partsOf } from "../strategies/spec.js";

/** The cap that ended the run, in words. */
export function capMet(stopReason: StopReason | undefined, settings: RunSettings): string | undefined {
  const caps: Partial<Record<StopReason, string>> = {
    "cost-limit": `${settings.maxCost} on cost`,
    "token-limit": `${settings.maxTotalTokens} tokens in all`,
    "time-limit": `${settings.maxSeconds} seconds`,
  };
  return stopReason && caps[stopReason];
}

export function samplesAlike(strategy: ChosenStrategy, { sampling }: RunSettings): boolean {
  return (partsOf(strategy)[0].options.temperature ?? sampling.temperature) === 0;
}

/** What the caller should know about a run. */
export function warningsOf(
  { candidates = [], tally = [], stopReason, warnings: own = [] }: Outcome,
  settings: RunSettings,
  strategy: ChosenStrategy,
  traits: ModelTraits,
): string[] {
  const met = capMet(stopReason, settings);
  const warnings = [...traits.warnings, ...own];
  if (settings.thinking && !traits.thinking) warnings.push(`${traits.name} has no thinking mode, so it did not think.`);
  if (settings.reasoningEffort && !traits.takesEffort) {
    warnings.push(`${traits.name}'s chat template takes no reasoning effort. To limit thinking, use a budget.`);
  }
  const [{ definition, policy }] = partsOf(strategy);
  if (policy?.confidence.verifier && !settings.verifier) {
    warnings.push("The policy was tuned with a verifier, and its confidence is off without one. Give that verifier.");
  }
  if (samplesAlike(strategy, settings) && definition && definition.family !== "baseline" && candidates.length > 1) {
    warnings.push("At temperature 0 the samples are alike, so their agreement says nothing. Raise it, or use greedy.");
  }
  if (met) warnings.push(`The cap of ${met} ended the run early.`);
  const isWeighed = strategy.policy !== undefined && settings.verifier !== undefined;
  if (settings.task.wholeReply && !isWeighed && tally.length > 1 && tally.every(({ count }) => count === 1)) {
    warnings.push("No two free-form replies matched, so the vote chose nothing. Use universal, or set an answer type.");
  }
  return warnings;
}
