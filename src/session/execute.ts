/** Runs a plan: connects its models, performs the run, and makes a result of the outcome. */

import { randomInt } from "node:crypto";
import { setMaxListeners } from "node:events";
import { CRITIC } from "../runtime/branch.js";
import { checkAbilities } from "../runtime/extend-options.js";
import { capsLeft } from "../runtime/limits/caps-left.js";
import { performRun } from "../runtime/live/run.js";
import { type ConnectedModel, type Finished, type RunSettings, sampleLimitFor } from "../runtime/live/settings.js";
import { type Connection, type ConnectOptions, willThink } from "../runtime/model.js";
import type { Result, StopReason } from "../runtime/result.js";
import { coded } from "../runtime/warnings.js";
import { verifierWeightOf } from "../strategies/search/verifier-weight.js";
import { abilitiesFor, partsOf, usesVerifier } from "../strategies/spec.js";
import { pick } from "../support/pick.js";
import { deriveSeed } from "../support/random.js";
import { fitsAsText } from "../task/typed.js";
import { toolsFor } from "./correction-tools.js";
import { defaultMaxTokens } from "./defaults.js";
import { executeCascade } from "./execute-cascade.js";
import type { OpenModel } from "./models.js";
import { type Plan, runModelFor } from "./plan.js";
import { type Fitting, fitOf, taskNameOf } from "./policy-fit.js";
import { sampleWarnings } from "./sample-warnings.js";
import { otherModelsFor } from "./session.js";
import {
  capMet,
  capWarning,
  samplesAlike,
  settingsWarnings,
  unusedOptionWarnings,
  verifierContextWarnings,
} from "./warnings.js";

/** Connects them in turn. If one fails, none stays open. */
async function connectAll(models: readonly OpenModel[], watch: ConnectOptions): Promise<Connection[]> {
  const connections: Connection[] = [];
  try {
    for (const { model } of models) connections.push(await model.connect(watch));
    return connections;
  } catch (error) {
    for (const connection of connections) connection.close();
    throw error;
  }
}

function connectedModel(planned: Plan, key: string, model: OpenModel, connection: Connection): ConnectedModel {
  const { session } = planned;
  const usual = { ...runModelFor(planned, model, connection.traits), connection };
  if (key !== CRITIC) return usual;
  // A critique is no answer, so neither terse examples nor a client's open-ended chat set its length.
  const lengthIf = (thinks: boolean): number => session.maxTokens ?? defaultMaxTokens(thinks, false);
  return { ...usual, maxTokens: lengthIf(willThink(connection.traits, session)), maxThinkingTokens: lengthIf(true) };
}

/** A run that goes on from a stored draft has what is left of the caps. */
function afterDraft(settings: RunSettings, { draft, strategy }: Plan): RunSettings {
  if (!draft) return settings;
  return {
    ...settings,
    ...capsLeft(settings, draft),
    // Or its first reply would draw the same random numbers as the draft did.
    seed: deriveSeed(settings.seed, 2 ** 30 + partsOf(strategy).length),
  };
}

function stopReasonOf(
  { outcome, limited, costLimited, timedOut }: Finished,
  settings: RunSettings,
  isVoid: boolean,
): StopReason {
  // Agreement among the few samples that a cap let through is not the rule's confidence.
  const claimed = (limited || isVoid) && outcome.stopReason === "confident" ? undefined : outcome.stopReason;
  const reason = timedOut ? "time-limit" : (claimed ?? (limited ? "token-limit" : "done"));
  // To a strategy the two caps look alike.
  const byCost = costLimited || (settings.maxCost !== undefined && settings.maxTotalTokens === undefined);
  return reason === "token-limit" && byCost ? "cost-limit" : reason;
}

/** With a schema, the answer is still JSON text. */
export function execute(planned: Plan): Promise<Result> {
  return planned.strategy.stages ? executeCascade(planned, executeRun) : executeRun(planned);
}

