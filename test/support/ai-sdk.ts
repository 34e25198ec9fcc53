import { generateText, streamText, tool } from "ai";
import { z } from "zod";

globalThis.AI_SDK_LOG_WARNINGS = false;

const FIELDS = [
  ...["text", "reasoningText", "content", "toolCalls", "finishReason", "steps", "sources"],
  ...["usage", "totalUsage", "providerMetadata", "warnings", "response"],
];

/** Gives what `generateText` would, and the text's pieces. */
export async function streamed(settings) {
  const result = streamText({ ...settings, onError() {} });
  const pieces = [];
  for await (const part of result.fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "abort") throw settings.abortSignal.reason;
    if (part.type === "text-delta") pieces.push(part.text);
  }
  const fields = settings.output ? [...FIELDS, "output"] : FIELDS;
  return { pieces, ...Object.fromEntries(await Promise.all(fields.map(async (name) => [name, await result[name]]))) };
}

export const BOTH_WAYS = [
  ["generateText", generateText],
  ["streamText", streamed],
];

/** A tool that notes its calls. */
export function adder() {
  const seen = [];
  const execute = async ({ a, b }) => {
    seen.push([a, b]);
    return { sum: a + b };
  };
  const inputSchema = z.object({ a: z.number(), b: z.number() });
  return { seen, tools: { add: tool({ description: "Adds two numbers.", inputSchema, execute }) } };
}
