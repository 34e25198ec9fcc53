/** A request that is passed through must not have its prompt cut silently by the upstream. */

import type { Profile } from "../../models/remote/profile.js";
import type { RemoteModel } from "../../models/remote/remote-model.js";
import { RemotePrompt } from "../../models/remote/remote-prompt.js";
import { cutsOnOpenAiRoute, tryUncut } from "../../models/remote/uncut-prompt.js";
import { InputError } from "../../support/errors.js";
import type { Protocol, ProtocolCall } from "../protocols/protocol.js";

/** A prompt of fewer bytes fits any context that is of use, so its request need not wait to learn the server's kind. */
const SHORT_BYTES = 512;

/** Undefined for a request that we cannot read. The upstream may yet. */
function promptOf(protocol: Protocol, { request }: ProtocolCall, profile: Profile): RemotePrompt | undefined {
  try {
    const { messages, reply } = protocol.translate(request, { isRemote: true, isNative: false });
    return new RemotePrompt(profile, { messages, tools: reply.tools });
  } catch {
    return undefined;
  }
}

/** `bytes` is the size of the whole request. */
export async function refuseIfCut(
  protocol: Protocol,
  call: ProtocolCall,
  upstream: RemoteModel,
  bytes: number,
): Promise<void> {
  const { exchange, metrics } = call;
  if (bytes < SHORT_BYTES) return;
  const profile = await upstream.profile.get(exchange.signal).catch((error: unknown) => {
    // An Ollama that is too old cannot be guarded. The request itself will meet any other failure.
    if (error instanceof InputError && error.code === "unsupported") throw error;
    return undefined;
  });
  const prompt = profile && cutsOnOpenAiRoute(profile) && promptOf(protocol, call, profile);
  if (!prompt) return;
  const spent = await tryUncut(upstream, profile, prompt, exchange.signal);
  if (spent) metrics.spent(exchange, spent);
}
