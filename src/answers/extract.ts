import type { AnswerFormat } from "./answer-type.js";
import { extractChoice } from "./extractors/choice.js";
import { extractCode } from "./extractors/code.js";
import { extractJson } from "./extractors/json.js";
import { findMath } from "./extractors/math.js";
import { extractNumber } from "./extractors/number.js";
import { extractText } from "./extractors/text.js";

/** The answer that a reply states, or null when it states none. The reply has had its thinking removed. */
export function extractAnswer(reply: string, format: AnswerFormat): string | null {
  switch (format.type) {
    case "number":
      return extractNumber(reply);
    case "math":
      return findMath(reply, "math");
    case "choice":
      return extractChoice(reply, format);
    case "text":
      return extractText(reply);
    case "code":
      return extractCode(reply);
    case "json":
      return extractJson(reply);
    case "free":
      return reply.trim() || null;
  }
}

/** The short answer that a reply states when nothing asked it for one, or null for prose. `guess` is from the question. */
export function statedAnswer(reply: string, guess: AnswerFormat): string | null {
  if (guess.type === "free" || guess.type === "code") return reply.trim().length > 40 ? null : reply.trim() || null;
  return extractAnswer(reply, guess);
}
