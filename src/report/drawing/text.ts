import { printable } from "../../support/printable.js";

/** Fonts that share their widths, so that text can be measured with no browser. */
export const FONT = "Helvetica, Arial, Liberation Sans, sans-serif";

export const LABEL_SIZE = 11;
export const LINE_HEIGHT = 13;

/** Character widths in ems, rounded up. Without a canvas, Vega takes every character to be 0.8 em wide. */
const WIDTHS: readonly (readonly [RegExp, number])[] = [
  [/[ijl'|]/, 0.23],
  [/[ ftI.,:;!/\\[\]]/, 0.28],
  [/[r()\-"{}`]/, 0.36],
  [/[cksvxyzJ]/, 0.5],
  [/[mM]/, 0.84],
  [/%/, 0.89],
  [/[A-VX-Zw&]/, 0.74],
  [/[a-z0-9_#$?*^]/, 0.56],
  [/[+−=<>~]/, 0.59],
];

/** No line of a chart shows more, and the cut keeps a huge name from slowing the drawing. */
const MAX_CHARACTERS = 300;

export function textWidth(text: string, size: number): number {
  let ems = 0;
  for (const character of text) {
    ems += WIDTHS.find(([pattern]) => pattern.test(character))?.[1] ?? (character.length > 1 ? 1.3 : 1.02);
  }
  return ems * size;
}

/** Text as one line of bounded length, without the characters that XML forbids. */
export function chartText(text: string): string {
  const cut = text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS)}…` : text;
  return printable(cut).replace(/[\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD");
}

/** Cuts out the middle, since the names of models and strategies tend to differ at their ends. */
export function fitText(text: string, size: number, width: number): string {
  let fitted = chartText(text);
  const characters = [...fitted];
  for (let kept = characters.length - 1; kept >= 2 && textWidth(fitted, size) > width; kept--) {
    const tail = Math.floor(kept / 2);
    fitted = `${characters.slice(0, kept - tail).join("")}…${characters.slice(-tail).join("")}`;
  }
  return fitted;
}

export function wrapText(text: string, size: number, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && textWidth(longer, size) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.map((line) => fitText(line, size, width));
}
