/** Tells the user when the gold answers do not fit the formats. They never change a format themselves. */

import type { AnswerFormat, AnswerType } from "../../answers/answer-type.js";
import { choicesIn } from "../../answers/extractors/choice.js";
import { MAX_WORDS } from "../../answers/extractors/text.js";
import { formatOfGold, goldAnswer } from "../../answers/gold.js";
import { readValue } from "../../answers/reading/read.js";
import { typedForm } from "../../answers/reading/spelling.js";
import { quote } from "../../support/suggest.js";
import type { DatasetOptions } from "../options.js";
import { commonest } from "./formats.js";

interface Graded {
  answer: string;
  format: AnswerFormat;
}

const MAX_EXAMINED = 500;
const MAX_LABELS = 10;
const LABEL = /^[\p{L}\p{N}][\p{L}\p{N}_ /-]{0,29}$/u;

const MIN_MISMATCH_SHARE = 0.1;

/** The formats whose instruction can bring out a gold answer of each type. */
const COMPATIBLE_TYPES: Readonly<Record<AnswerType, readonly AnswerType[]>> = {
  number: ["number", "math", "text"],
  math: ["number", "math", "text"],
  choice: ["text", "math"],
  text: ["text"],
  code: ["code"],
  json: ["json"],
  free: ["code"],
};

export function formatWarnings(all: readonly Graded[], { answerType, choices }: DatasetOptions): string[] {
  const unlisted = all.filter((graded) => graded.format.type === "choice" && !isListed(graded));
  if (answerType === undefined && !choices) {
    const warning = labelWarning(all) ?? typeWarning(all);
    return warning === undefined ? [] : [warning];
  }
  if (!unlisted[0]) return [];
  const count = `${unlisted.length} of ${all.length} gold answers, such as ${quote(unlisted[0].answer)},`;
  return [`${count} are not among the choices and can never be matched. List them all with --choices.`];
}

function isListed({ answer, format }: Graded): boolean {
  return choicesIn(answer, format).length === 1;
}

function labelWarning(all: readonly Graded[]): string | undefined {
  if (all.every((graded) => graded.format.type === "choice" && isListed(graded))) return undefined;
  const labels = [...new Map(all.map(({ answer }) => [answer.toLowerCase(), answer])).values()].sort();
  const areFew = labels.length >= 2 && labels.length <= Math.min(MAX_LABELS, all.length / 2);
  if (!areFew || !labels.every((label) => LABEL.test(label))) return undefined;
  const askedForNumbers = all.some(({ format }) => format.type === "number" || format.type === "math");
  if (askedForNumbers && labels.every((label) => /^\d/.test(label))) return undefined;
  const list = labels.join(",");
  const fix = `Add --choices ${list.includes(" ") ? quote(list) : list}.`;
  return `The gold answers are ${labels.length} labels, but the model is not told to choose among them. ${fix}`;
}

function typeOfGold(gold: string): AnswerType {
  const answer = goldAnswer(gold);
  const { type } = formatOfGold(answer);
  // The instruction for a number or for JSON does not suit a date, a time or a list of words.
  const isAmount = readValue(typedForm(answer), "number")?.kind === "amount";
  if ((type === "number" && !isAmount) || (type === "json" && answer.startsWith('["'))) return "text";
  return type !== "json" && /(?:\p{L}{2,}\W+){3}/u.test(answer) && answer.split(/\s+/).length > MAX_WORDS
    ? "free"
    : type;
}

function typeWarning(all: readonly Graded[]): string | undefined {
  const step = Math.ceil(all.length / MAX_EXAMINED);
  const sample = all.filter((_, index) => index % step === 0).map((one) => ({ ...one, gold: typeOfGold(one.answer) }));
  // Text suits a year among names, but is a poor way to ask for a whole file of bare numbers.
  const allNumbers = sample.every(({ answer }) => /^-?[\d.,]+$/.test(goldAnswer(answer)));
  const mismatches = sample.filter((one) => {
    const { type } = one.format;
    if (type === "choice") return !isListed(one);
    return type !== "code" && (!COMPATIBLE_TYPES[one.gold].includes(type) || (allNumbers && type === "text"));
  });
  const suggested = commonest(mismatches.map(({ gold }) => gold));
  const example = mismatches.find(({ gold }) => gold === suggested);
  if (!example || mismatches.length < MIN_MISMATCH_SHARE * sample.length) return undefined;
  const problem = `The answer type ${example.format.type} was guessed from the questions, but gold answers such as ${quote(example.answer)} suggest ${suggested}`;
  const scorer = suggested === "free" ? " with --scorer judge:MODEL or --scorer f1" : "";
  return `${problem}. If that is right, add --answer-type ${suggested}${scorer}.`;
}
