/** Scripts that put no spaces between words, or that join particles to them. */
const UNSPACED = /([\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]+)/u;

/** MiniSearch multiplies a score by the number of terms that match, so these would otherwise decide the ranking. */
const STOP_WORDS = new Set(
  (
    "a an and are as at be by did do does for from had has have he her his how in is it its of on or s she that the " +
    "their this to was were what when where which who whom whose why with"
  ).split(" "),
);

/** Words without case, accents or a plural's s; in an unspaced script, each character and each pair. */
export function termsOf(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase();
  const words = plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words.flatMap((word) => word.split(UNSPACED).flatMap((part, place) => (place % 2 ? grams(part) : stem(part))));
}

function stem(word: string): string[] {
  return word === "" || STOP_WORDS.has(word) ? [] : [word.replace(/(?<=[a-z]{2}[a-rt-z])s$/, "")];
}

function grams(run: string): string[] {
  const characters = [...run];
  return [...characters, ...characters.slice(1).map((second, position) => characters[position] + second)];
}
