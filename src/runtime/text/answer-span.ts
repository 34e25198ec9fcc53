/** Finds where a reply spells the short answer that was extracted from it. */

export interface TextSpan {
  start: number;
  end: number;
}

const STATEMENT = /\banswer(?: is:?|:)|\\boxed\{/gi;
/** How far after its opening words a statement's answer may begin. */
const MAX_LEAD = 80;

/** The extractor drops a number's separators, and gives a label the case that the caller gave it. */
function patternOf(answer: string): RegExp {
  const literal = answer.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\d(?=\d)/g, "$&[, ]?");
  const before = /^\w/.test(answer) ? String.raw`(?<!\w|\d[.,])` : "";
  const after = /\d$/.test(answer) ? String.raw`(?![.,]?\d)` : /\w$/.test(answer) ? String.raw`(?!\w)` : "";
  // "a" is a word, and not the option A.
  return new RegExp(before + literal + after, answer.length > 1 ? "gi" : "g");
}

/** Its last statement, or else its last mention. Undefined where the reply has neither. */
export function answerSpan(reply: string, answer: string): TextSpan | undefined {
  const mentions = [...reply.matchAll(patternOf(answer))].map(({ index, 0: text }) => ({
    start: index,
    end: index + text.length,
  }));
  const statements = [...reply.matchAll(STATEMENT)].map(({ index, 0: text }) => index + text.length).reverse();
  for (const from of statements) {
    const stated = mentions.find(({ start }) => start >= from);
    if (stated && stated.start - from <= MAX_LEAD) return stated;
  }
  const [last] = statements;
  if (last === undefined) return mentions.at(-1);
  // It is stated in other words, such as an option's text for its letter.
  const [, lead = "", words] = /^(\s*)(.*[^\s.])/.exec(reply.slice(last)) ?? [];
  return words ? { start: last + lead.length, end: last + lead.length + words.length } : mentions.at(-1);
}
