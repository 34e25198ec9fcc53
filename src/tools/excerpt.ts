/** At most `maxLength` characters from the start, with a mark where some are left out. */
export function firstPart(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** The same from the end. */
export function lastPart(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `…${text.slice(1 - maxLength).replace(/^\p{Cs}/u, "")}`;
}

export function onOneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}
