import { lastBox } from "./boxes.js";
import { findStatements, firstSentence, withoutReason } from "./statements.js";

/** A longer phrase is not taken for an answer. */
export const MOST_WORDS = 12;
const MAX_UNMARKED_LENGTH = 300;

/** A short answer, or null when a long reply states none. */
export function extractText(reply: string): string | null {
  const box = lastBox(reply);
  for (const statement of findStatements(reply)) {
    if (box && statement.start < box.end) break;
    const answer = shorten(statement.text);
    if (answer) return answer;
  }
  if (box) return plainText(box.content) || null;

  const closingWord = /\\text\{([^{}]{1,100})\}\.?(?:\$|\\\))\.?$/.exec(reply.trimEnd().slice(-MAX_UNMARKED_LENGTH));
  if (closingWord?.[1]) return plainText(closingWord[1]) || null;

  const opening = firstSentence(reply.trimStart().slice(0, MAX_UNMARKED_LENGTH));
  // A reply that stops at a colon was about to say something.
  if (reply.length <= MAX_UNMARKED_LENGTH && !opening.trimEnd().endsWith(":")) return shorten(opening);
  return verdictOf(plainText(opening)) ?? null;
}

/** Without Markdown, LaTeX wrappers, quotes or the final full stop. */
export function plainText(text: string): string {
  return text
    .replace(/\\(?:text(?:bf|it|rm)?|math(?:rm|bf)|mbox|boxed) ?\{([^{}]{0,300})\}/g, "$1")
    .replace(/\*\*|__|`|\\[()[\] ]/g, (mark) => (mark === "\\ " ? " " : ""))
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[.,;:]$/, "")
    .replace(/^\$([^$]*)\$$|^["“'*]([^"“”]*)["”'*]$/, "$1$2")
    .replace(/[.,]$/, "")
    .trim();
}

function shorten(sentence: string): string | null {
  const claim = plainText(withoutReason(sentence));
  const bold = sentence.split("**");
  const answer = verdictOf(claim) ?? (bold.length === 3 && bold[0] && bold[1] ? plainText(bold[1]) : coreOf(claim));
  return /[\p{L}\p{N}]/u.test(answer) && answer.split(" ").length <= MOST_WORDS ? answer : null;
}

function verdictOf(text: string): string | undefined {
  return /^(?:yes|no|true|false)(?=$|[,.;:!]| [-–—])/i.exec(text)?.[0];
}

/** The new part of a full sentence: "Paris" in "The capital is Paris" and in "Paris is the capital". */
function coreOf(sentence: string): string {
  const [, subject, predicate] =
    /^(.{1,200}?) (?:is|are|was|were) (.+)$/.exec(sentence.replace(/^It's /, "It is ")) ?? [];
  if (!subject || !predicate) return sentence;
  const agent = /^[a-z]+ (?:by|in|on|at) (.+)$/.exec(predicate)?.[1];
  const isNamedFirst = /^the [a-z]/.test(predicate) && !/^(?:the|it|this|that|they|he|she)\b/i.test(subject);
  return plainText(agent ?? (isNamedFirst ? subject : predicate));
}
