import type { AnswerFormat } from "../answer-type.js";
import { plainText } from "../reading/spelling.js";
import { textKey } from "../text-key.js";
import { lastBox } from "./boxes.js";
import { isRefusal } from "./reply.js";
import { firstSentence, sentencesOf, withoutReason } from "./sentences.js";
import { findStatements } from "./statements.js";

const DEFAULT_CHOICES = [..."ABCDEFGHIJ"];
const MAX_LENGTH = 1000;
/** What may follow the letter "A" or "I" but not the article or the pronoun. */
const AFTER_LETTER = /^ (?:is|was|and|or|because|since|as|seems|fits|matches|best)\b/;

/** What denies the label that comes next, or any in the rest of its clause. It is matched against a text's key. */
const DENIAL =
  / (?:(?:non|no|no es|un|semi|anti|less|without|than|far from|kein(?:e[nr]?)?)|(?:not|never|neither|nor|hardly|unlikely|doubt(?:ful)?(?<!no doubt)|no longer|(?:is|are|was|does|do|would)nt|cannot|nicht|pas|nao|niet|не)(?: (?!(?:but|so|and|because|only|just|sondern|mais)\b)\p{L}+){0,7}) $|[不非][是太很]? ?$/u;

/** The chosen option, spelled as in `choices`. Where none are listed, it may be several letters. */
export function extractChoice(reply: string, format: AnswerFormat): string | null {
  // A label such as "C++" or "No, because of cost" would not survive being read as prose.
  const stated = /answer is: (.*)$/.exec(reply.trimEnd().slice(-MAX_LENGTH))?.[1];
  if (stated !== undefined && format.choices?.includes(stated)) return stated;
  const box = lastBox(reply);
  // A box may hold the working's formula and not the option.
  const boxed = box && choicesIn(box.content, format, { inProse: !/[\d=]/.test(box.content) }).length > 0 ? [box] : [];
  const marked = [...findStatements(reply), ...boxed.map(({ content, ...span }) => ({ text: content, ...span }))];
  const [last] = marked.sort((a, b) => b.end - a.end);
  for (const { text } of marked) {
    const letters = format.choices || format.options ? undefined : letterSet(text);
    if (letters) return letters.join(", ");
    const claim = withoutReason(text);
    const named = choicesIn(claim, format);
    // Naming two options is a hedge, not an answer.
    if (named.length > 0) return onlyOne(named);
    if (/^\W{0,2}(?:none|neither|no |not |non\b)/i.test(claim) || isRefusal(claim)) return null;
  }
  // The options that were weighed before a statement are not what it states.
  return isRefusal(reply) ? null : choiceInProse(reply.slice(last?.end ?? 0), format);
}

/** "B, C and D" as its letters in order. */
export function letterSet(text: string): string[] | undefined {
  const plain = plainText(text.slice(0, MAX_LENGTH));
  return /^\(?[A-J]\)?(?:(?:, ?|,? and | & )\(?[A-J]\)?)+$/.test(plain) ? plain.match(/[A-J]/g)?.sort() : undefined;
}

function choiceInProse(reply: string, format: AnswerFormat): string | null {
  const lines = reply
    .trim()
    .slice(-4 * MAX_LENGTH)
    .split("\n")
    .filter((line) => line.trim() !== "");
  const listsOptions = lines.filter((line) => leadingLetter(plainText(line), format)).length > 1;
  const prose = listsOptions ? lines.filter((line) => !leadingLetter(plainText(line), format)) : lines;
  const opening = firstSentence(reply.trimStart().slice(0, MAX_LENGTH));
  const opener = listsOptions ? undefined : (leadingLetter(plainText(opening), format) ?? exactChoice(opening, format));
  const closing = sentencesOf(prose.slice(-3).join("\n")).at(-1) ?? "";
  if (opener) return onlyOne(choicesIn(withoutReason(opening), format));
  return (
    onlyOne(choicesIn(withoutReason(closing), format)) ?? (listsOptions ? null : onlyOne(choicesIn(opening, format)))
  );
}

