/** Finds the values in prose, each with its sign, its unit and the rest of its date, range or list. */
import { numberWordsToDigits } from "../math/number-words.js";
import type { Value } from "../math/value.js";
import { readValue, type ShortType } from "../reading/read.js";
import { typedForm } from "../reading/spelling.js";
import { type Fragment, findFragments } from "./fragments.js";
import { sentencesOf } from "./sentences.js";

const MAX_TAIL_LENGTH = 4000;
/** How many words on each side of a number may belong to it. */
const MAX_CONTEXT_WORDS = 6;

const PRONOUN_ONE = /(?<=\p{L} )(?<!\b(?:is|are|was|only|just|ha[sd]|have) )one\b(?=\W*$| of\b)/gu;
const BOUND = /\b(?:(?:no |not )?(?:more|less|fewer|greater) than|at (?:least|most)|up to) $/i;
/** "Room 12", but not "Then 12". */
const NAMING_WORD = /(?<=[a-z,] )[A-Z][a-z]+ #?$/;
const DIRECTION = /^ (?:late|early|ago|north|south|east|west|loss|overdrawn|in debt|below zero|BCE?|AD)(?=[.,;!*]|$)/;
const DECREASE = /\b(?:los(?:t|es?|s)|owe[sd]?|fell|falls?|drop(?:s|ped)?|(?:decreas|declin)e[sd]?|down)\b/i;
const DECREASE_BEFORE = new RegExp(`${DECREASE.source} (?:by )?$`, "i");
const AND_ANOTHER = /^(?: \p{L}+){1,2},? and $/u;
/** Up to the next phrase, which mostly retells the question. */
const QUALIFIER =
  /^(?: (?!(?:at|for|to|in|on|of|with|from|by|than|between|after|if|that|who|and|when|is|are|was|were|ha[sd]|have|will)\b)[\p{L}'’-]+(?![\p{L}\d'’-])){1,4}/u;
const SYMBOL = /^ (?:[a-zµμ]?[A-Z][A-Za-z]{0,3}|°[A-Z])(?=[.,;!*/]|$| [a-z])(?<! [AI])/;
const PLURAL =
  /^ (?!(?:is|as|was|has|his|its|this|thus|does|plus|minus|less|times|equals|gives|makes|means|\w+ss)\b)[a-z]{2,}s\b/;

export function valuesIn(text: string, type: ShortType): Fragment[] {
  const fragments = findFragments(text);
  const usable = type === "math" ? fragments : fragments.filter((fragment) => /[\d¼-¾]|\\pi|π/.test(fragment.text));
  return joinLists(usable, text, type === "math");
}

/** The value that a worked reply ends on. A bold one on the same line is preferred. */
export function lastValue(reply: string, type: ShortType, question = ""): string | undefined {
  const cut = reply.trimEnd().slice(-MAX_TAIL_LENGTH);
  // Starting at a line keeps the dollar signs paired.
  const lines = cut.length < MAX_TAIL_LENGTH ? cut : cut.slice(cut.slice(0, MAX_TAIL_LENGTH / 2).indexOf("\n") + 1);
  const unnumbered = lines.replace(
    /<<[^<>]{0,100}>>|^ {0,4}(?:\d{1,2}[.)] (?=\D)|\W{0,4}step \d+)|(?<=\S) ?\[\d\d?\](?=[.\s]|$)(?<!(?:is|=|:) \[\d+\])/gim,
    "",
  );
  const tail = spaced(/\d/.test(unnumbered) ? unnumbered : numberWordsToDigits(unnumbered.replace(PRONOUN_ONE, "")));
  const values = valuesIn(tail, type);
  const lastLine = tail.lastIndexOf("\n", values.at(-1)?.start);
  const bold = values.findLast(
    ({ start }) => start > lastLine && tail.slice(lastLine + 1, start).split("**").length % 2 === 0,
  );
  // A lone letter, as in "for every $n$", is rarely the answer.
  const last = values.findLast(({ text }) => !/^[a-z](?:_\{?\w\}?)?$/i.test(text)) ?? values.at(-1);
  if (bold || !last) return bold && wholeValue(tail, bold, type);
  const fresh = newValues(tail, values.slice(0, values.indexOf(last) + 1), question);
  const [previous, result = last] = [fresh.at(-2), fresh.at(-1)];
  const joint = previous && tail.slice(previous.end, result.start);
  // "3 apples and 2 pears" is one answer.
  const head = joint && AND_ANOTHER.test(joint) ? previous.text + joint : "";
  return (head || decreaseBefore(tail, result, question)) + wholeValue(tail, result, type);
}

