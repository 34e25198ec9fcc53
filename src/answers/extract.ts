import { afterThinkTags } from "../core/thinking.js";
import type { AnswerFormat } from "./answer-type.js";
import { lastBox } from "./extractors/boxes.js";
import { extractChoice } from "./extractors/choice.js";
import { extractCode } from "./extractors/code.js";
import { extractJson } from "./extractors/json.js";
import { findMath } from "./extractors/math.js";
import { extractNumber } from "./extractors/number.js";
import { findStatements } from "./extractors/statements.js";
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
  const text = afterThinkTags(reply).trim();
  if (guess.type === "code" || text.includes("```")) return null;
  if (guess.type === "choice") return extractChoice(text, guess);
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  if (guess.type === "number" || guess.type === "math") return /\d/.test(lastLine) ? extractAnswer(text, guess) : null;
  if (lastBox(lastLine) || findStatements(lastLine).length > 0) return extractText(lastLine);
  return /^(?:[^\s!?]{1,30}|[^\s!?.]{1,30} [^\s!?.]{1,30})$/.test(text) ? text.replace(/\.$/, "") : null;
}
