/** Finds the short answer of a reply and keeps it whole. The type only says what to look for in a sentence. */
import { MAX_MATH_LENGTH } from "../math/normalize.js";
import { numberWordsToDigits } from "../math/number-words.js";
import { hasProse } from "../math/tokens.js";
import { readAnswer, type ShortType } from "../reading/read.js";
import { plainText } from "../reading/spelling.js";
import { lastBox } from "./boxes.js";
import type { Fragment } from "./fragments.js";
import { isRefusal } from "./reply.js";
import { sentencesOf, withoutReason, wordCount } from "./sentences.js";
import { findStatements, listIn } from "./statements.js";
import { CONCLUSION, claimOf, isNameOrValue, unmarkedText } from "./text.js";
import { lastValue, resultOf, valuesIn, wholeValue } from "./values.js";

interface Claim {
  text: string;
  /** It comes straight after the marker, and is not the first sentence of some working. */
  isDirect: boolean;
}

const MAX_PREDICATE_WORDS = 4;

const ABOUT_A_NAME = /^(?!(?:It|This|That|There|He|She|They|We|You)\b)\p{Lu}\p{Ll}+ (?:is|was|has|wins)(?: \S+){1,3}$/u;
/** Verbs that only introduce a value. After any other, such as "owes" or "lost", the sentence is the answer. */
const INTRODUCES_VALUE =
  /\b(?:ha(?:s|ve|d)|(?:keep|make|earn|need|take|cost|get|pay|spend|give|hold|weigh|contain|equal|total)s?|made|took|got|paid|spent|was|were|comes to|total of)(?: about| only| exactly)? \W{0,2}$/;
/** Where a remark on a value begins: "25, the sum of both", "25 and I am sure". */
const REMARK =
  /(?:[,;]| [-–—]|,? and) (?=(?:I|we|it|this|that|he|she|they|there|not|but|so|hope|meaning|making|all|the(?= \D)|an?(?! half| third| quarter| remainder))\b)| as (?:shown|seen|expected|calculated|we|I|\d)|，(?=\p{sc=Han})| ?\p{Extended_Pictographic}/u;

/** The answer in a statement or a box. Null when that declines to answer, and undefined when there is none. */
export function markedAnswer(reply: string, type: ShortType): string | null | undefined {
  const box = lastBox(reply);
  for (const statement of findStatements(reply)) {
    if (box && (statement.start < box.end || (!statement.isFinal && type !== "text"))) continue;
    if (isRefusal(statement.text)) return null;
    const claim = type === "text" ? { text: claimOf(statement.text), isDirect: true } : readClaim(statement.text, type);
    // "Answer: First we take the 3 ..." opens the working and is not its result.
    const isConclusion = !box && ((statement.isFinal && statement.start > 0) || !/\d/.test(reply.slice(statement.end)));
    if (claim?.text && (claim.isDirect || isConclusion)) return claim.text;
  }
  if (!box) return undefined;
  if (type === "text") return plainText(box.content) || null;
  return type === "number" ? resultOf(box.content) : box.content;
}

/** `isGuessed` means that the question may not have been a sum at all, so words are an answer too. */
export function shortAnswer(reply: string, type: ShortType, isGuessed = false, question = ""): string | null {
  const marked = markedAnswer(reply, type);
  if (marked !== undefined) return marked;
  if (isRefusal(reply)) return null;
  if (type === "text") return unmarkedText(reply);
  const bare = bareValue(reply, type);
  if (bare) return bare;
  const closing = sentencesOf(reply.slice(-MAX_MATH_LENGTH)).at(-1) ?? "";
  const verdict = isGuessed ? namedIn(closing) : undefined;
  return (
    verdict ??
    predicateOf(closing) ??
    lastValue(reply, type, question) ??
    (isGuessed ? namedIn(reply, true) : undefined) ??
    null
  );
}

/** All of what a last sentence says that something is, where that is short: "INV-001", "5 out of 10", "down 5%". */
function predicateOf(sentence: string): string | undefined {
  const predicate = /^.* (?:is|was|be):? (.{1,60}?)[.!]?$/.exec(sentence)?.[1] ?? "";
  if (!/\d/.test(predicate) || /[=\\*]|\$.*\$/.test(predicate) || wordCount(predicate) > MAX_PREDICATE_WORDS)
    return undefined;
  return /^(?:[^\p{Ll}]|(?:not|up|down|from) )/u.test(predicate) ? predicate : undefined;
}

/** A conclusion with a name and no number, as in "..., so Bob is younger". A whole reply needs no "so". */
function namedIn(sentence: string, isWholeReply = false): string | undefined {
  if (sentence.length > MAX_MATH_LENGTH || sentencesOf(sentence).length > 1) return undefined;
  const clause = sentence.split(/, (?=so )/).at(-1) ?? "";
  const claim = clause.replace(CONCLUSION, "");
  if (/\d/.test(numberWordsToDigits(claim)) || /[\\$=]/.test(claim)) return undefined;
  const text = claimOf(claim);
  return isNameOrValue(text) || ((isWholeReply || claim !== clause) && ABOUT_A_NAME.test(text)) ? text : undefined;
}

