/** Reads the regular part of a JavaScript regular expression, which is known to be valid in Unicode mode. */
import type { Range } from "./gbnf.js";

export type Pattern =
  | { kind: "set"; ranges: Range[] }
  | { kind: "^" | "$" }
  | { kind: "sequence" | "either"; parts: Pattern[] }
  | { kind: "repeat"; part: Pattern; min: number; max: number };

/** The pattern looks around, refers back, or is too large. */
export class Unsupported extends Error {}

const MAX_LENGTH = 2000;
const MAX_NESTING = 32;
const PIECE =
  /\[(?:\\.|[^\]\\])*\]|\\(?:[pPu]\{[^}]*\}|ud[89ab]..\\ud[c-f]..|u....|x..|c.|.)|\((?:\?(?:<[^=!][^>]*>|.))?|(?:[*+?]|\{[\d,]+\})\??|./gisu;

let basicPlane: string | undefined;

/** Asks the regular expression engine which characters match. Those above U+FFFF are taken all or none. */
function rangesOf(atom: string): Range[] {
  const code = atom.codePointAt(0) as number;
  if (!/^[.[\\]/.test(atom)) return [[code, code]];
  // A character's index is its code, so a NUL stands in for each surrogate.
  basicPlane ??= Array.from({ length: 0x10000 }, (_, at) => String.fromCharCode(at >> 11 === 0x1b ? 0 : at)).join("");
  const runs = new RegExp(`${atom}+`, "gu");
  const ranges = [...basicPlane.matchAll(runs)].map(({ index, 0: run }): Range => [index, index + run.length - 1]);
  const takesAll = new RegExp(`^${atom}+$`, "u").test("\u{10000}\u{1F600}\u{10FFFF}");
  return takesAll ? [...ranges, [0x10000, 0x10ffff]] : ranges;
}

function countsOf(piece: string): { min: number; max: number } {
  const [min = "", max = min] = (
    { "*": "0,", "+": "1,", "?": "0,1" }[piece.charAt(0)] ?? piece.replace(/[{}?]/g, "")
  ).split(",");
  return { min: Number(min), max: max === "" ? Number.POSITIVE_INFINITY : Number(max) };
}

export function parsePattern(source: string): Pattern {
  if (source.length > MAX_LENGTH) throw new Unsupported();
  const pieces = [...(source.match(PIECE) ?? [])].reverse();
  const known = new Map<string, Range[]>();
  const group = (depth: number): Pattern => {
    const options: Pattern[][] = [[]];
    for (let piece = pieces.pop(); piece !== undefined && piece !== ")"; piece = pieces.pop()) {
      const parts = options.at(-1) as Pattern[];
      if (depth > MAX_NESTING || /^(\\[bBk1-9]|\(\?[^:<]|\(\?<$)/.test(piece)) throw new Unsupported();
      if (piece === "|") options.push([]);
      else if (piece === "^" || piece === "$") parts.push({ kind: piece });
      else if (piece.startsWith("(")) parts.push(group(depth + 1));
      else if (/^[*+?{]/.test(piece)) parts.push({ kind: "repeat", part: parts.pop() as Pattern, ...countsOf(piece) });
      else {
        known.set(piece, known.get(piece) ?? rangesOf(piece));
        parts.push({ kind: "set", ranges: known.get(piece) as Range[] });
      }
    }
    return { kind: "either", parts: options.map((parts) => ({ kind: "sequence", parts })) };
  };
  return group(0);
}
