/** Edits between two words; swapping two neighbours counts as one. */
function editDistance(a: string, b: string): number {
  let twoAbove: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        (above[j] as number) + 1,
        (row[j - 1] as number) + 1,
        (above[j - 1] as number) + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? (twoAbove[j - 2] as number) + 1 : Number.POSITIVE_INFINITY,
      );
    }
    [twoAbove, above] = [above, row];
  }
  return above[b.length] as number;
}

const MAX_WORD_LENGTH = 100;

/** The known word that `typed` most likely meant, if any is close. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  const word = typed.slice(0, MAX_WORD_LENGTH).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of known) {
    const lower = candidate.toLowerCase();
    const contained = Math.min(word.length, lower.length) >= 3 && (word.includes(lower) || lower.includes(word));
    const distance = Math.min(editDistance(word, lower), contained ? 2 : Number.POSITIVE_INFINITY);
    if (distance < bestDistance && distance < word.length) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** A sentence for an error message: the nearest known word, or else all of them. */
export function suggestion(typed: string, known: readonly string[]): string {
  const near = nearest(typed, known);
  return near === undefined ? `Use one of: ${known.join(", ")}.` : `Did you mean "${near}"?`;
}

/** Outside text, made short and safe to print inside a one-line message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_WORD_LENGTH ? `${text.slice(0, MAX_WORD_LENGTH)}…` : text);
}

/** `maxTokens` as the user typed it: `--max-tokens`. */
export function asFlag(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
