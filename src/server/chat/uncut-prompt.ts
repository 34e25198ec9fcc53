/** A request that is passed through must not have its prompt cut silently by the upstream. */

import type { Profile } from "../../models/remote/profile.js";
import type { RemoteModel } from "../../models/remote/remote-model.js";
import { RemotePrompt } from "../../models/remote/remote-prompt.js";
import { cutsOnOpenAiRoute, tryUncut } from "../../models/remote/uncut-prompt.js";
import type { Prompt } from "../../runtime/prompt.js";
import { InputError } from "../../support/errors.js";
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

export async function refuseIfCut({ request, exchange, metrics }: ChatCall, upstream: RemoteModel): Promise<void> {
  if (Buffer.byteLength(JSON.stringify([request.messages, request.tools])) < SHORT_BYTES) return;
  const profile = await upstream.profile.get(exchange.signal).catch((error: unknown) => {
    // An Ollama that is too old cannot be guarded. The request itself will meet any other failure.
    if (error instanceof InputError && error.code === "unsupported") throw error;
    return undefined;
  });
  const prompt = profile && cutsOnOpenAiRoute(profile) && promptOf(request, profile);
  if (!prompt) return;
  const spent = await tryUncut(upstream, profile, prompt, exchange.signal);
  if (spent) metrics.spent(exchange.labels, spent);
}
