/** What a question settles, so that an answer need not say it. */
import { areEqual } from "../math/scalar.js";
import type { Amount, Unit } from "../math/value.js";
import { currencyOf, knownUnit } from "./units.js";

const MAX_QUESTION_LENGTH = 3000;
const COUNTED =
  /\b(?:how many|number of) ((?:(?!(?:is|are|was|were|do|does|did|will|would|can|could|has|have|had|must|should|in|per|for|to)\b)[\p{L}'-]+ ?){1,5})/giu;
const EXPRESSED_IN =
  /\bin ((?:square |cubic )?\p{L}+(?: per \p{L}+|\/\p{L}+)?)(?=[,.?)]| (?:is|are|do|does|did|will)\b)/giu;

const FILLERS = "a an the of in on at for to from with all total left remaining now altogether his her their".split(
  " ",
);

const stem = (word: string): string => word.toLowerCase().replace(/(?:ies|es|s|e|y)$/, "");

/** "How many eggs" asks for eggs, "what percent" for a percentage, and a question in dollars alone for dollars. */
export function isAskedUnit({ unit, percent, isCompound }: Amount, question: string): boolean {
  const text = question.slice(-MAX_QUESTION_LENGTH);
  if (percent) return /\b(?:what|how many|find the|what is the|as a) percent/i.test(text);
  if (!unit || isCompound) return false;
  const counted = [...text.matchAll(COUNTED)].at(-1)?.[1]?.trim().split(" ") ?? [];
  const ask =
    text
      .trim()
      .split(/(?<=[.?!])\s/)
      .at(-1) ?? "";
  const words = unit.words?.split(" ").map(stem) ?? [];
  // Words of the question add nothing, unless it offers a choice among them, as of "profit or loss".
  const repeated = /\bor\b/.test(ask) ? counted : (text.match(/\p{L}+/gu) ?? []);
  const known = new Set([...FILLERS, ...repeated].map(stem));
  if (!words.every((word) => known.has(word))) return false;
  if (unit.measures === "") return counted.map(stem).some((word) => words.slice(0, 2).includes(word));

  const names = [counted.slice(0, 2).join(" "), ...counted, ...[...ask.matchAll(EXPRESSED_IN)].map(([, name]) => name)];
  const named = [/\bhow old\b/i.test(ask) ? "years" : undefined, ...names].map((name) => name && knownUnit(name));
  const asked = named.find(Boolean);
  if (asked) return isSame(asked, unit);
  const currencies = text.match(/\p{Sc}(?= ?\.?\d)|(?<=\d ?)(?:[€£]|dollars?\b|euros?\b|cents?\b)/gu) ?? [];
  return currencies.length > 0 && currencies.every((sign) => isSame(currencyOf(sign), unit));
}

export function asksForSet(question: string): boolean {
  const text = question.slice(-MAX_QUESTION_LENGTH);
  return (
    /\b(?:roots|solutions|zeros|solve|find all|all (?:the )?(?:possible |real )?values)\b/i.test(text) &&
    !/order|sort|respectively|system|pair|triple|\b[a-z]\$? and \$?[a-z]\b/i.test(text)
  );
}

function isSame(a: Unit | undefined, b: Unit): boolean {
  return a?.measures === b.measures && areEqual(a.size, b.size);
}
