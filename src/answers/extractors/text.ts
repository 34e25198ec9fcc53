/** The answer in a sentence or two of words. */
import { readAnswer } from "../reading/read.js";
import { plainText } from "../reading/spelling.js";
import { sentencesOf, withoutReason, wordCount } from "./sentences.js";
import { listIn } from "./statements.js";

/** A longer phrase is an answer only where the reply says that it is. */
export const MAX_WORDS = 12;
const MAX_UNMARKED_LENGTH = 300;
const MAX_NAME_WORDS = 6;

export const CONCLUSION = /^(?:so|therefore|thus|hence|in conclusion)\b,? /i;
const CONDITION = /\b(?:but|only|if|unless|except|provided|as long as|until|when|(?:al)?though|however|sometimes)\b/i;
const NAME = /^(?:the )?\p{Lu}[^\s,]*(?:,? (?:\p{Lu}[^\s,]*|\d+|of|the|and|de|da|van|von))*$/u;

/** The answer of a reply with no statement and no box. A short reply that cannot safely be cut down is kept whole. */
export function unmarkedText(reply: string): string | null {
  const text = reply.trim();
  const closingWord = /\\text\{([^{}]{1,100})\}\.?(?:\$|\\\))\.?$/.exec(text.slice(-MAX_UNMARKED_LENGTH));
  if (closingWord?.[1]) return plainText(closingWord[1]) || null;
  const isShort = text.length <= MAX_UNMARKED_LENGTH;
  const list = isShort ? listIn(text) : undefined;
  if (list?.text && list.length === text.length) return plainText(list.text);

  const sentences = sentencesOf(text.slice(0, MAX_UNMARKED_LENGTH));
  const [opening = "", closing = ""] = [sentences[0], sentencesOf(text.slice(-MAX_UNMARKED_LENGTH)).at(-1)];
  const conclusion = CONCLUSION.test(closing) ? coreOf(closing.replace(CONCLUSION, "")) : undefined;
  const isQualified = /^(?:but|only|however|unless|except)\b/i.test(sentences[1] ?? "");
  const verdict = isQualified ? undefined : verdictOf(plainText(opening));
  if (isQualified && isShort) return plainText(text);
  if (conclusion ?? verdict) return conclusion ?? verdict ?? null;
  // A reply that stops at a colon was about to say something.
  if (!isShort || text.endsWith(":")) return null;
  if (sentences.length === 1) return claimOf(opening) || null;
  const isLabel = opening.endsWith(".") && wordCount(closing) > 2 && isNameOrValue(plainText(opening));
  return (isLabel ? plainText(opening) : coreOf(opening)) ?? plainText(text);
}

/** What one sentence claims: its verdict, the name or value that it leads up to, or all of it. */
export function claimOf(sentence: string): string {
  const claim = plainText(withoutReason(sentence));
  return verdictOf(claim) ?? coreOf(sentence) ?? claim;
}

/** A reason may follow a verdict, but a condition is part of it. */
function verdictOf(text: string): string | undefined {
  if (CONDITION.test(text)) return undefined;
  return /^(?:yes|no|true|false)(?=$|[,;:!](?! ?(?:\d|(?:yes|no|true|false|and)\b))|\.(?! ?\d)| [-–—])/i.exec(
    text,
  )?.[0];
}

export function isNameOrValue(text: string): boolean {
  return wordCount(text) <= MAX_NAME_WORDS && (NAME.test(text) || readAnswer(text, "text").kind !== "verbatim");
}

/** "Paris" in "The capital is Paris" and in "Paris is the capital". "Bob is taller" has none: both halves matter. */
export function coreOf(sentence: string): string | undefined {
  const stated = withoutReason(sentence);
  const [lead = "", bold, ...rest] = stated.split("**");
  if (/\b(?:not|never|no)\b|n['’]t\b/.test(stated)) return undefined;
  if (bold && rest.length === 1 && !bold.endsWith(":") && !/\d/.test(rest[0] ?? "") && lead) return plainText(bold);
  const claim = plainText(stated).replace(/^(It|That)['’]s /, "$1 is ");
  const [, subject, predicate] = /^(.{1,200}?) (?:is|are|was|were|would be|will be):? (.+)$/.exec(claim) ?? [];
  if (!subject || !predicate) return undefined;
  if (/^(?:it|that|this)$/i.test(subject) && wordCount(predicate) <= 2) return plainText(predicate);
  const isDescribed = /^(?:the|it|this|that|they|he|she|your|his|her|its|their)\b|['’]s /i.test(subject);
  const agent = /^[a-z]+(?<!er|est) (?:by|in|on|at) (.+)$/.exec(predicate)?.[1];
  const named = plainText(agent ?? predicate);
  if ((agent || isDescribed) && isNameOrValue(named)) return named;
  return /^the [a-z]/.test(predicate) && !isDescribed && isNameOrValue(subject) ? subject : undefined;
}
