import { setImmediate as nextTurn } from "node:timers/promises";
import { contentPartsOf } from "../../src/ai-sdk/parts.js";

export const PROMPT_TOKENS = 10;

const wordsOf = (text) => text.match(/\s*\S+(?:\s+$)?/g) ?? [];

/** A reply is text, or `{ content, tokens, finish, warnings }`, with `after` for a stream that goes wrong at its end. */
function replyOf(scripted, index) {
  const {
    text,
    content = [{ type: "text", text }],
    finish = "stop",
    warnings = [],
    ...rest
  } = typeof scripted === "string" ? { text: scripted } : scripted;
  const words = content.flatMap((part) => wordsOf(part.text ?? part.input ?? "")).length;
  const { tokens = words + 1, reasoning } = rest;
  const counted = {
    inputTokens: { total: PROMPT_TOKENS, cacheRead: 4, cacheWrite: 1 },
    outputTokens: { total: tokens, reasoning },
  };
  return {
    content,
    finishReason: { unified: finish, raw: finish },
    usage: tokens === null ? { inputTokens: {}, outputTokens: {} } : counted,
    warnings,
    providerMetadata: { fake: { index } },
    response: { id: `reply-${index}` },
  };
}

const untilAborted = (signal) =>
  new Promise((_, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason));
  });

async function* partsFor(scripted, index, signal) {
  const { content, warnings, response, ...ending } = replyOf(scripted, index);
  yield { type: "stream-start", warnings };
  yield { type: "response-metadata", ...response };
  for (const part of content.flatMap(contentPartsOf)) {
    for (const delta of "delta" in part ? wordsOf(part.delta) : [undefined]) {
      await nextTurn();
      yield delta === undefined ? part : { ...part, delta };
    }
  }
  if (scripted.after === "stall") await untilAborted(signal);
  if (scripted.after === "error") yield { type: "error", error: { message: "The worker crashed." } };
  if (!scripted.after) yield { type: "finish", ...ending };
}

/** A language model of the AI SDK's that gives call i the reply i, going round. An Error is thrown. */
export function sdkModel(script) {
  const calls = [];
  const begin = (call, streamed) => {
    const index = calls.push({ ...call, streamed }) - 1;
    const scripted = typeof script === "function" ? script(call, index) : script[index % script.length];
    if (scripted instanceof Error) throw scripted;
    return [scripted, index];
  };
  return {
    specificationVersion: "v3",
    provider: "fake",
    modelId: "wordy",
    supportedUrls: {},
    calls,
    async doGenerate(call) {
      const [scripted, index] = begin(call, false);
      await (scripted.after === "stall" ? untilAborted(call.abortSignal) : nextTurn());
      return replyOf(scripted, index);
    },
    doStream: async (call) => ({ stream: ReadableStream.from(partsFor(...begin(call, true), call.abortSignal)) }),
  };
}
