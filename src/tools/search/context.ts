import type { Passage } from "./passages.js";

const QUESTION_LABEL = /^question ?:/i;
const CONTEXT_LABEL = /^(?:context|passages?|documents?|article|story) ?:\s*/i;
const OPTION = /^\(?[A-Ja-j][.):] /;
const TITLED = /^([^\n]{1,100}?): (.+)$/s;
/** A shorter paragraph is an instruction or a premise, and nothing to look up. */
const MIN_CHARACTERS = 100;

/**
 * The paragraphs of context inside a question, without the question itself. It has some when it labels its
 * context, or when two or more long paragraphs stand beside the one that asks.
 */
export function contextParagraphs(question: string): Passage[] {
  if (question.includes("```")) return [];
  const paragraphs = question
    .split(/\n[ \t\r]*\n|\n(?=(?:question|context) ?:)/i)
    .map((paragraph) => paragraph.trim())
    .filter((paragraph) => paragraph !== "" && !OPTION.test(paragraph));
  const asking = askingParagraph(paragraphs);
  const others = paragraphs.filter((_, position) => position !== asking);
  const long = others.filter((paragraph) => paragraph.length >= MIN_CHARACTERS).length;
  const needed = QUESTION_LABEL.test(paragraphs[asking] ?? "") ? 1 : 2;
  if (long < needed && !others.some((paragraph) => CONTEXT_LABEL.test(paragraph))) return [];
  return others.map((paragraph) => titled(paragraph.replace(CONTEXT_LABEL, ""))).filter(({ text }) => text !== "");
}

function askingParagraph(paragraphs: readonly string[]): number {
  const labelled = paragraphs.findLastIndex((paragraph) => QUESTION_LABEL.test(paragraph));
  if (labelled >= 0) return labelled;
  const asking = paragraphs.findLastIndex((paragraph) => /[?？؟]$/m.test(paragraph));
  return asking >= 0 ? asking : paragraphs.length - 1;
}

function titled(paragraph: string): Passage {
  const [, title, text = paragraph] = TITLED.exec(paragraph) ?? [];
  return { title, text };
}
