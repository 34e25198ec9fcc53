import { parseJson } from "../../support/json-value.js";
import { fencedBlocks } from "./code.js";
import { ownTurn } from "./reply.js";
import { findStatements } from "./statements.js";

const MAX_CANDIDATES = 50;

/** The last complete JSON value that fits. A fenced one outranks brackets in the prose after it. */
export function extractJson(written: string, fits: (value: unknown) => boolean = () => true): string | null {
  const reply = parseJson(written) === undefined ? ownTurn(written) : written;
  const statements = findStatements(reply).map(({ text }) => text.replace(/\.$/, ""));
  const candidates = [
    reply,
    ...fencedBlocks(reply).slice(-MAX_CANDIDATES).reverse(),
    ...bracketedSpans(reply)
      .slice(-MAX_CANDIDATES)
      .reverse()
      .sort((a, b) => asideRank(a) - asideRank(b)),
    ...statements,
  ];
  const isAnswer = (text: string): boolean => {
    const value = parseJson(text);
    return value !== undefined && fits(value);
  };
  return candidates.find(isAnswer)?.trim() ?? null;
}

/** Prose has brackets of its own: most often a citation or a box to tick, and sometimes a few numbers. */
function asideRank(span: string): number {
  if (/^(?:\[\d{0,3}\]|\[ \]|\{\})$/.test(span)) return 2;
  return /^\[[\d, ]{1,40}\]$/.test(span) ? 1 : 0;
}

/** Outermost spans only: a piece of an object that was cut off is not the answer. */
function bracketedSpans(text: string): string[] {
  const spans: string[] = [];
  const opener = /\{\s{0,200}["}]|\[\s{0,200}(?:[-\d"{[\]]|true|false|null)/g;
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    opener.lastIndex = endOfSpan(text, match.index);
    spans.push(text.slice(match.index, opener.lastIndex));
  }
  return spans;
}

/** Just past the bracket that closes the one at `start`. */
export function endOfSpan(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const character = text.charAt(index);
    if (inString) {
      if (character === "\\") index++;
      else inString = character !== '"' && character !== "\n";
    } else if (character === '"') inString = true;
    else if ("{[".includes(character)) depth++;
    // A round bracket ends an interval in the prose, such as [0, 1).
    else if ("}])".includes(character) && --depth === 0) return index + 1;
  }
  return text.length;
}
