import { setMaxListeners } from "node:events";
import { checkAbilities } from "../core/extend-options.js";
import type { Message } from "../core/prompt.js";
import type { Result } from "../core/result.js";
import { performRun, type RunSettings } from "../core/run.js";
import { abilitiesFor } from "../strategies/spec.js";
import { modelFor } from "./models.js";
import { bareNames, modelSource } from "./named-model.js";
import type { SolveOptions } from "./options.js";
import { type Plan, plan, settingsFor, usesVerifier } from "./plan.js";
import { verifierFor } from "./verifiers.js";
import { warningsOf } from "./warnings.js";

/** Runs a plan. `adjust` is for settings that are not options of `solve()`. */
export async function carryOut(planned: Plan, adjust?: (settings: RunSettings) => RunSettings): Promise<Result> {
  const { strategy, options } = planned;
  const { signal, onEvent } = options;
  signal?.throwIfAborted();
  // One signal may serve many calls at once, which Node would report as a leak.
  if (signal) setMaxListeners(0, signal);
  const chosen = usesVerifier(strategy) ? options.verifier : undefined;
  const verifier = chosen === undefined ? undefined : await verifierFor(chosen, modelSource(bareNames(options)));
  const connection = await (await modelFor(options.model, options)).connect({ signal, onEvent });
  const started = performance.now();
  const { traits } = connection;
  const usual = { ...settingsFor(planned, traits), verifier };
  const settings = adjust?.(usual) ?? usual;

  const finished = await performRun(connection, settings, (run) => {
    checkAbilities(abilitiesFor(strategy), traits);
    onEvent?.({ type: "start", strategy: strategy.spec, seed: settings.seed });
    return strategy.run(run);
  });

  const { outcome, usage, limited, costLimited, timedOut } = finished;
  const { answer, text, thinking, toolCalls, confidence = null, tally = [], candidates = [] } = outcome;
  // Agreement among the few samples that a cap let through is not the rule's confidence.
  const claimed = limited && outcome.stopReason === "confident" ? undefined : outcome.stopReason;
  const reason = timedOut ? "time-limit" : (claimed ?? (limited ? "token-limit" : "done"));
  // To a strategy the two caps look alike.
  const byCost = costLimited || (settings.maxCost !== undefined && settings.maxTotalTokens === undefined);
  const stopReason = reason === "token-limit" && byCost ? "cost-limit" : reason;
  const warnings = [...finished.warnings, ...(outcome.warnings ?? [])];
  if (options.verifier !== undefined && !verifier) warnings.push(`${strategy.spec} uses no verifier. Try weighted.`);
  return {
    answer,
    text: planned.rules?.json && answer !== null && !toolCalls ? answer : text,
    ...(thinking ? { thinking } : {}),
    ...(toolCalls ? { toolCalls } : {}),
    confidence,
    confidenceKind: "share",
    tally,
    candidates,
    usage,
    stopReason,
    warnings: warningsOf({ ...outcome, stopReason, warnings }, settings, strategy, traits),
    strategy: strategy.spec,
    seed: settings.seed,
    seconds: (performance.now() - started) / 1000,
  };
}

/** Answers a question, or the last message of a conversation. Calls that overlap share the model's batches. */
export async function solve(question: string | readonly Message[], options: SolveOptions = {}): Promise<Result> {
  return carryOut(plan(question, options));
}
