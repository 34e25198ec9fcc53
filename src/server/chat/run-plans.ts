/** Answers a request by running its plans: a strategy, or one plain sample of an embedded model. */

import type { ProgressEvent } from "../../runtime/events.js";
import { refusalOf } from "../../runtime/extend-options.js";
import { endingOf } from "../../session/chat-ending.js";
import { executeLive, isLiveText } from "../../session/live.js";
import type { Plan } from "../../session/plan.js";
import { execute } from "../../session/solve.js";
import { abilitiesFor } from "../../strategies/spec.js";
import { verifierTraitsOf } from "../../verifiers/traits.js";
import { badField } from "../api-error.js";
import { NO_STRATEGY } from "../defaults.js";
import type { ChatCall } from "./call.js";
import { ChunkStream } from "./chunk-stream.js";
import { type CompletionChoice, completion, envelopeFor } from "./completion.js";
import { planRequest } from "./plan-request.js";

/** The run would refuse it too, but could not say which field is at fault. */
async function checkModelCan({ target: { strategy, served, param }, exchange }: ChatCall): Promise<void> {
  const needs = strategy ? abilitiesFor(strategy) : [];
  const refusal = needs.length > 0 && refusalOf(needs, await verifierTraitsOf(served.model, exchange.signal));
  if (refusal) throw badField(param, refusal, "unsupported");
}

async function runChoice(
  call: ChatCall,
  plan: Plan,
  index: number,
  stream: ChunkStream | undefined,
): Promise<CompletionChoice> {
  const { exchange, request, metrics, target } = call;
  const live = isLiveText(plan) ? stream : undefined;
  let generatedTokens = 0;
  const onEvent = (event: ProgressEvent): void => {
    if (request.thinkfold.events) stream?.progress(event);
    if (event.type === "token") generatedTokens = event.generatedTokens;
  };
  const watched = { ...plan, options: { ...plan.options, signal: exchange.signal, onEvent } };
  try {
    const result = await (live ? executeLive(watched, (more) => live.text(index, more)) : execute(watched));
    metrics.spent(exchange.labels, result.usage);
    if (!target.strategy) result.strategy = NO_STRATEGY;
    if (!live) stream?.text(index, { thinking: result.thinking ?? "", reply: result.text });
    return { result, ...endingOf(result, plan) };
  } catch (error) {
    metrics.spent(exchange.labels, { generatedTokens });
    throw error;
  }
}

export async function runPlans(call: ChatCall): Promise<void> {
  const { exchange, request, target, settings, gate } = call;
  const { plans, warnings } = planRequest(request, target, settings);
  const envelope = envelopeFor(request.model || target.served.id);
  const stream = request.stream ? new ChunkStream(exchange, envelope, request, settings.keepAlive) : undefined;
  const choices = await gate.run(async () => {
    await checkModelCan(call);
    return Promise.all(plans.map((plan, index) => runChoice(call, plan, index, stream)));
  }, exchange.signal);
  choices[0]?.result.warnings.push(...warnings);
  if (stream) stream.end(choices);
  else exchange.json(200, completion(envelope, choices, request.thinkfold.candidates));
}
