/** A reply as a stream. A strategy knows its winner only at its end, so only a lone sample is sent as it is written. */
import type { LanguageModelV3StreamPart, LanguageModelV3StreamResult } from "@ai-sdk/provider";
import type { SdkCall } from "./call.js";
import { contentPartsOf } from "./parts.js";
import type { SdkReply } from "./reply.js";

type Part = LanguageModelV3StreamPart;

/** Whoever sends any of the reply's content must send it all. */
export type Send = (part: Part) => void;

function wholeReply({ warnings, content, response }: SdkReply): Part[] {
  return [
    { type: "stream-start", warnings },
    { type: "response-metadata", id: response?.id, modelId: response?.modelId, timestamp: response?.timestamp },
    ...content.flatMap(contentPartsOf),
  ];
}

/** Resolves with the first content. Until then a failure rejects, which is what lets the SDK try again. */
export function streamOf(
  call: SdkCall,
  answer: (call: SdkCall, send: Send) => Promise<SdkReply>,
): Promise<LanguageModelV3StreamResult> {
  const outer = call.abortSignal;
  const inner = new AbortController();
  const abort = (): void => inner.abort(outer?.reason);
  if (outer?.aborted) abort();
  outer?.addEventListener("abort", abort);
  let controller: ReadableStreamDefaultController<Part> | undefined;
  const stream = new ReadableStream<Part>({
    start(given) {
      controller = given;
    },
    cancel(reason) {
      controller = undefined;
      inner.abort(reason);
    },
  });

  return new Promise((resolve, reject) => {
    const opening: Part[] = [];
    let begun = false;
    const send: Send = (part) => {
      opening.push(part);
      if (!begun && /^(?:stream-start|response-metadata|raw)$/.test(part.type)) return;
      for (const held of opening.splice(0)) controller?.enqueue(held);
      begun = true;
      resolve({ stream });
    };
    const finish = (reply: SdkReply): void => {
      const { usage, finishReason, providerMetadata, request, response } = reply;
      const parts: Part[] = [
        ...(begun ? [] : wholeReply(reply)),
        { type: "finish", usage, finishReason, providerMetadata },
      ];
      for (const part of parts) controller?.enqueue(part);
      controller?.close();
      resolve({ stream, request, response: { headers: response?.headers } });
    };
    const fail = (error: unknown): void => {
      if (!begun) reject(error);
      else if (inner.signal.aborted) controller?.error(error);
      else {
        controller?.enqueue({ type: "error", error });
        controller?.close();
      }
    };
    void answer({ ...call, abortSignal: inner.signal }, send)
      .then(finish, fail)
      .finally(() => outer?.removeEventListener("abort", abort));
  });
}
