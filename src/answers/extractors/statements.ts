import { MAX_MATH_LENGTH } from "../math/normalize.js";

/** What follows a phrase such as "The answer is". */
export interface Statement {
  /** To the end of the sentence. */
  text: string;
  start: number;
  end: number;
  /** It was announced as final, so it outranks an earlier box. */
  isFinal: boolean;
}

const MAX_STATEMENTS = 12;
const MARKER = new RegExp(
  [
    String.raw`\b(?:final |correct )?(?:answer|(?<=(?:correct|best|right) )(?:option|choice))s?[* ]{0,3}` +
      String.raw`(?:(?:to|for) [\w ]{1,30}? )?(?:(?:is|are|would be|will be|should be|must be)\b|[:=：])`,
    String.raw`\bfinal answer[* ]{0,3}$`,
    // Not a Markdown heading such as "#### 2. Add them".
    String.raw`####(?= {0,2}[-$]{0,2}\d[\d,./]{0,30} {0,2}$)`,
    String.raw`^A:(?= ?[-$]{0,2}\.?\d)`,
    "<answer>",
  ].join("|"),
  "gim",
);
const SENTENCE_END =
  /\n|<\/?[a-z|_]{4}|(?<!\b(?:[A-Z]|Mrs?|Ms|Dr|St|Mt|Jr|vs|[ap]\.m)|\.\.)[.?](?:\*\*)? (?=[A-Z([])|! (?=[A-Z])/;
const DISPLAY_MATH = /^(?:\$\$[^$]*\$\$|\\\[.*?\\\])/s;

/** The reply's last few statements of an answer, the latest first. */
export function findStatements(reply: string): Statement[] {
  return [...reply.matchAll(MARKER)]
    .slice(-MAX_STATEMENTS)
    .reverse()
    .map((match) => {
      const after = match.index + match[0].length;
      const window = reply.slice(after, after + MAX_MATH_LENGTH);
      const skipped = /^(?:[\s:]|\*{1,2}(?=[\s:]))*/.exec(window)?.[0].length ?? 0;
      const rest = window.slice(skipped);
      const text = DISPLAY_MATH.exec(rest)?.[0] ?? firstSentence(rest);
      const opensLine = /(?:^|\n)\W{0,3}(?:the )?$/i.test(reply.slice(Math.max(0, match.index - 9), match.index));
      const isFinal = /final/i.test(match[0]) || opensLine;
      return { text: text.trim(), start: match.index, end: after + skipped + text.length, isFinal };
    })
    .filter(({ text }) => text !== "" && !/^not\b/.test(text));
}

export function firstSentence(text: string): string {
  return text.slice(0, SENTENCE_END.exec(text)?.index);
}

/** Cuts off the justification in "25, because 25 + 17 = 42" and in "25 (42 - 17 = 25)". */
export function withoutReason(text: string): string {
  return (
    text.split(
      /,? \(?(?:because|since|which|given that|i\.e\.)(?= |,)|, (?:as|but|not) | \((?=[^()]{1,100}=[^()]{1,100}\)\.?$)/i,
    )[0] ?? ""
  );
}
