import { MAX_MATH_LENGTH } from "../math/normalize.js";
import { numberWordsToDigits } from "../math/number-words.js";
import { parseMath } from "../math/parse.js";
import { lastBox } from "./boxes.js";
import { type Fragment, findFragments, hasProse } from "./fragments.js";
import { findStatements, type Statement, withoutReason } from "./statements.js";

type Wanted = "number" | "math";

const TAIL_LENGTH = 4000;

/** The part of a reply that holds its mathematical answer, as it was written. */
export function findMath(reply: string, wanted: Wanted): string | null {
  const box = lastBox(reply);
  for (const statement of findStatements(reply)) {
    if (box && (statement.start < box.end || !statement.isFinal)) continue;
    const stated = readStatement(statement, wanted);
    // "Answer: First we take the 3 ..." opens the working and is not its result.
    const isConclusion = !box && ((statement.isFinal && statement.start > 0) || !/\d/.test(reply.slice(statement.end)));
    if (stated && (stated.isDirect || isConclusion)) return stated.text;
  }
  return box?.content ?? bareFormula(reply, wanted) ?? lastFragment(reply, wanted);
}

/** `isDirect` means that the value comes straight after the marker, with no words in between. */
function readStatement(statement: Statement, wanted: Wanted): { text: string; isDirect: boolean } | undefined {
  const claim = withoutReason(statement.text.replace(/^\*\*|\*\*(?=\.?$)/g, ""));
  const sentence = /\d/.test(claim) ? claim : numberWordsToDigits(claim);
  const whole = withoutDelimiters(sentence);
  if (wanted === "math" && isFormula(whole)) return { text: whole, isDirect: true };

  // A hedge such as "3 or 4" stays a list, so that it matches neither number.
  const allowsLists = wanted === "math" || /\bor\b/.test(sentence);
  const fragments = joinLists(usable(findFragments(sentence), wanted), sentence, allowsLists);
  const [first] = fragments;
  if (!first) {
    const isShortPhrase = wanted === "math" && /\w/.test(whole) && whole.split(" ").length <= 3;
    return isShortPhrase ? { text: whole, isDirect: false } : undefined;
  }

  const before = ({ start }: Fragment): string => sentence.slice(0, start);
  const equation = fragments.findLast((fragment) => fragment.text.includes("=") && !before(fragment).includes(" ("));
  if (/^\W{0,4}(?:(?:about|approximately|exactly|indeed) )?$/.test(before(first))) {
    // "5 pens + 3 pens = 8 pens" falls into pieces, and its result follows the last equals sign.
    const isWorking = equation && /[-+*/x×÷=]/.test(sentence.slice(first.end, equation.end));
    return { text: (isWorking ? equation : first).text, isDirect: true };
  }
  const predicate = fragments.findLast((fragment) => /\b(?:is|are|be|equals)[:* ]{1,4}$/.test(before(fragment)));
  return { text: (predicate ?? equation ?? first).text, isDirect: false };
}

/** A reply that is nothing but a formula. */
function bareFormula(reply: string, wanted: Wanted): string | undefined {
  if (reply.length > MAX_MATH_LENGTH) return undefined;
  const whole = withoutDelimiters(reply);
  const isSeveralLines = whole.includes("\n") && !whole.includes("\\begin");
  return !isSeveralLines && isFormula(whole) && (wanted === "math" || /\d/.test(whole)) ? whole : undefined;
}

function lastFragment(reply: string, wanted: Wanted): string | null {
  const cut = reply.trimEnd().slice(-TAIL_LENGTH);
  // Starting at a line keeps the dollar signs paired.
  const lines = cut.length < TAIL_LENGTH ? cut : cut.slice(cut.slice(0, TAIL_LENGTH / 2).indexOf("\n") + 1);
  const tail = (/\d/.test(lines) ? lines : numberWordsToDigits(lines)).replace(/<<[^<>]{0,100}>>|<\|\w{1,20}\|>/g, "");
  const fragments = joinLists(usable(findFragments(tail), wanted), tail, wanted === "math");
  const lastLine = tail.lastIndexOf("\n", fragments.at(-1)?.start);
  const bold = fragments.findLast(
    ({ start }) => start > lastLine && tail.slice(lastLine + 1, start).split("**").length % 2 === 0,
  );
  // A lone letter, as in "for every $n$", is rarely the answer.
  return (
    (bold ?? fragments.findLast(({ text }) => !/^[a-z](?:_\{?\w\}?)?$/i.test(text)) ?? fragments.at(-1))?.text ?? null
  );
}

function usable(fragments: Fragment[], wanted: Wanted): Fragment[] {
  return wanted === "math" ? fragments : fragments.filter(({ text }) => /[\d¼-¾]|\\pi|π/.test(text));
}

/** Joins "$1$, $2$ and $3$" into one fragment. */
function joinLists(fragments: Fragment[], text: string, isAllowed: boolean): Fragment[] {
  const joined: Fragment[] = [];
  for (const fragment of fragments) {
    const last = joined.at(-1);
    const gap = last && text.slice(last.end - 1, fragment.start);
    if (isAllowed && last && gap && /^(?:,|.,|.,? (?:and|or)) {1,2}$/.test(gap)) {
      joined[joined.length - 1] = { text: `${last.text}, ${fragment.text}`, start: last.start, end: fragment.end };
    } else joined.push(fragment);
  }
  return joined;
}

function isFormula(text: string): boolean {
  return (
    /[^\s.*$]/.test(text) && !hasProse(text) && (parseMath(text).kind !== "verbatim" || /^[^$]*\\[a-z]/.test(text))
  );
}

export function withoutDelimiters(text: string): string {
  const bare = text.trim().replace(/(?<!\.)\.$/, "");
  const inner = /^(?:\$\$?([^$]*)\$\$?|\\\((.*)\\\)|\\\[(.*)\\\])$/s.exec(bare);
  const content = inner?.[1] ?? inner?.[2] ?? inner?.[3];
  return content === undefined || /(?<!\\)\\[)\]]/.test(content) ? bare : content.trim();
}
