/**
 * Runs a cascade on live models. Each stage is a run of its own on what is left of the question's caps, so a model is
 * reached only when its stage is, and one that is down ends that stage alone.
 */

import { randomInt } from "node:crypto";
import type { ProgressEvent } from "../runtime/events.js";
import { capsLeft } from "../runtime/limits/caps-left.js";
import type { Spent } from "../runtime/live/settings.js";
import type { Model } from "../runtime/model.js";
import type { Result } from "../runtime/result.js";
import { type Usage, usageOf } from "../runtime/usage.js";
import { coded, type Warning } from "../runtime/warnings.js";
import { sum } from "../stats/mean.js";
import { type ReadyStage, runCascade, type StageRunner, signalsRead } from "../strategies/cascade/cascade.js";
import { type Cascade, keptStage } from "../strategies/cascade/stages.js";
import { parseStrategy } from "../strategies/spec.js";
import { badOption, InputError, messageOf, ThinkfoldError, UpstreamError } from "../support/errors.js";
import { omit } from "../support/pick.js";
import { deriveSeed } from "../support/random.js";
import { quote } from "../support/suggest.js";
import { scopeWarning, stageModelsOf } from "./cascade-policy.js";
import { changedSettingWarnings } from "./cascade-settings.js";
import type { OpenModel } from "./models.js";
import type { Plan } from "./plan.js";
import { compareModels } from "./policy-fit.js";
import { capMet, capWarning, unusedOptionWarnings } from "./warnings.js";

/** A fault in the call, or a cap that many questions share, would be no different at the next stage. */
function isOutage(error: unknown): boolean {
  if (error instanceof InputError) return error.code === "prompt-too-long";
  return error instanceof ThinkfoldError && error.code !== "cost-limit" && error.code !== "bad-strategy";
}

function outageWarning(number: number, model: string, cause: unknown): Warning {
  const down = `Stage ${number} handed on, as ${model} failed`;
  const publicMessage = cause instanceof UpstreamError ? `${down}: ${cause.publicMessage}` : `${down}.`;
  return { code: "lost-samples", message: `${down}: ${messageOf(cause)}`, cause, publicMessage };
}

/** Thresholds that were set for one model say nothing of another. */
function heldToId({ name, model }: OpenModel, id: string | undefined): Model {
  return {
    async connect(watch) {
      const connection = await model.connect(watch);
      const own = connection.traits.name;
      if (id === undefined || [own, name].some((one) => compareModels(id, one) !== "other")) return connection;
      connection.close();
      throw badOption(
        "policy",
        `The policy was tuned when ${quote(name)} was ${quote(id)}, not ${quote(own)}. Tune again.`,
      );
    },
  };
}

/** Numbers the stages' branches and tokens as those of one run. */
function joinEvents(tell: (event: ProgressEvent) => void): (tokensBefore: number) => typeof tell {
  let branches = 0;
  return (tokensBefore) => {
    const first = branches;
    return (event) => {
      if (!("branch" in event)) return event.type === "start" ? undefined : tell(event);
      branches = Math.max(branches, first + event.branch + 1);
      tell({
        ...event,
        branch: first + event.branch,
        ...(event.type === "fork" && { from: first + event.from }),
        ...(event.type === "token" && { generatedTokens: tokensBefore + event.generatedTokens }),
      });
    };
  };
}

function joinUsage(parts: readonly Usage[]): Usage {
  const bills = parts.flatMap(({ byModel }) => Object.entries(byModel));
  const chainTokens = sum(parts.map((part) => part.chainTokens));
  const usage = usageOf(bills, { chainTokens, estimated: parts.some((part) => part.estimated) });
  // The sum of some models' costs must not pass for the question's.
  return parts.every(({ cost }) => cost !== undefined) ? usage : omit(usage, ["cost"]);
}

export async function executeCascade(planned: Plan, execute: (stage: Plan) => Promise<Result>): Promise<Result> {
  const { strategy, session } = planned;
  const { onEvent, forClient, muted = [], seed = randomInt(2 ** 31) } = session;
  const stages = strategy.stages as readonly ReadyStage[];
  const cascade = strategy.policy?.cascade as Cascade;
  const models = stageModelsOf(strategy, session);
  const spent: Spent[] = [];
  const requestIds: string[] = [];
  const outages: Warning[] = [];
  const eventsAfter = onEvent && joinEvents(onEvent);
  const total = (name: "tokens" | "cost" | "seconds"): number => sum(spent.map((part) => part[name]));

  /** A stage draws what it would alone, unless an earlier one has had those samples and it does not keep them. */
  const seedOf = (stage: ReadyStage): number => {
    const earlier = stages.slice(0, stages.indexOf(stage));
    const kept = keptStage(stage, earlier);
    if (kept) return seedOf(kept);
    return earlier.some(({ model }) => model === stage.model) ? deriveSeed(seed, 2 ** 29 + earlier.length) : seed;
  };

  const attempt: StageRunner = async (stage, work) => {
    const index = stages.indexOf(stage);
    const model = models[index] as OpenModel;
    const chosen = parseStrategy(stage.strategy);
    const readsLogprobs = signalsRead(stage).some((signal) => signal === "probability" || signal === "meanLogprob");
    const { temperature = session.temperature ?? model.sampling?.temperature } = chosen.options;
    onEvent?.({ type: "cascade", stage: index + 1, model: model.name, strategy: stage.strategy });
    try {
      const result = await execute({
        ...planned,
        strategy: { ...chosen, run: (run, _, context) => work(run, context?.isRemote === true) },
        session: {
          ...session,
          generator: { ...model, model: heldToId(model, cascade.models?.[stage.model ?? ""]) },
          seed: seedOf(stage),
          ...capsLeft(session, { tokens: total("tokens"), seconds: total("seconds"), cost: total("cost") }),
          ...(readsLogprobs && { measures: { ...session.measures, optionalLogprobs: true } }),
          muted: [...muted, "unused-option", "cap"],
          onEvent: eventsAfter?.(sum(spent.map(({ usage }) => usage.generatedTokens))),
          onSpent: (part) => spent.push(part),
        },
      });
      requestIds.push(...(result.requestIds ?? []));
      return { model: result.model, outcome: result, isAlike: temperature === 0 };
    } catch (error) {
      if (stage === stages.at(-1) || session.signal?.aborted || !isOutage(error)) throw error;
      outages.push(outageWarning(index + 1, model.name, error));
      return { model: model.name };
    }
  };

  onEvent?.({ type: "start", strategy: strategy.spec, seed });
  const outOfScope = scopeWarning(planned);
  const outcome = await runCascade(stages, cascade, attempt, outOfScope ? stages.length - 1 : 0);
  const result = outcome as Result;
  const met = capMet(result.stopReason, session);
  const warnings = [
    ...outages,
    ...coded("cap", [met && capWarning(met)]),
    ...coded("settings", outOfScope ? [outOfScope] : changedSettingWarnings(cascade, session)),
    ...coded("unused-option", unusedOptionWarnings(strategy, session)),
  ].filter(({ code }) => !muted.includes(code));
  return {
    ...result,
    ...(requestIds.length > 0 && { requestIds }),
    usage: joinUsage(spent.map(({ usage }) => usage)),
    warnings: [...warnings.map((each) => forClient?.(each) ?? each.message), ...result.warnings],
    ...{ strategy: strategy.spec, seed, seconds: total("seconds") },
  };
}