/** The options that a short text names: by being one, else by letter, else by their words. */
export function choicesIn(written: string, format: AnswerFormat, { inProse = true } = {}): string[] {
  const text = plainText(written.slice(0, MAX_LENGTH));
  const exact = exactChoice(text, format);
  if (exact) return [exact];
  const leading = leadingLetter(text, format);
  const isHedged = /^\W?\w\W?(?:,|,? or|,? and|\/) ?\(?[A-Z\d]\b(?! (?:is|was)\b)/.test(text);
  if (leading && !isHedged) return [leading];
  if (!inProse) return [];
  const letters = lettersIn(text, format);
  return letters.length > 0 ? letters : phrasesIn(text, format);
}

function onlyOne(choices: readonly string[]): string | null {
  return choices.length === 1 ? (choices[0] ?? null) : null;
}

function choicesOf({ choices, options }: AnswerFormat): readonly string[] {
  if (choices?.length) return choices;
  return options ? Object.keys(options) : DEFAULT_CHOICES;
}

function exactChoice(text: string, format: AnswerFormat): string | undefined {
  const choices = choicesOf(format);
  if (choices.includes(text)) return text;
  const key = textKey(text);
  if (key === "") return undefined;
  return (
    choices.find((choice) => textKey(choice) === key) ??
    choices.find((choice) => textKey(optionText(choice, format) ?? "") === key)
  );
}

function optionText(choice: string, { options }: AnswerFormat): string | undefined {
  return options && Object.hasOwn(options, choice) ? options[choice] : undefined;
}

/** "B) Paris", "(b) Paris", "B. Paris" or "Option B: Paris". */
function leadingLetter(text: string, format: AnswerFormat): string | undefined {
  const letter =
    /^(?:[-*] )?(?:(?:option|choice) )?[([]?(\w)(?:[)\]]|[.:,](?!\w)| [-–—] | \((?!or\b)| (?:as|is)\b(?! well| not| wrong| incorrect)|$)/i.exec(
      text,
    )?.[1];
  return choicesOf(format).find((choice) => choice.toLowerCase() === letter?.toLowerCase());
}

function lettersIn(text: string, format: AnswerFormat): string[] {
  const found = new Set<string>();
  for (const match of text.matchAll(
    /(?<![\w'’°.-]|\bnot \(?)(?:[A-Z]|(?<=\(|[Oo]ption |[Cc]hoice )[a-z\d](?! [a-z]))(?![\w'’+#-]|\.\w| (?:positive|negative|plus|minus|major|minor)\b)/g,
  )) {
    const [before, after] = [text.slice(0, match.index), text.slice(match.index + 1)];
    const mayBeWord = match[0] === "I" || (match[0] === "A" && !/[a-z] $/.test(before));
    if (!mayBeWord || !/^ \w/.test(after) || AFTER_LETTER.test(after)) found.add(match[0].toLowerCase());
  }
  return choicesOf(format).filter((choice) => found.has(choice.toLowerCase()));
}

function phrasesIn(text: string, format: AnswerFormat): string[] {
  let rest = ` ${clausesKey(text)} `;
  const phrases = choicesOf(format)
    .map((choice) => ({ choice, phrase: clausesKey(optionText(choice, format) ?? (choice.length > 1 ? choice : "")) }))
    .filter(({ phrase }) => phrase !== "")
    // Longest first, so that "very good" is not also read as "good".
    .sort((a, b) => b.phrase.length - a.phrase.length);
  const named: string[] = [];
  for (const { choice, phrase } of phrases) {
    const pieces = rest.split(` ${phrase} `);
    const isNamed = (before: string, index: number): boolean =>
      !DENIAL.test(`${before.slice(-80)} `) && !/^(?:[-+#] |free )/.test(pieces[index + 1] ?? "");
    if (pieces.slice(0, -1).some(isNamed)) named.push(choice);
    rest = pieces.join(" | ");
  }
  return named;
}

/** A text's key with a bar where each clause ends, since a denial reaches no further. */
function clausesKey(text: string): string {
  return textKey(text.replace(/[,;:.!?] (?=\S)| [-–—] /g, " | "));
}
