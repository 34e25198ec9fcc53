/** At most `most` characters from the start, with a mark where some are left out. */
export function firstPart(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** The same from the end. */
export function lastPart(text: string, most: number): string {
  return text.length <= most ? text : `…${text.slice(1 - most).replace(/^\p{Cs}/u, "")}`;
}

export function onOneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}
