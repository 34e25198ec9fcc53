/** One call to a wrapped model, from its start to its reply, its failure or its cancellation. */
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { UpstreamError } from "../support/errors.js";
import type { SdkCall } from "./call.js";
import { ContentBuilder } from "./parts.js";
import type { SdkReply } from "./reply.js";
import type { Send } from "./stream.js";

/** A provider may put its server's error in a stream as the plain object that it was. */
function asError(error: unknown): Error {
  if (error instanceof Error) return error;
  const message = typeof error === "object" && error !== null && "message" in error ? error.message : error;
  return new UpstreamError(502, `The model's stream failed: ${typeof message === "string" ? message : "no reason"}`);
}

/** Reads a stream into the reply that `doGenerate` would have given. */
export async function streamedReply(model: LanguageModelV3, call: SdkCall, onPart: Send): Promise<SdkReply> {
  const { abortSignal } = call;
  const { stream, request, response: head } = await model.doStream(call);
  const reader = stream.getReader();
  // Not every provider ends its stream when the signal says so.
  const cancel = (): void => void reader.cancel().catch(() => {});
  abortSignal?.addEventListener("abort", cancel);
  const builder = new ContentBuilder();
  let warnings: SdkReply["warnings"] = [];
  let response: SdkReply["response"] = head;
  try {
    while (!abortSignal?.aborted) {
      const { value: part } = await reader.read();
      if (part === undefined) break;
      if (part.type === "error") throw asError(part.error);
      if (part.type === "finish") {
        const { usage, finishReason, providerMetadata } = part;
        return { content: builder.content, usage, finishReason, providerMetadata, warnings, request, response };
      }
      if (part.type === "stream-start") warnings = part.warnings;
      if (part.type === "response-metadata") {
        response = { ...response, id: part.id, modelId: part.modelId, timestamp: part.timestamp };
      }
      builder.add(part);
      onPart(part);
    }
    throw cutShort();
  } finally {
    abortSignal?.removeEventListener("abort", cancel);
    cancel();
  }
}

const cutShort = (): Error => new UpstreamError(502, "The model's stream ended before its reply did.");

/** Providers finish a stream that was cut with a reason that the server never gave. */
export function checkFinished({ finishReason: { unified, raw } }: SdkReply, streamed: boolean): void {
  if (unified === "error") throw new UpstreamError(502, "The model's reply ended in an error.");
  if (streamed && unified === "other" && raw === undefined) throw cutShort();
}
