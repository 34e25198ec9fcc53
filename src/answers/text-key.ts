import { MAX_MATH_LENGTH } from "./math/normalize.js";
import { numberWordsToDigits } from "./math/number-words.js";

/** Short text without case, accents, articles or punctuation, except what changes a number or a name like C++. */
export function textKey(text: string): string {
  if (text.length > MAX_MATH_LENGTH) return text.toLowerCase().replace(/\s+/g, " ").trim();
  const words = numberWordsToDigits(text)
    .normalize("NFKD")
    .toLowerCase()
    .replace(/(?<=[a-z])\p{M}+/gu, "")
    .replace(/(?<=\d),(?=\d{3}\b)|['’]|(?<=\b[a-z])\.(?=[a-z]\b)/g, "")

    .replaceAll("&", " and ")
    .match(/(?:(?<![\p{L}\p{N}])[-−](?=\d))?[\p{L}\p{N}\p{M}]+(?:[./:]\d+)*[+#]*|[√<>=^]/gu);
  const meaningful = words?.filter((word) => !/^(?:a|an|the)$/.test(word) || (word === "a" && word === words.at(-1)));
  return (meaningful?.length ? meaningful : words)?.join(" ") ?? text.trim();
}
