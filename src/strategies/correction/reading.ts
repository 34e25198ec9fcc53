/** Reads what a critic wrote. */

export type Verdict = "right" | "wrong";

const VERDICT_LINE = /\bverdict(?: is| \(right or wrong\))?[^a-z\n]{0,8}\n?[^a-z\n]{0,4}([a-z][^\n]{0,60})/gi;
const VERDICT_WORD =
  /^(?:(?:it|(?:the|this) (?:proposed |final )?(?:answer|reply|solution|code)) is )?(not )?(right|correct|wrong|incorrect)\b(?!\W{0,3}(?:or\b|\/))/i;

/** The last verdict given. Both words together, as in an echo of the instruction, are none. */
export function readVerdict(text: string): Verdict | undefined {
  const lines = [...text.matchAll(VERDICT_LINE)].map(([, rest]) => rest as string);
  // A reply of one line may leave the label out.
  lines.unshift(...(/^\W{0,8}(\w+)(?:[.,:!*"][^\n]*)?$/.exec(text.trim())?.slice(1) ?? []));
  const [, not, word] = lines.map((line) => VERDICT_WORD.exec(line)).findLast(Boolean) ?? [];
  if (word === undefined) return undefined;
  return /^(right|correct)$/i.test(word) === (not === undefined) ? "right" : "wrong";
}

const LIST_MARK = /^(?:[-*•]|(?:q(?:uestion|uery)? ?)?\d{1,2}[.):])\s+/i;

/** The distinct items of a list, one a line, without their marks or a heading. */
export function readList(text: string): string[] {
  const items = text.split("\n").map((line) =>
    line
      .trim()
      .replace(LIST_MARK, "")
      .replace(/^(\*\*|["“`])(.*)(\*\*|["”`])$/, "$2")
      .trim(),
  );
  return [...new Set(items.filter((item) => /\p{L}/u.test(item) && !/^```|:$/.test(item)))];
}

/** Each item up to its last question mark: what follows is an answer that was written with the draft in view. */
export function readQuestions(text: string): string[] {
  const questions = readList(text).map((item) => /^.*[?？؟]/.exec(item)?.[0]);
  return [...new Set(questions.filter((question) => question !== undefined))];
}
