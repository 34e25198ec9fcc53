/** Answers a request by running its plans: a strategy, or one plain sample of an embedded model. */

import type { ProgressEvent } from "../runtime/events.js";
import { refusalOf } from "../runtime/extend-options.js";
import type { Result } from "../runtime/result.js";
import type { Written } from "../runtime/text/live-text.js";
import type { Warning } from "../runtime/warnings.js";
import { type ChatEnding, endingOf } from "../session/chat-ending.js";
import { execute } from "../session/execute.js";
import { executeLive, isLiveText } from "../session/live.js";
import type { Plan } from "../session/plan.js";
import { noVerifierUse } from "../session/warnings.js";
import { abilitiesFor, usesVerifier } from "../strategies/spec.js";
import { InputError, UpstreamError } from "../support/errors.js";
import { verifierTraitsOf } from "../verifiers/traits.js";
import type { AdmissionQueue } from "./admission-queue.js";
import { mayQuotePrompt } from "./api-error.js";
import { NO_STRATEGY } from "./defaults.js";
import type { HttpExchange } from "./http/exchange.js";
import type { ServeRequest } from "./plan-request.js";
import type { OpenSettings } from "./settings.js";
import { solveCode } from "./solve-code.js";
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
  /** With `as_solve`: the program that repeats it. */
  code?: string | undefined;
}

/** A tool's failure, with its server's address. */
const QUOTED_FAILURE = /(:| \().*\bhttps?:\/\/.*/;

/** An upstream's address and the advice to its operator go to the log. What may quote a prompt or a reply does not. */
function toldToClient({ code, message, publicMessage, cause }: Warning, { record }: HttpExchange): string {
  if (publicMessage !== undefined) {
    if (!(cause instanceof UpstreamError && mayQuotePrompt(cause.status))) record.withheld.push(message);
    return publicMessage;
  }
  if (code === "samples" || !QUOTED_FAILURE.test(message)) return message;
  record.withheld.push(message);
  return message.replace(QUOTED_FAILURE, ". The server's log has the cause.");
}

/** The run would refuse it too, but could not say which field is at fault. */
async function checkModelCan({ target: { strategy, served }, exchange }: RoutedCall): Promise<void> {
  const needs = strategy ? abilitiesFor(strategy) : [];
  if (needs.length === 0) return;
  const traits = await verifierTraitsOf(served.model, exchange.signal);
  const refusal = refusalOf(needs, traits);
  if (!refusal) return;
  // Why the model lacks it, and how to serve one that does not, is for the operator.
  const publicMessage = refusalOf(needs, { ...traits, lacks: {} }) as string;
  throw new InputError("unsupported", refusal, { option: "strategy", publicMessage });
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
    const forClient = (warning: Warning): string => toldToClient(warning, exchange);
    const session = { ...plan.session, signal, onEvent, forClient, upstreamHeaders: record.traceHeaders };
    const watched = { ...plan, session };
    try {
      const result = await (live ? executeLive(watched, (more) => live.text(index, more)) : execute(watched));
      metrics.spent(exchange, result.usage);
      metrics.decided(exchange, result);
      if (request.verifier !== undefined && !usesVerifier(plan.strategy))
        result.warnings.push(noVerifierUse(plan.strategy));
      if (!target.strategy) result.strategy = NO_STRATEGY;
      const verifier = plan.session.verifier && (request.verifier ?? [...call.settings.verifiers.keys()][0]);
      const code = request.asSolve ? solveCode(plan, target, verifier, result) : undefined;
      const choice = { result, code, isStreamed: live !== undefined, ...endingOf(result, plan) };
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
