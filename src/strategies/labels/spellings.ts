/**
 * The ways in which a model may write a label. Texts are compared as UTF-8 bytes, one character each, because a token
 * may end inside a character.
 */

import type { Labels } from "../../runtime/prompt.js";

/** What may come before a label: white space, a colon, emphasis, quotes and brackets. */
const LEAD_IN = /[\s:*"'`([]/;
const MAX_LEAD_IN = 6;
const WORD = /^[a-z\d]/i;

export const bytesOf = (text: string): string => Buffer.from(text).toString("latin1");

/** Where the lead-in before `start` begins. */
export function leadInStart(text: string, start: number): number {
  let from = start;
  while (from > 0 && start - from < MAX_LEAD_IN && LEAD_IN.test(text.charAt(from - 1))) from--;
  return from;
}

/** What the start of an answer may still become. */
export interface LabelMatch {
  /** The longest label that it has spelled in full. */
  whole: string | undefined;
  /** The labels that it has begun. */
  begun: string[];
  /** It holds only a lead-in so far, so any label may follow. */
  isLeadIn: boolean;
  /** The bytes that would finish each spelling. */
  endings: string[];
}

interface Spelling {
  bytes: string;
  label: string;
}

function casesOf(text: string): string[] {
  const lower = text.toLowerCase();
  // A bare "a" is a word, and not the option A.
  if (/^[A-Z]$/.test(text)) return [text, `(${lower}`];
  const capitalised = (words: string): string => words.charAt(0).toUpperCase() + words.slice(1);
  return [text, lower, capitalised(text), capitalised(lower), lower.replace(/\S+/g, capitalised), text.toUpperCase()];
}

/** A text that is written as given belongs to its own label, even where it is another's in a different case. */
function spellingsOf(texts: readonly (readonly [label: string, text: string])[]): Spelling[] {
  const given = new Set(texts.map(([, text]) => text));
  return texts.flatMap(([label, text]) =>
    [...new Set(casesOf(text))]
      .filter((spelled) => spelled !== "" && (spelled === text || !given.has(spelled)))
      .map((spelled) => ({ bytes: bytesOf(spelled), label })),
  );
}

function matchAmong(spellings: readonly Spelling[], written: string): LabelMatch {
  let leadIn = 0;
  // Above ASCII, a byte is part of a character and no white space.
  while (leadIn < MAX_LEAD_IN && written.charCodeAt(leadIn) < 128 && LEAD_IN.test(written.charAt(leadIn))) leadIn++;
  const isLeadIn = leadIn === written.length;
  let whole: Spelling | undefined;
  const begun = new Set<string>();
  const endings = new Set<string>();
  // A label may itself begin with a bracket or a quote.
  for (let skipped = 0; skipped <= leadIn; skipped++) {
    const text = written.slice(skipped);
    for (const spelling of spellings) {
      const { bytes, label } = spelling;
      if (bytes.length > text.length && bytes.startsWith(text)) {
        if (!isLeadIn) begun.add(label);
        endings.add(written === "" ? ` ${bytes}` : bytes.slice(text.length));
      } else if (text.startsWith(bytes) && !WORD.test(text.slice(bytes.length))) {
        if (bytes.length > (whole?.bytes.length ?? 0)) whole = spelling;
      }
    }
  }
  return { whole: whole?.label, begun: [...begun], isLeadIn: isLeadIn && !whole, endings: [...endings] };
}

/** Matches the bytes written after the cue. An option's own text counts for its letter, where no letter is meant. */
export function labelMatcher({ choices, options = {} }: Labels): (written: string) => LabelMatch {
  const labels = spellingsOf(choices.map((choice) => [choice, choice]));
  const texts = spellingsOf(
    Object.entries(options).flatMap(([letter, text]) =>
      choices.includes(letter) ? [[letter, text.trim().replace(/\.$/, "")] as const] : [],
    ),
  );
  return (written) => {
    const match = matchAmong(labels, written);
    return match.whole !== undefined || match.isLeadIn || match.begun.length > 0 ? match : matchAmong(texts, written);
  };
}
