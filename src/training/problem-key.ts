/** Equal for two wordings of a problem that differ only in case, spacing and punctuation. */
export function problemKey(question: string): string {
  return question
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

/** A split errs on the safe side by taking 5 + 3 and 5 - 3 for one problem. Counted once, one of them would be lost. */
export function twinKey(question: string): string {
  const signs = question.match(/[\p{Sm}\p{So}*/^%()]|-(?!\p{L}{2})|[.,](?=\d)|(?<=\d)!/gu) ?? [];
  return `${problemKey(question)} ${signs.join("")}`;
}
