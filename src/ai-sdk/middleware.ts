/** Runs a strategy over any language model of the AI SDK's. */

import type { LanguageModelV3, LanguageModelV3Middleware, SharedV3Warning } from "@ai-sdk/provider";
import { SERVER_DEFAULTS } from "../models/remote/options.js";
import { checkOptions } from "../options/row.js";
import type { Result } from "../runtime/result.js";
import { endingOf } from "../session/chat-ending.js";
import { execute } from "../session/execute.js";
import { isLive, streamedPlan } from "../session/live.js";
import type { Plan } from "../session/plan.js";
import { planChat } from "../session/plan-chat.js";
import { openSession, type Session } from "../session/session.js";
import { Queue } from "../support/queue.js";
import { callReplySettings, type SdkCall } from "./call.js";
import { toMessages } from "./messages.js";
import { MIDDLEWARE_ROWS, type MiddlewareOptions, sessionForCall } from "./options.js";
import { replyOf, type SdkReply } from "./reply.js";
import { type Send, streamOf } from "./stream.js";
import { WrappedModel } from "./wrapped-model.js";
import { textIn, toolCallsOf } from "./wrapped-sequence.js";

/** A cap reserves each sample's worst case, so under one a sample needs a limit. This one every provider takes. */
const MAX_TOKENS_UNDER_A_CAP = 4096;

/** What changes for a call that becomes several. */
function cautionsOf({ tools = [], includeRawChunks }: SdkCall): SharedV3Warning[] {
  const repeats = "A tool that the provider itself runs may run once for each sample.";
  return [
    ...(tools.some(({ type }) => type === "provider") ? [{ type: "other" as const, message: repeats }] : []),
    ...(includeRawChunks ? [{ type: "unsupported" as const, feature: "includeRawChunks" }] : []),
  ];
}

/** Even with an answer type, a length that the caller leaves unset stays the provider's. */
function sampleLimitOf({ maxTokens, maxTotalTokens, maxCost }: Session): number {
  return maxTokens ?? ((maxTotalTokens ?? maxCost) === undefined ? Number.POSITIVE_INFINITY : MAX_TOKENS_UNDER_A_CAP);
}

function ownReplyOf(result: Result, planned: Plan, replies: readonly SdkReply[]): SdkReply | undefined {
  const calls = JSON.stringify(endingOf(result, planned).toolCalls ?? []);
  return replies.find(
    ({ content }) => textIn(content).trim() === result.text.trim() && JSON.stringify(toolCallsOf(content)) === calls,
  );
}

/** The winner as its provider gave it, with its sources, signatures and ids, and the bill of all the samples. */
function restored(ours: SdkReply, own: SdkReply | undefined): SdkReply {
  if (!own) return ours;
  const isSameText = textIn(own.content).trim() === textIn(ours.content).trim();
  const reworded = [
    ...own.content.filter(({ type }) => type !== "text"),
    ...ours.content.filter(({ type }) => type === "text"),
  ];
  return {
    ...own,
    content: isSameText ? own.content : reworded,
    usage: ours.usage,
    warnings: ours.warnings,
    providerMetadata: { ...own.providerMetadata, ...ours.providerMetadata },
  };
}

export function middlewareFor(settings: MiddlewareOptions): LanguageModelV3Middleware {
  checkOptions(MIDDLEWARE_ROWS, settings);
  const { maxRequests = SERVER_DEFAULTS.maxRequests, streamSamples, ...usual } = settings;
  const opened = openSession({ ...usual, model: "" });
  const queue = new Queue(maxRequests);

  async function answer(model: LanguageModelV3, call: SdkCall, send?: Send): Promise<SdkReply> {
    const session = sessionForCall(opened, call, MIDDLEWARE_ROWS);
    const asked = planChat(toMessages(call.prompt), callReplySettings(call), session);
    const planned = send ? streamedPlan(asked) : asked;
    const seeded = session.seed !== undefined;
    const onPart = isLive(planned) ? send : undefined;
    const streams = streamSamples ?? send !== undefined;
    const wrapped = new WrappedModel(model, { call, streams, seeded, queue, onPart });
    const generator = { name: model.modelId, identity: model.modelId, model: wrapped };
    const result = await execute({
      ...planned,
      isRelayed: onPart !== undefined,
      session: { ...session, generator, maxTokens: sampleLimitOf(session) },
    });

    const ours = replyOf(result, planned, [...wrapped.warnings, ...(result.usage.calls > 1 ? cautionsOf(call) : [])]);
    // A seed that no sample was given would repeat nothing.
    if (!seeded) delete ours.providerMetadata?.thinkfold?.seed;
    const own = ownReplyOf(result, planned, wrapped.replies);
    return restored(ours, own);
  }

  return {
    specificationVersion: "v3",
    wrapGenerate: ({ model, params }) => answer(model, params),
    wrapStream: ({ model, params }) => streamOf(params, (call, send) => answer(model, call, send)),
  };
}