/** In "he lost $20" the verb is the sign, unless the question has asked how much was lost. */
function decreaseBefore(text: string, { start, text: value }: Fragment, question: string): string {
  const ask = sentencesOf(question.slice(-MAX_TAIL_LENGTH)).at(-1);
  if (ask === undefined || value.includes("=") || (DECREASE.test(ask) && !/\bor\b/.test(ask))) return "";
  return DECREASE_BEFORE.exec(text.slice(Math.max(0, start - 20), start))?.[0] ?? "";
}

const numbersIn = (text: string): string[] => text.replace(/(?<=\d),(?=\d{3})/g, "").match(/\d+(?:\.\d+)?/g) ?? [];

/** The last sentence's values, without those that retell the question, as the 7 of "84 eggs in 7 boxes" does. */
function newValues(text: string, values: readonly Fragment[], question: string): Fragment[] {
  const last = values.at(-1) as Fragment;
  const lead = text.slice(0, last.start);
  const isResult = last.text.includes("=") || /(?:=|\b(?:is|are|be|equals)):? \W{0,2}$/.test(lead.slice(-12));
  if (question === "" || isResult) return [];
  const given = new Set(numbersIn(numberWordsToDigits(question.slice(-MAX_TAIL_LENGTH))));
  // What the working has just come to is new, even if the question has that number too.
  for (const number of numbersIn(lead.split("=").slice(1).at(-1) ?? "").slice(0, 1)) given.delete(number);
  const opening = Math.max(...["\n", ". ", "! ", "? "].map((stop) => lead.lastIndexOf(stop)));
  return values.filter(({ start, text }) => start > opening && !numbersIn(text).every((number) => given.has(number)));
}

/** Chinese and Japanese put no spaces around a number. */
function spaced(text: string): string {
  return text
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}，。：]+/gu, " $& ")
    .replace(/[，。：]/g, " $& ")
    .replace(/(?<=\S) {2,}/g, " ");
}

/** Takes the result of a fragment such as "6 * 7 = 42", and widens it to the most words that still read as one value. */
export function wholeValue(text: string, fragment: Fragment, type: ShortType): string {
  const core = type === "math" ? fragment.text : resultOf(fragment.text);
  const at = text.lastIndexOf(core, fragment.end - 1);
  if (at < fragment.start) return core;
  const before = text.slice(Math.max(0, at - 80), at).replace(/^.*(?:\n|= ?)/s, "");
  const after = text.slice(at + core.length, at + core.length + 80).split("\n", 1)[0] ?? "";
  const starts = [...before.matchAll(/(?<![^\s(*])[^\s(*]/g)].slice(-MAX_CONTEXT_WORDS).map(({ index }) => index);
  const ends = [...after.matchAll(/[^\s.,;:!?)*](?=[.,;:!?)*]*(?:\s|$))/g)]
    .slice(0, MAX_CONTEXT_WORDS)
    .map(({ index }) => index + 1);
  const spans = [...starts, before.length].flatMap((start) =>
    [...ends, 0].map((end) => ({
      lead: before.slice(0, start),
      span: before.slice(start) + core + after.slice(0, end),
    })),
  );
  const { lead, span } = spans
    .sort((a, b) => b.span.length - a.span.length)
    .find(({ lead, span }) => isOneValue(span, lead, readValue(typedForm(span), type))) ?? { lead: before, span: core };
  const isBare = span === core && /^-?[\d,.]+$/.test(core);
  const noun = isBare && type !== "math" ? ((PLURAL.exec(after) ?? SYMBOL.exec(after))?.[0] ?? "") : "";
  const label = isBare && !noun && /^\W*$/.test(after) ? NAMING_WORD.exec(lead)?.[0] : undefined;
  const value = span.replace(/^(?:on|at|about|around|just|only|exactly) /i, "");
  const whole = (BOUND.exec(lead)?.[0] ?? label ?? "") + value + noun;
  const rest = (before + core + after).slice(lead.length + span.length + noun.length);
  const isResult = core !== fragment.text || /= ?$/.test(text.slice(Math.max(0, at - 2), at));
  return isResult || (isBare && !noun) ? whole + (DIRECTION.exec(rest)?.[0] ?? "") : qualified(whole, lead, rest, type);
}

