/** One of our models, with a strategy, as a language model of the AI SDK's. */

import type { LanguageModelV3, SharedV3Warning } from "@ai-sdk/provider";
import { checkOptions } from "../options/row.js";
import { REASONING_EFFORTS } from "../runtime/prompt.js";
import { execute } from "../session/execute.js";
import type { ModelHandle } from "../session/handles.js";
import { isLiveText, streamedPlan } from "../session/live.js";
import { SOLVE_ROWS } from "../session/options/table.js";
import { planChat } from "../session/plan-chat.js";
import { openSession, type Session } from "../session/session.js";
import { defined } from "../support/pick.js";
import { attachmentOf } from "./attachments.js";
import { callReplySettings, type SdkCall } from "./call.js";
import { sendLive } from "./live-reply.js";
import { toMessages } from "./messages.js";
import { PROVIDER_ROWS, type ProviderOptions, sessionForCall } from "./options.js";
import { replyOf, type SdkReply } from "./reply.js";
import { type Send, streamOf } from "./stream.js";

const PENALTIES = [
  ["presencePenalty", "presence_penalty"],
  ["frequencyPenalty", "frequency_penalty"],
] as const;

/** Version 7 of the SDK has a setting of its own for these two options. */
function reasoningOf({ reasoning }: SdkCall & { reasoning?: unknown }): Pick<Session, "thinking" | "reasoningEffort"> {
  if (reasoning === "none") return { thinking: false };
  const nearest = reasoning === "minimal" ? "low" : reasoning;
  return { reasoningEffort: REASONING_EFFORTS.find((effort) => effort === nearest) };
}

function warningsOf(call: SdkCall & { reasoning?: unknown }, isRemote: boolean): SharedV3Warning[] {
  const warnings: SharedV3Warning[] = [];
  const unsupported = (feature: string, details: string): number =>
    warnings.push({ type: "unsupported", feature, details });
  for (const [name] of PENALTIES) if (call[name] && !isRemote) unsupported(name, "It is sent only with a baseUrl.");
  if (call.reasoning === "minimal")
    warnings.push({ type: "compatibility", feature: "reasoning", details: "It is sent as low." });
  for (const { type, name } of call.tools ?? []) {
    if (type !== "function") unsupported(`the tool ${name}`, "It is another provider's. Use thinkfoldMiddleware.");
  }
  // The SDK adds a user agent to every call.
  const hasHeaders = Object.keys(call.headers ?? {}).some((name) => name.toLowerCase() !== "user-agent");
  if (hasHeaders) unsupported("headers", "For a key, use the option apiKey.");
  if (call.includeRawChunks) unsupported("includeRawChunks", "For every sample's tokens, use the option onEvent.");
  return warnings;
}

async function answer(usual: Session, call: SdkCall, send?: Send): Promise<SdkReply> {
  const session = sessionForCall({ ...usual, ...defined(reasoningOf(call)) }, call, PROVIDER_ROWS);
  const isRemote = session.baseUrl !== undefined;
  const penalties = PENALTIES.flatMap(([name, field]) => (call[name] && isRemote ? [[field, call[name]]] : []));
  const reply = {
    ...callReplySettings({ ...call, tools: call.tools?.filter(({ type }) => type === "function") }),
    ...(penalties.length > 0 ? { extraBody: Object.fromEntries(penalties) } : {}),
  };
  const asked = planChat(toMessages(call.prompt, attachmentOf), reply, session);
  const planned = send ? streamedPlan(asked) : asked;
  const warnings = warningsOf(call, isRemote);
  if (!send || !isLiveText(planned)) return replyOf(await execute(planned), planned, warnings);
  send({ type: "stream-start", warnings });
  const sent = replyOf(await sendLive(planned, send), planned, warnings);
  for (const part of sent.content) if (part.type === "source") send(part);
  return sent;
}

export function languageModelFor(model: string | ModelHandle | undefined, settings: ProviderOptions): LanguageModelV3 {
  checkOptions(SOLVE_ROWS, { model });
  const session = openSession({ ...settings, model });
  return {
    specificationVersion: "v3",
    provider: "thinkfold",
    modelId: session.generator.name || new URL(session.baseUrl as string).host,
    supportedUrls: {},
    doGenerate: (call) => answer(session, call),
    doStream: (outer) => streamOf(outer, (call, send) => answer(session, call, send)),
  };
}
