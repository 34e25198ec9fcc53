/** HotpotQA's exact match and F1, by the rules of its official evaluation. */

const ASCII_PUNCTUATION = /[!-/:-@[-`{-~]/g;
/** The official word boundary knows every script's letters; JavaScript's `\b` does not. */
const ARTICLE = /(?<![\p{L}\p{N}])(?:a|an|the)(?![\p{L}\p{N}])/gu;
const VERDICTS = ["yes", "no", "noanswer"];

function wordsOf(text: string): string[] {
  return text.toLowerCase().replace(ASCII_PUNCTUATION, "").replace(ARTICLE, " ").match(/\S+/g) ?? [];
}

export function hotpotExactMatch(answer: string, gold: string): boolean {
  return wordsOf(answer).join(" ") === wordsOf(gold).join(" ");
}

export function hotpotF1(answer: string, gold: string): number {
  const [given, wanted] = [wordsOf(answer), wordsOf(gold)];
  const isVerdict = [given, wanted].some((words) => VERDICTS.includes(words.join(" ")));
  if (isVerdict) return Number(hotpotExactMatch(answer, gold));

  const unmatched = new Map<string, number>();
  for (const word of wanted) unmatched.set(word, (unmatched.get(word) ?? 0) + 1);
  let shared = 0;
  for (const word of given) {
    const left = unmatched.get(word) ?? 0;
    if (left > 0) shared++;
    unmatched.set(word, left - 1);
  }
  return shared === 0 ? 0 : (2 * shared) / (given.length + wanted.length);
}