async function executeRun(planned: Plan): Promise<Result> {
  const { strategy, session, schema, rules } = planned;
  const { generator, signal, onEvent, upstreamHeaders, muted, forClient } = session;
  signal?.throwIfAborted();
  // One signal may serve many calls at once, which Node would report as a leak.
  if (signal) setMaxListeners(0, signal);
  const others = [...otherModelsFor(strategy, session)];
  const verifier = usesVerifier(strategy) ? await session.verifier?.(session) : undefined;
  const tools = await toolsFor(planned);
  const models = [generator, ...others.map(([, model]) => model)];
  const connections = await connectAll(models, { signal, onEvent, upstreamHeaders });
  const connection = connections[0] as Connection;
  const { traits } = connection;
  const started = performance.now();
  const settings: RunSettings = {
    ...session,
    ...runModelFor(planned, generator, traits),
    prices: generator.prices ?? session.prices,
    others: new Map(
      others.map(([key, model], index) => [
        key,
        connectedModel(planned, key, model, connections[index + 1] as Connection),
      ]),
    ),
    seed: session.seed ?? randomInt(2 ** 31),
    verifier,
    tools,
  };
  let fitting: Fitting | undefined;

  const finished = await performRun(connection, afterDraft(settings, planned), (run) => {
    checkAbilities(abilitiesFor(strategy), traits);
    const names = [traits.name, generator.name].filter(Boolean);
    fitting = fitOf(partsOf(strategy)[0].policy, names, taskNameOf(planned.format, settings.task.prompt));
    onEvent?.({ type: "start", strategy: strategy.spec, seed: settings.seed });
    return strategy.run(run, planned.draft?.outcome, { isRemote: traits.billsEachRequest === true, fit: fitting.fit });
  });

  const { text, thinking, toolCalls, fields, trace, tally = [], candidates = [] } = finished.outcome;
  // A chance of being right assumes that the samples were drawn independently.
  const isFromSamples = (finished.outcome.confidenceKind ?? "share") !== "share" && !finished.outcome.distribution;
  const isVoid = isFromSamples && samplesAlike(strategy, settings);
  const outcome = { ...finished.outcome, stopReason: stopReasonOf(finished, settings, isVoid) };
  const confidence = isVoid ? null : (outcome.confidence ?? null);
  const answer = schema && !fitsAsText(schema, outcome.answer) ? null : outcome.answer;
  const met = capMet(outcome.stopReason, settings);
  const warnings = [
    ...coded("model", traits.warnings),
    ...finished.warnings,
    ...coded("strategy", outcome.warnings),
    ...coded("unseen-context", verifierContextWarnings(planned.messages, settings)),
    ...coded("unused-option", unusedOptionWarnings(strategy, session)),
    ...coded("settings", [confidence !== null && fitting?.warning]),
    ...coded("strategy", [answer !== outcome.answer && `The answer of ${strategy.spec} does not fit the schema.`]),
    ...coded(
      "samples",
      sampleWarnings(outcome, { ...settings, maxTokens: sampleLimitFor(settings, traits) }, strategy, !forClient),
    ),
    ...coded("cap", [met && capWarning(met)]),
    ...coded("settings", settingsWarnings(outcome, settings, strategy, traits)),
  ];
  const verifierWeight = verifierWeightOf(candidates);
  return {
    answer,
    text: (schema || rules?.json) && answer !== null && !toolCalls ? answer : text,
    model: outcome.model ?? (generator.name || traits.name),
    ...(thinking ? { thinking } : {}),
    ...(toolCalls ? { toolCalls } : {}),
    confidence,
    confidenceKind: (confidence !== null && outcome.confidenceKind) || "share",
    ...(verifierWeight < 1 ? { verifierWeight } : {}),
    tally,
    ...(fields ? { fields } : {}),
    ...pick(outcome, ["overruled", "distribution"]),
    candidates,
    ...(trace ? { trace } : {}),
    usage: finished.usage,
    ...(finished.requestIds.length > 0 ? { requestIds: finished.requestIds } : {}),
    stopReason: outcome.stopReason,
    warnings: warnings.filter(({ code }) => !muted?.includes(code)).map((each) => forClient?.(each) ?? each.message),
    strategy: strategy.spec,
    seed: settings.seed,
    seconds: (performance.now() - started) / 1000,
  };
}
