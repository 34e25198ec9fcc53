/** The languages whose months, units, currencies and scales are known. Where two disagree on a word, the first wins. */
export const LOCALES = "en es fr de pt it nl ru pl tr id vi zh ja ko ar hi".split(" ");

/** Tables from `Intl` take tens of milliseconds to build, so each waits for the first answer that needs it. */
export function lazily<T>(build: () => T): () => T {
  let built: T | undefined;
  return () => (built ??= build());
}

/** A table by words in lower case and without a final full stop. */
export function tableOf<T>(entries: readonly (readonly [string | undefined, T])[]): Map<string, T> {
  return new Map(
    entries.toReversed().flatMap(([word, value]) => (word ? [[word.toLowerCase().replace(/\.$/, ""), value]] : [])),
  );
}

export function partOf(parts: readonly { type: string; value: string }[], type: string): string | undefined {
  return parts.findLast((part) => part.type === type)?.value;
}
