import type { AnswerFormat } from "./answer-type.js";

/** The answer that a reply states, or null when it states none. The reply has had its thinking removed. */
export function extractAnswer(reply: string, format: AnswerFormat): string | null {
  if (format.type === "free") return reply.trim() || null;
  const stated = reply.split(/answer is:?/i).at(-1) ?? "";
  if (format.type === "number")
    return (
      stated
        .replaceAll(",", "")
        .match(/-?\d+(?:\.\d+)?/g)
        ?.at(-1) ?? null
    );
  return stated.trim().replace(/\.$/, "") || null;
}
