/** Answers a request by running its plans: a strategy, or one plain sample of an embedded model. */

import type { ProgressEvent } from "../../core/events.js";
import { refusalOf } from "../../core/extend-options.js";
import type { Result } from "../../core/result.js";
import { THINK_TAGS } from "../../core/thinking.js";
import type { Plan } from "../../solve/plan.js";
import { carryOut } from "../../solve/solve.js";
import { abilitiesFor, budgetOf } from "../../strategies/spec.js";
import { isKept } from "../../strategies/vote.js";
import { traitsOf } from "../../verifiers/traits.js";
import { badField } from "../api-error.js";
import { NO_STRATEGY } from "../defaults.js";
import type { ChatCall } from "./call.js";
import { ChunkStream } from "./chunk-stream.js";
import { type Choice, completion, envelopeFor, type FinishReason } from "./completion.js";
import { LiveText } from "./live-text.js";
import { planRequest } from "./plan-request.js";

function finishOf({ toolCalls, candidates, text, answer, stopReason }: Result, plan: Plan): FinishReason {
  if (toolCalls) return "tool_calls";
  // A budget cuts by design, and JSON that has won a vote is whole.
  if (answer !== null && (budgetOf(plan.strategy) !== undefined || plan.rules?.json)) return "stop";
  const shown = candidates.filter((candidate) => isKept(candidate) && candidate.text === text);
  if (shown.length === 0) return answer === null && stopReason.endsWith("-limit") ? "length" : "stop";
  return shown.some(({ status }) => status === "finished") ? "stop" : "length";
}

/** Only a plain sample is sent as it is written. Any other reply is not known until its run ends. */
async function liveTextOf({ target, exchange }: ChatCall, plan: Plan): Promise<LiveText | undefined> {
  const { messages, reply = {}, options, format } = plan;
  if (target.strategy || reply.tools || reply.responseFormat || format.type !== "free") return undefined;
  const connection = await target.served.model.connect({ signal: exchange.signal });
  try {
    const { thinking } = connection.traits;
    const start = thinking ? connection.open({ messages, thinking: options.thinking }).thought : "none";
    return new LiveText(reply.stop ?? [], thinking ?? THINK_TAGS, start, thinking !== undefined);
  } finally {
    connection.close();
  }
}

/** The run would refuse it too, but could not say which field is at fault. */
async function checkModelCan({ target: { strategy, served, param }, exchange }: ChatCall): Promise<void> {
  const needs = strategy ? abilitiesFor(strategy) : [];
  const refusal = needs.length > 0 && refusalOf(needs, await traitsOf(served.model, exchange.signal));
  if (refusal) throw badField(param, refusal, "unsupported");
}

async function runChoice(call: ChatCall, plan: Plan, index: number, stream: ChunkStream | undefined): Promise<Choice> {
  const { exchange, request, metrics, target } = call;
  const live = stream && (await liveTextOf(call, plan));
  let generatedTokens = 0;
  let extensions = 0;
  const onEvent = (event: ProgressEvent): void => {
    if (request.thinkfold.events) stream?.progress(event);
    if (event.type === "extend") extensions++;
    if (event.type !== "token") return;
    generatedTokens = event.generatedTokens;
    // Before a second extend a cut thought is closed, by text that no event shows.
    if (live && extensions === 1) stream?.text(index, live.push(event.text));
  };
  try {
    const result = await carryOut({ ...plan, options: { ...plan.options, signal: exchange.signal, onEvent } });
    metrics.spent(exchange.labels, result.usage);
    if (!target.strategy) result.strategy = NO_STRATEGY;
    const whole = { thinking: result.thinking ?? "", reply: result.text };
    stream?.text(index, live ? live.rest(whole) : whole);
    return { result, finish: finishOf(result, plan) };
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
  const choices = await gate.through(exchange.signal, async () => {
    await checkModelCan(call);
    return Promise.all(plans.map((plan, index) => runChoice(call, plan, index, stream)));
  });
  choices[0]?.result.warnings.push(...warnings);
  if (stream) stream.end(choices);
  else exchange.json(200, completion(envelope, choices, request.thinkfold.candidates));
}
