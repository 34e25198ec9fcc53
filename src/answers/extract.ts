import type { AnswerFormat } from "./answer-type.js";
import { cleanNumber } from "./clean.js";
import { extractChoice } from "./extractors/choice.js";
import { extractCode } from "./extractors/code.js";
import { extractJson } from "./extractors/json.js";
import { allWords, ownTurn, ownWords } from "./extractors/reply.js";
import { shortAnswer } from "./extractors/short.js";
import { unaskedAnswer } from "./extractors/unasked.js";
import { asciiDigits } from "./reading/spelling.js";

/**
 * The answer that a reply states, whole, or null when it states none. Someone who names the type `number` gets it
 * without the unit that their `question` asks for.
 */
export function extractAnswer(reply: string, format: AnswerFormat, question?: string): string | null {
  const { type, guessed } = format;
  const otherAnswer = (): string | null => (guessed ? statedAnswer(reply, { type: "free" }) : null);
  switch (type) {
    case "number": {
      const answer = shortAnswer(asciiDigits(ownWords(reply)), type, guessed, question);
      return answer && cleanNumber(answer, guessed ? undefined : question);
    }
    case "math":
      return shortAnswer(asciiDigits(ownWords(reply)), type, guessed, question);
    case "text":
      return shortAnswer(ownWords(reply), type);
    case "choice":
      return extractChoice(ownWords(reply), format) ?? otherAnswer();
    case "code":
      return extractCode(ownTurn(reply)) ?? otherAnswer();
    case "json":
      return extractJson(reply) ?? otherAnswer();
    case "free":
      return otherAnswer() ?? (reply.trim() || null);
  }
}

/** The short answer that a reply states when nothing asked it for one, or null for prose. `guess` is from the question. */
export function statedAnswer(reply: string, guess: AnswerFormat, question?: string): string | null {
  const isSum = guess.type === "number" || guess.type === "math";
  // Prose may hold questions of its own, so only a sum's reply is taken to have run on.
  const answer = unaskedAnswer(isSum ? asciiDigits(ownWords(reply)) : allWords(reply), guess, question);
  return answer && guess.type === "number" ? cleanNumber(answer) : answer;
}
