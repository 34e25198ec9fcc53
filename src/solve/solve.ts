import { setMaxListeners } from "node:events";
import { checkSignals } from "../core/extend-options.js";
import type { Message } from "../core/prompt.js";
import type { Result } from "../core/result.js";
import { performRun, type RunSettings } from "../core/run.js";
import { modelFor } from "./models.js";
import type { SolveOptions } from "./options.js";
import { type Plan, plan, settingsFor } from "./plan.js";
import { warningsOf } from "./warnings.js";

/** Runs a plan. `adjust` is for settings that are not options of `solve()`. */
export async function carryOut(planned: Plan, adjust?: (settings: RunSettings) => RunSettings): Promise<Result> {
  const { strategy, options } = planned;
  const { signal, onEvent } = options;
  signal?.throwIfAborted();
  // One signal may serve many calls at once, which Node would report as a leak.
  if (signal) setMaxListeners(0, signal);
  const connection = await (await modelFor(options.model)).connect({ signal, onEvent });
  const started = performance.now();
  const { traits } = connection;
  const usual = settingsFor(planned, traits);
  const settings = adjust?.(usual) ?? usual;

  const finished = await performRun(connection, settings, (run) => {
    checkSignals(strategy.definition?.needs ?? [], traits);
    onEvent?.({ type: "start", strategy: strategy.spec, seed: settings.seed });
    return strategy.run(run);
  });

  const { outcome, usage, limited, timedOut } = finished;
  const { answer, text, thinking, confidence = null, tally = [], candidates = [] } = outcome;
  // Agreement among the few samples that a cap let through is not the rule's confidence.
  const claimed = limited && outcome.stopReason === "confident" ? undefined : outcome.stopReason;
  const stopReason = timedOut ? "time-limit" : (claimed ?? (limited ? "token-limit" : "done"));
  return {
    answer,
    text,
    ...(thinking ? { thinking } : {}),
    confidence,
    confidenceKind: "share",
    tally,
    candidates,
    usage,
    stopReason,
    warnings: warningsOf({ ...outcome, stopReason }, settings, strategy, traits),
    strategy: strategy.spec,
    seed: settings.seed,
    seconds: (performance.now() - started) / 1000,
  };
}

/** Answers a question, or the last message of a conversation. Calls that overlap share the model's batches. */
export async function solve(question: string | readonly Message[], options: SolveOptions = {}): Promise<Result> {
  return carryOut(plan(question, options));
}
