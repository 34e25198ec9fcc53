/**
 * Ollama's OpenAI route cuts a prompt that is too long, and says nothing. Its own route can be told to refuse one,
 * so a prompt that might be too long is first tried there for one token. The request itself then finds it cached.
 */
import type { Prompt } from "../../core/prompt.js";
import { checkUncut, isOverContext, promptTooLong } from "../../models/remote/context.js";
import { countOf, fieldsOf } from "../../models/remote/fields.js";
import { Failure } from "../../models/remote/http/failure.js";
import type { Profile } from "../../models/remote/profile.js";
import type { RemoteModel } from "../../models/remote/remote-model.js";
import { RemotePrompt } from "../../models/remote/remote-prompt.js";
import type { ChatCall } from "./call.js";
import { messagesOf, replySettingsOf } from "./conversation.js";
import type { ChatRequest } from "./fields.js";

/** A prompt of fewer bytes fits any context that is of use, so its request need not wait to learn the server's kind. */
const SHORT_BYTES = 512;

/** Undefined for a request that we cannot read. The upstream may yet. */
function promptOf(request: ChatRequest, profile: Profile): RemotePrompt | undefined {
  try {
    const prompt: Prompt = { messages: messagesOf(request, true), tools: replySettingsOf(request).tools };
    return new RemotePrompt(profile, prompt);
  } catch {
    return undefined;
  }
}

/** A dialect's own `num_ctx` does not reach the OpenAI route, so the context that was seen under it says nothing. */
function surelyFits({ mostTokens }: RemotePrompt, { contextTokens = 0, kind }: Profile): boolean {
  return fieldsOf(kind.dialect.body.options).num_ctx === undefined && mostTokens < contextTokens;
}

/** Any other failure is left for the request itself to meet, and to report in the upstream's own words. */
export async function refuseIfCut({ request, exchange, metrics }: ChatCall, upstream: RemoteModel): Promise<void> {
  if (Buffer.byteLength(JSON.stringify([request.messages, request.tools])) < SHORT_BYTES) return;
  const profile = await upstream.profile.get(exchange.signal).catch(() => undefined);
  const prompt = profile?.kind.dialect.protocol === "ollama" && promptOf(request, profile);
  if (!prompt) return;
  checkUncut(profile, prompt);
  if (surelyFits(prompt, profile)) return;
  const trial = { model: profile.model, stream: false, truncate: false, options: { num_predict: 1 } };
  try {
    const answer = fieldsOf(
      await upstream.postJson("/api/chat", { ...prompt.conversation, ...trial }, exchange.signal),
    );
    const [promptTokens, generatedTokens] = [countOf(answer.prompt_eval_count), countOf(answer.eval_count)];
    metrics.spent(exchange.labels, { promptTokens, generatedTokens });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const reason = error.refusal?.reason ?? error.message;
    if (isOverContext(error, reason)) throw promptTooLong(profile, reason);
  }
}
