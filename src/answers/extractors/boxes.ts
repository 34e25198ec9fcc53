import { MAX_MATH_LENGTH } from "../math/normalize.js";

export interface BoxedText {
  content: string;
  start: number;
  end: number;
}

const MAX_BOXES = 40;
const BOX_COMMAND = /\\(?:boxed|fbox|framebox)(?![a-z]) {0,2}/g;
const DECORATION = /\\(?:text|mbox|q?quad)|\\[()[\],;: ]|[\s$\\{}*]/g;

/** The last box, joined into a list with the boxes that lead up to it: "\boxed{1} and \boxed{2}". */
export function lastBox(reply: string): BoxedText | undefined {
  const boxes = findBoxes(reply);
  const last = boxes.pop();
  if (!last) return undefined;
  const contents = [last.content];
  let start = last.start;
  let joint = ", ";
  for (const box of boxes.reverse()) {
    const gap = reply.slice(box.end, start);
    if (!joinsBoxes(gap)) break;
    if (/\bor\b/.test(gap)) joint = " or ";
    contents.unshift(box.content);
    start = box.start;
  }
  const isRepeat = contents.every((content) => content === last.content);
  return { content: isRepeat ? last.content : contents.join(joint), start, end: last.end };
}

function findBoxes(reply: string): BoxedText[] {
  const boxes: BoxedText[] = [];
  for (const match of [...reply.matchAll(BOX_COMMAND)].slice(-MAX_BOXES)) {
    if (match.index < (boxes.at(-1)?.end ?? 0)) continue;
    const open = match.index + match[0].length;
    const argument = readArgument(reply.slice(open, open + 4 * MAX_MATH_LENGTH));
    const content = argument?.content.trim();
    if (argument && content) boxes.push({ content, start: match.index, end: open + argument.length });
  }
  return boxes;
}

function readArgument(text: string): { content: string; length: number } | undefined {
  if (!text.startsWith("{")) {
    const content = /^[^\s$]*/.exec(text)?.[0] ?? "";
    return /^-?\w/.test(content) ? { content, length: content.length } : undefined;
  }
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === "\\") index++;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return { content: text.slice(1, index), length: index + 1 };
  }
  // The closing brace was forgotten, so the formula ends where its line or its delimiter does.
  const content = text.slice(1).split(/\n|(?<!\\)\$/)[0] ?? "";
  return { content, length: content.length + 1 };
}

function joinsBoxes(gap: string): boolean {
  if (gap.length > 60) return false;
  return /^ ?$/.test(gap) || /^(?:[,;]|[,;]?(?:and|or))(?:[a-z](?:_\d)?=)?$/.test(gap.replace(DECORATION, ""));
}
