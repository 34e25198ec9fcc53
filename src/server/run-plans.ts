/** Answers a request by running its plans: a strategy, or one plain sample of an embedded model. */

import type { ProgressEvent } from "../runtime/events.js";
import { refusalOf } from "../runtime/extend-options.js";
import type { Result } from "../runtime/result.js";
import type { Written } from "../runtime/text/live-text.js";
import { type ChatEnding, endingOf } from "../session/chat-ending.js";
import { execute } from "../session/execute.js";
import { executeLive, isLiveText } from "../session/live.js";
import type { Plan } from "../session/plan.js";
import { noVerifierUse } from "../session/warnings.js";
import { abilitiesFor, usesVerifier } from "../strategies/spec.js";
import { badOption } from "../support/errors.js";
import { verifierTraitsOf } from "../verifiers/traits.js";
import type { AdmissionQueue } from "./admission-queue.js";
import { NO_STRATEGY } from "./defaults.js";
import type { HttpExchange } from "./http/exchange.js";
import type { ServeRequest } from "./plan-request.js";
import type { OpenSettings } from "./settings.js";
import type { ChatTarget } from "./target.js";
import type { Metrics } from "./telemetry/metrics.js";

/** A request that has been routed, and what it takes to answer it. */
export interface RoutedCall {
  exchange: HttpExchange;
  target: ChatTarget;
  queue: AdmissionQueue;
  metrics: Metrics;
  settings: OpenSettings;
}

/** Where a protocol is told of a streamed reply as it is written. */
export interface ReplyStream {
  text(choice: number, more: Written): void;
  progress?(event: ProgressEvent): void;
  /** Sends all that `text` was not given, and ends the stream. */
  end(choices: readonly CompletionChoice[]): void;
}

export interface CompletionChoice extends ChatEnding {
  result: Result;
  /** Its thinking and text have gone to the stream. */
  isStreamed: boolean;
}

/** It quotes the failure of an upstream, with that server's address and with advice for the operator. */
const QUOTED_FAILURE = /(:| \().*\bhttps?:\/\/.*/;

function forClient(warning: string, { record }: HttpExchange): string {
  if (!QUOTED_FAILURE.test(warning)) return warning;
  record.withheld.push(warning);
  return warning.replace(QUOTED_FAILURE, ". The server's log has the cause.");
}

/** The run would refuse it too, but could not say which field is at fault. */
async function checkModelCan({ target: { strategy, served }, exchange }: RoutedCall): Promise<void> {
  const needs = strategy ? abilitiesFor(strategy) : [];
  const refusal = needs.length > 0 && refusalOf(needs, await verifierTraitsOf(served.model, exchange.signal));
  if (refusal) throw badOption("strategy", refusal, "unsupported");
}

export async function runPlans(
  call: RoutedCall,
  request: ServeRequest,
  plans: readonly Plan[],
  stream: ReplyStream | undefined,
): Promise<CompletionChoice[]> {
  const { exchange, metrics, target, queue } = call;
  const { signal, record } = exchange;
  const runChoice = async (plan: Plan, index: number): Promise<CompletionChoice> => {
    const live = isLiveText(plan) ? stream : undefined;
    let generatedTokens = 0;
    const onEvent = (event: ProgressEvent): void => {
      if (request.events) stream?.progress?.(event);
      if (event.type === "token") generatedTokens = event.generatedTokens;
    };
    const watched = { ...plan, session: { ...plan.session, signal, onEvent, upstreamHeaders: record.traceHeaders } };
    try {
      const result = await (live ? executeLive(watched, (more) => live.text(index, more)) : execute(watched));
      metrics.spent(exchange, result.usage);
      metrics.decided(exchange, result);
      result.warnings = result.warnings.map((warning) => forClient(warning, exchange));
      if (request.verifier !== undefined && !usesVerifier(plan.strategy))
        result.warnings.push(noVerifierUse(plan.strategy));
      if (!target.strategy) result.strategy = NO_STRATEGY;
      const choice = { result, isStreamed: live !== undefined, ...endingOf(result, plan) };
      record.answered(choice);
      return choice;
    } catch (error) {
      metrics.spent(exchange, { generatedTokens });
      throw error;
    }
  };
  return queue.run(async () => {
    await checkModelCan(call);
    return Promise.all(plans.map(runChoice));
  }, signal);
}
