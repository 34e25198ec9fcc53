/** Equal for two wordings of a problem that differ only in case, spacing and punctuation. */
export function problemKey(question: string): string {
  return question
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}
