/** Equal for two wordings of a problem that differ only in case, spacing and punctuation. */
export function problemKey(question: string): string {
  return question
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

/**
 * A stricter key, for removing duplicates: it keeps mathematical symbols. `problemKey` merges "5 + 3" with "5 - 3",
 * which is safe for splitting but here would drop a problem.
 */
export function duplicateKey(question: string): string {
  const signs = question.match(/[\p{Sm}\p{So}*/^%()]|-(?!\p{L}{2})|[.,](?=\d)|(?<=\d)!/gu) ?? [];
  return `${problemKey(question)} ${signs.join("")}`;
}