/** A reply that is nothing but a value, a formula or a code. */
export function bareValue(reply: string, type: ShortType): string | undefined {
  if (reply.length > MAX_MATH_LENGTH) return undefined;
  const list = listIn(reply.trim());
  const whole = list.length === reply.trim().length && list.text ? list.text : withoutDelimiters(reply);
  if (whole.includes("\n") && !whole.includes("\\begin")) return undefined;
  const value =
    whole.includes("=") && hasProse(whole.slice(0, whole.lastIndexOf("="))) ? undefined : asValue(whole, type);
  // "3 boxes hold them all" is a sentence.
  const read = value === undefined ? undefined : readAnswer(value, type);
  return read?.kind === "amount" && wordCount(read.unit?.words ?? "") > 2 ? undefined : value;
}

/** The phrase, if all of it is one value, formula or code. */
function asValue(phrase: string, type: ShortType): string | undefined {
  const written = type === "math" && !hasProse(phrase) ? phrase : phrase.replace(/(?<=\d)!$/, "");
  const text = type === "math" ? written : withoutDelimiters(resultOf(written));
  if (!/[^\s.*$]/.test(text) || (text !== written && hasProse(written) && /[a-z]\. /.test(written))) return undefined;
  const isSentence = text.includes("=") && hasProse(text.slice(0, text.indexOf("=")));
  if (!isSentence && readAnswer(text, type).kind !== "verbatim") return text;
  const isCode = /^\S+$|^[\d ().+-]+$/.test(text) && /\d/.test(text) && !/[\p{sc=Han}\p{sc=Hiragana}]/u.test(text);
  return isCode || (!hasProse(text) && /^[^$]*\\[a-z]/.test(text)) ? text : undefined;
}

function readClaim(statement: string, type: ShortType): Claim | undefined {
  const unstyled = statement.replace(/^\*\*|(?<![\w)])\*\*|\*\*(?![\w(])/g, "");
  const claim = withoutReason(unstyled);
  const whole = withoutDelimiters(claim);
  // A model that copies the form of its instruction writes X for the number.
  if (type === "number" && whole === "X") return undefined;
  const [head = ""] = whole.split(REMARK, 1);
  const hasRemark = head !== whole && !whole.slice(head.length).includes("=");
  const value = (hasRemark ? asValue(withoutDelimiters(head), type) : undefined) ?? asValue(whole, type);
  if (value) return { text: value, isDirect: true };
  const text = claimOf(claim);
  // In "6 came back, so there are 6 + 68 = 74" the reason comes first.
  const leadsOn = !/\d/.test(claim) || /^,? (?:so|which)\b.*=/.test(unstyled.slice(claim.length));
  const sentence = leadsOn && !isNameOrValue(text) && !ABOUT_A_NAME.test(text) ? unstyled : claim;
  const inSentence = valueInSentence(/\d/.test(sentence) ? sentence : numberWordsToDigits(sentence), type);
  if (inSentence) return inSentence;
  return { text, isDirect: isNameOrValue(text) || /^\W{0,3}\d/.test(text) };
}

/** The 9 cards in "Tom keeps 9 cards". Nothing is taken from "Room 12" or "Bob is taller by 5 cm". */
function valueInSentence(sentence: string, type: ShortType): Claim | undefined {
  const values = valuesIn(sentence, type);
  const before = ({ start }: Fragment): string => sentence.slice(0, start);
  const [first] = values;
  if (!first) return undefined;
  const claimFor = (value: Fragment, isDirect: boolean): Claim => ({
    text: wholeValue(sentence, value, type),
    isDirect,
  });
  const equation = values.findLast((value) => value.text.includes("=") && !before(value).includes(" ("));
  const opens = /^\W{0,4}(?:(?:about|approximately|exactly|indeed) )?$/.test(before(first));
  if (equation) return claimFor(equation, opens);
  // Delimiters show where a formula ends.
  if (opens)
    return values.length === 1 && /^(?:\$.*\$|\\[([])/.test(sentence.slice(first.start, first.end))
      ? claimFor(first, true)
      : undefined;
  if (/\bnot\b|n['’]t\b/.test(before(first))) return undefined;
  const predicate = values.findLast((value) => /\b(?:is|are|be|equals)[:* ]{1,4}$/.test(before(value)));
  if (predicate) return claimFor(predicate, false);
  return values.length === 1 && INTRODUCES_VALUE.test(before(first)) ? claimFor(first, false) : undefined;
}

export function withoutDelimiters(text: string): string {
  const bare = text.trim().replace(/(?<!\.)[.。]$/, "");
  const inner = /^(?:\$\$?([^$]*)\$\$?|\\\((.*)\\\)|\\\[(.*)\\\])$/s.exec(bare);
  const content = inner?.[1] ?? inner?.[2] ?? inner?.[3];
  return content === undefined || /(?<!\\)\\[)\]]/.test(content) ? bare : content.trim();
}
