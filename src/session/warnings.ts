import { CRITIC } from "../runtime/branch.js";
import type { RunSettings } from "../runtime/live/settings.js";
import type { ModelTraits } from "../runtime/model.js";
import type { Message } from "../runtime/prompt.js";
import type { Outcome, StopReason } from "../runtime/result.js";
import type { Situation } from "../strategies/definition.js";
import { type ChosenStrategy, partsOf, usesCritic, usesVerifier } from "../strategies/spec.js";
import { strategyUnder } from "./defaults.js";
import type { Session } from "./session.js";

/** The cap that ended the run, in words. */
export function capMet(
  stopReason: StopReason | undefined,
  settings: Pick<RunSettings, "maxCost" | "maxTotalTokens" | "maxSeconds">,
): string | undefined {
  const caps: Partial<Record<StopReason, string>> = {
    "cost-limit": `${settings.maxCost} on cost`,
    "token-limit": `${settings.maxTotalTokens} tokens in all`,
    "time-limit": `${settings.maxSeconds} seconds`,
  };
  return stopReason && caps[stopReason];
}

export const capWarning = (met: string): string => `The cap of ${met} ended the run early.`;

export function samplesAlike(strategy: ChosenStrategy, { sampling }: RunSettings): boolean {
  return (partsOf(strategy)[0].options.temperature ?? sampling.temperature) === 0;
}

/** Where a setting did not work as the caller may expect. */
export function settingsWarnings(
  { candidates = [], tally = [] }: Outcome,
  settings: RunSettings,
  strategy: ChosenStrategy,
  traits: ModelTraits,
): string[] {
  const warnings: string[] = [];
  if (settings.thinking && !traits.thinking && !traits.isSeenToThink?.()) {
    const cause = traits.isSeenToThink ? "showed no sign of thinking" : "has no thinking mode, so it did not think";
    warnings.push(`${traits.name} ${cause}.`);
  }
  if (settings.reasoningEffort && !traits.takesEffort) {
    warnings.push(`${traits.name}'s chat template takes no reasoning effort. To limit thinking, use a budget.`);
  }
  const [{ definition, policy }] = partsOf(strategy);
  if (definition?.tunable && policy?.confidence.verifier && !settings.verifier) {
    warnings.push("The policy was tuned with a verifier, and its confidence is off without one. Give that verifier.");
  }
  if (samplesAlike(strategy, settings) && definition && definition.family !== "baseline" && candidates.length > 1) {
    warnings.push("At temperature 0 the samples are alike, so their agreement says nothing. Raise it, or use greedy.");
  }
  const isWeighed = strategy.policy !== undefined && settings.verifier !== undefined;
  if (settings.task.wholeReply && !isWeighed && tally.length > 1 && tally.every(({ count }) => count === 1)) {
    warnings.push("No two free-form replies matched, so the vote chose nothing. Use universal, or set an answer type.");
  }
  return warnings;
}

/** Names the correction options that none of these strategies would touch, and a critic whose price is a guess. */
export function correctionWarnings(strategies: readonly ChosenStrategy[], session: Session): string[] {
  const { others, prompts, corpus, search, generator, prices = generator.prices } = session;
  const critic = others.get(CRITIC);
  if ((critic ?? prompts ?? corpus ?? search) === undefined) return [];
  const corrects = strategies.some(usesCritic);
  const searching: Situation = { kind: "text", calculable: false, offers: () => true };
  const searches = strategies
    .flatMap(partsOf)
    .some(
      ({ definition, options }) => !definition || definition.tools?.(options as never, searching).includes("search"),
    );
  const subject = strategies.length === 1 ? `${strategies[0]?.spec} uses no` : "No strategy uses the";
  return [
    critic !== undefined && !corrects && `${subject} critic. Try rci.`,
    prompts !== undefined && !corrects && `${subject} correction prompts. Try rci.`,
    (search ?? corpus) !== undefined && !searches && `${subject} ${search ? "search" : "corpus"}. Try rarr.`,
    search !== undefined && corpus !== undefined && searches && "The search replaces the corpus, which is not read.",
    corrects &&
      prices !== undefined &&
      critic !== undefined &&
      !critic.prices &&
      "The critic has no prices of its own, so it is billed at the model's.",
  ].filter((warning) => warning !== false);
}

export const seesOnlyQuestion = (reader: string): string =>
  `${reader} is shown only the text of the last user message, without the earlier messages and the images.`;

/** A system message alone makes no conversation. */
export function verifierContextWarnings(messages: readonly Message[], { verifier }: RunSettings): string[] {
  const turns = messages.filter(({ role }) => role !== "system");
  const hasContext = turns.length > 1 || turns.some(({ attachments }) => attachments?.length);
  return verifier && hasContext ? [seesOnlyQuestion("The verifier")] : [];
}

export const noVerifierUse = ({ spec }: ChosenStrategy): string => `${spec} uses no verifier. Try weighted.`;

export function unusedOptionWarnings(strategy: ChosenStrategy, session: Session): (string | false)[] {
  return [
    session.verifier !== undefined && !usesVerifier(strategy) && noVerifierUse(strategy),
    ...correctionWarnings([strategy], session),
    session.policy !== undefined &&
      partsOf(strategy)[0].policy !== session.policy &&
      `${strategy.spec} does not follow this policy. Try ${strategyUnder(session.policy)}.`,
  ];
}
