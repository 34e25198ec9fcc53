/**
 * Whether samples can be expected to agree on a field. Its length is never the test: a long address is a value, and a
 * short summary is not.
 */
import { isObject } from "../../support/json-value.js";
import type { Field } from "./field.js";
import { isNamed } from "./names.js";
import { valuesOf } from "./shapes.js";

export type FieldRole =
  /** More samples can settle it. */
  | "value"
  /** Part of the answer that each sample words anew. It bounds the confidence, but more samples would not settle it. */
  | "wording"
  /** It only comments on the answer. */
  | "explanation";

/** Two texts may be rivals. It takes three to show that a field is worded freely, and five where they look like names. */
const MIN_WORDINGS = 3;
const MIN_NAMES = 5;
const MIN_SENTENCE_WORDS = 4;
/** `wrong size` is a label, as `damaged` is. */
const MIN_REMARK_WORDS = 3;
/** The start of a text shows its form. */
const MAX_CHARACTERS_READ = 400;

const ASKS_WHY = /\b(?:why|explain|explanation|reasoning|rationale|justif|summar)/i;
/** In a script without spaces, a word is about two characters. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,2}|\S+/gu;

const wordsOf = (text: string): string[] => text.slice(0, MAX_CHARACTERS_READ).match(WORD) ?? [];
const mostly = <T>(all: readonly T[], test: (one: T) => boolean): boolean => 2 * all.filter(test).length > all.length;

/** Running text, unlike a name, a title or an address, is mostly in small letters. */
function isPhrase(text: string): boolean {
  const rest = wordsOf(text).slice(1);
  return mostly(
    rest.filter((word) => /^\p{L}/u.test(word)),
    (word) => !/^\p{Lu}/u.test(word),
  );
}

const isSentence = (text: string): boolean =>
  /[.!?。！？।؟]/.test(text.trimEnd().slice(-1)) && wordsOf(text).length >= MIN_SENTENCE_WORDS && isPhrase(text);

/** One sentence with another number or name in it: the samples differ on a fact, and not in their wording. */
function areNearCopies(texts: readonly string[]): boolean {
  const [first = [], ...others] = texts.map(wordsOf);
  const isCopy = (words: string[]): boolean =>
    words.length === first.length && 4 * words.filter((word, index) => word !== first[index]).length <= words.length;
  return others.every(isCopy);
}

/** The strings of a value that holds nothing but free text, or undefined. */
function freeTextsIn(field: Field, value: unknown, isInList = false): string[] | undefined {
  if (field.rule !== undefined) return undefined;
  if (value === undefined || value === null) return [];
  if (typeof value === "string") return field.isConstrained ? undefined : [value];
  const variant = field.variantOf(value);
  if (!variant || (isObject(value) && !isInList)) return undefined;
  const parts = Object.entries(value).map(([name, part]) =>
    freeTextsIn(field.part(variant, Array.isArray(value) ? null : name), part, true),
  );
  return parts.includes(undefined) ? undefined : (parts.flat() as string[]);
}

function isCalledExplanation({ name, shapes, structure }: Field, texts: readonly string[]): boolean {
  // The summary is what `save_summary` is for.
  if (structure.tool?.toLowerCase().includes(name.toLowerCase())) return false;
  if (isNamed(name, "explanation")) return true;
  const asksWhy = shapes.some((shape) => valuesOf(shape, "description").some((text) => ASKS_WHY.test(String(text))));
  const isNote = structure.tool === undefined && isNamed(name, "note");
  const mayRemark = isNote || isNamed(name, "remark") || (asksWhy && !isNamed(name, "content"));
  const isRemark = (text: string): boolean => wordsOf(text).length >= MIN_REMARK_WORDS && isPhrase(text);
  return mayRemark && texts.some(isRemark);
}

/** Names or titles of several words that most samples made up anew. `sides` has the count of each different one. */
export function areScattered(texts: readonly string[], sides: readonly { count: number }[]): boolean {
  const samples = sides.reduce((sum, { count }) => sum + count, 0);
  const alone = sides.filter(({ count }) => count === 1).length;
  return sides.length >= MIN_NAMES && 2 * alone > samples && mostly(texts, (text) => wordsOf(text).length > 1);
}

/** `sides` has each different value once, with the number of samples that gave it. */
export function roleOf(field: Field, sides: readonly { value: unknown; count: number }[]): FieldRole {
  if (field.rule === "ignore") return "explanation";
  const free = sides.map(({ value }) => freeTextsIn(field, value));
  if (free.includes(undefined)) return "value";
  const given = (free as string[][]).filter((texts) => texts.length > 0);
  const texts = given.flat();
  if (isCalledExplanation(field, texts)) return "explanation";
  const hasRecords = sides.some(({ value }) => Array.isArray(value) && value.some(isObject));
  if (given.length < MIN_WORDINGS || hasRecords) return "value";
  // A tool acts on its arguments, so there only a name can say that one does not matter.
  // Sentences in a list are what was found.
  const isList = sides.some(({ value }) => Array.isArray(value));
  const mayComment = field.structure.tool === undefined && !isList && !isNamed(field.name, "content");
  if (mayComment && mostly(texts, isSentence) && !areNearCopies(given.map((all) => all.join(" "))))
    return "explanation";
  if (mostly(texts, isPhrase)) return "wording";
  return areScattered(texts, sides) ? "wording" : "value";
}