/** The words around a quantity may change what it means: "a loss of $20", "5 mg twice a day". */
function qualified(quantity: string, lead: string, rest: string, type: ShortType): string {
  const opening = /\ban? (?!total)[a-z]+ of $/.exec(lead)?.[0] ?? "";
  const closing = DIRECTION.exec(rest)?.[0] ?? QUALIFIER.exec(rest)?.[0] ?? "";
  const isAmount = (text: string): boolean => readValue(typedForm(text), type)?.kind === "amount";
  return [opening + quantity + closing, opening + quantity, quantity + closing].find(isAmount) ?? quantity;
}

/** Prose offers many neighbours, so only known units count, and words that could be a verb or an operation do not. */
function isOneValue(span: string, lead: string, value: Value | undefined): boolean {
  if (!value || /\b(?:may|march|mar)\b|\d in$|\*\*/.test(span)) return false;
  const isPredicate = /(?:^|\b(?:is|are|was|were|be|of|at|takes?|lasted|ran|gets?|gives|equals|about)|:)\W*$/i.test(
    lead,
  );
  if (/^(?:minus|from) |^- | to | - /i.test(span) && (!isPredicate || /^- /.test(span))) return false;
  const parts = value.kind === "tuple" ? value.items : [value];
  return !/^an? /i.test(span) && parts.every((part) => part.kind !== "amount" || !part.unit?.words);
}

/** What follows the last equals sign, unless the text is several equations. */
export function resultOf(working: string): string {
  if (/=.*(?:, |\band\b|\bor\b).*=/.test(working)) return working;
  return (
    working
      .split(/(?<![<>!])=|≈|\\approx/)
      .at(-1)
      ?.trim() || working
  );
}

/** Joins "1, 2 and 3" into one fragment. Outside algebra two numbers with a comma may be two clauses. */
function joinLists(fragments: Fragment[], text: string, isAlgebra: boolean): Fragment[] {
  const runs: Fragment[][] = [];
  for (const fragment of fragments) {
    const last = runs.at(-1)?.at(-1);
    const gap = last && text.slice(last.end - 1, fragment.start);
    if (gap && /^(?:,|.,|.,? (?:and|or)) {1,2}$/.test(gap)) runs.at(-1)?.push(fragment);
    else runs.push([fragment]);
  }
  return runs.flatMap((run) => {
    const [start, end] = [run[0]?.start ?? 0, run.at(-1)?.end ?? 0];
    const isHedge = /\bor\b/.test(text.slice(start, end));
    const isAnnounced = /(?:\b(?:is|are)|:) $/.test(text.slice(Math.max(0, start - 5), start));
    const isWorking = run.some((item) => item.text.includes("=")) && !isHedge;
    if (run.length < 2 || (!isAlgebra && (isWorking || (run.length < 3 && !isAnnounced)))) return run;
    return { text: run.map((item) => item.text).join(isHedge ? " or " : ", "), start, end };
  });
}
