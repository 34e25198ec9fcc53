import { firstPart, onOneLine } from "../excerpt.js";

export interface Passage {
  title?: string | undefined;
  text: string;
}

/** Three passages and a question must fit a small model's context. */
const MAX_TEXT = 500;
const MAX_TITLE = 100;
export const MAX_PASSAGES = 3;

/** A text in pieces of whole sentences, where its sentences are short enough. Each piece keeps the title. */
export function cutIntoPassages({ title, text }: Passage): Passage[] {
  const line = onOneLine(text);
  const passages: Passage[] = [];
  for (let start = 0; start < line.length; ) {
    const length = pieceLength(line.slice(start, start + MAX_TEXT + 1));
    passages.push({ title, text: line.slice(start, start + length).trim() });
    start += length;
  }
  return passages;
}

function pieceLength(window: string): number {
  if (window.length <= MAX_TEXT) return window.length;
  const within = window.slice(0, MAX_TEXT);
  const atBreak =
    /^.{100,}(?:[\p{Ll}\p{Lo}\p{M}\d)"”][.!?।؟]["”)]? |[。！？])/u.exec(within) ?? /^.{100,} /.exec(within);
  return (atBreak?.[0] ?? within.replace(/\p{Cs}$/u, "")).length;
}

export function passageLine({ title = "", text }: Passage): string {
  const parts = [firstPart(onOneLine(title), MAX_TITLE), firstPart(onOneLine(text), MAX_TEXT)];
  return parts.filter((part) => part !== "").join(": ");
}
