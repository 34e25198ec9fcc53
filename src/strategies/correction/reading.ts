/** Reads what a critic wrote, and whether a revision means its answer. */
import { lastBox } from "../../answers/extractors/boxes.js";
import { fencedBlocks } from "../../answers/extractors/code.js";
import { findStatements } from "../../answers/extractors/statements.js";
import type { Task } from "../../runtime/prompt.js";

export type CheckVerdict = "right" | "wrong";

const VERDICT_LABEL = /\bverdict( is| \(right or wrong\))?(?=[^a-z]{0,16}([a-z][^\n]{0,80}))/gi;
const VERDICT_WORD =
  /^(?:(?:it|(?:the|this) (?:proposed |final )?(?:answer|reply|response|solution|code)) is )?(not )?(right|correct|wrong|incorrect)\b(?!\W{0,3}(?:or\b|\/))/i;
const LONE_WORD = /^[^a-z]{0,8}([a-z]+)(?:[^a-z]{0,8}$|["”]?[.,:!] |"? [-–—] )/i;

const unstyled = (text: string): string => text.replace(/\\(?:boxed|text(?:bf)?|mathrm)\b|[*_`]/g, "");

function verdictIn(words: string | undefined): CheckVerdict | undefined {
  const [, not, word] = VERDICT_WORD.exec(words ?? "") ?? [];
  if (word === undefined) return undefined;
  return /^(right|correct)$/i.test(word) === (not === undefined) ? "right" : "wrong";
}

/**
 * The last verdict given. "Verdict:" outranks "the verdict is", which a closing remark may hold. Both words together,
 * as in an echo of the instruction, are none.
 */
export function readVerdict(text: string): CheckVerdict | undefined {
  const plain = unstyled(text).trim();
  const labels = [...plain.matchAll(VERDICT_LABEL)];
  const inProse = labels.filter(([, tail]) => tail === " is");
  const labelled = [...inProse, ...labels.filter((label) => !inProse.includes(label))];
  const stated = labelled.map(([, , words]) => verdictIn(words)).findLast(Boolean);
  if (stated) return stated;
  // With no label, it may be a last line of one word, or open the reply.
  const lines = plain.split("\n").map((line) => line.trim());
  const closing = /^[^a-z]{0,8}([a-z]+)[^a-z]{0,8}$/i.exec(lines.at(-1) ?? "");
  return verdictIn(closing?.[1]) ?? (labels.length > 0 ? undefined : verdictIn(LONE_WORD.exec(lines[0] ?? "")?.[1]));
}

const LIST_MARK =
  /^(?:#{1,6} )?(?:\*\*)?(?:(?:[-*•] )?(?:\*\*)?(?:q(?:uestion|uery)? ?|check )?\d{1,2}(?:\*\*)?[.):]|[-*•])(?:\*\*)?\s+/i;

/** Where items are marked, the lines before the first are a preamble, and a paragraph after the last is a remark. */
function listIn(lines: readonly string[]): readonly string[] {
  const isMarked = (line: string): boolean => LIST_MARK.test(line);
  if (!lines.some(isMarked)) return lines;
  const gap = lines.indexOf("", lines.findLastIndex(isMarked));
  return lines.slice(lines.findIndex(isMarked), gap < 0 ? undefined : gap);
}

/** The distinct items of a list, one a line, without their marks or a heading. */
export function readList(text: string): string[] {
  const items = listIn(text.split("\n").map((line) => line.trim())).map((line) =>
    line
      .replace(LIST_MARK, "")
      // Two stars between operands are Python's power.
      .replace(/^\*\*|(?<=[^\s\w)])\*\*(?=\s|$)|\*\*$/g, "")
      .replace(/^["“`](?!.*" ")(.*)["”`]$/, "$1")
      .trim(),
  );
  return [...new Set(items.filter((item) => /\p{L}/u.test(item) && !/^```|^#{1,6} |:$/.test(item)))];
}

/** Each item up to its last question mark: what follows is an answer that was written with the draft in view. */
export function readQuestions(text: string): string[] {
  const questions = readList(text).map((item) => /^.*[?？؟]/.exec(item)?.[0]);
  return [...new Set(questions.filter((question) => question !== undefined))];
}

/** The last fenced block that prints, since others may hold a formula or the expected output. */
export function readProgram(text: string): string | undefined {
  const blocks = fencedBlocks(text);
  if (blocks.length === 0) return /^print\(/m.test(text) ? text : undefined;
  return blocks.findLast((block) => /\bprint\(/.test(block)) ?? blocks[0];
}

/** The language that a reply's last fence names, unless that is Python. */
export function otherLanguage(text: string): string | undefined {
  const named = [...text.matchAll(/^ {0,8}(?:```|~~~) ?([\w+#-]{1,30})\s*$/gm)].at(-1)?.[1];
  return named === undefined || /^(?:py|text|plain|output|console)/i.test(named) ? undefined : named;
}

/** A result, a stressed word, or a sentence that draws a conclusion. */
const CONCLUDES = /=|\*\*|^\W{0,4}(?:so|therefore|thus|hence|in (?:all|total))\b/i;
const LOWER_CASE_WORD = /(?<![\p{L}\\])\p{Ll}{2}/u;

/** Whether a reply states this answer or ends on it. An extractor also finds the 2 in "Sorry about step 2". */
export function statesAnswer({ extract, key, cue }: Task, text: string, answer: string): boolean {
  const gives = (part: string): boolean => {
    const found = extract(part);
    return found !== null && key(found) === key(answer);
  };
  if (lastBox(text) || findStatements(text).some(({ start, end }) => gives(text.slice(start, end)))) return true;
  const last = text.trim().split("\n").at(-1) ?? "";
  return (cue !== undefined && last.includes(cue.text)) || CONCLUDES.test(last) || !LOWER_CASE_WORD.test(last);
}
