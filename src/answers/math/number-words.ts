const SMALL = (
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen " +
  "seventeen eighteen nineteen"
).split(" ");
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const PARTS = "half third fourth fifth sixth seventh eighth ninth tenth".split(" ");

export const SCALE_WORDS = new Map([
  ["hundred", 100],
  ["thousand", 1e3],
  ["million", 1e6],
  ["billion", 1e9],
  ["trillion", 1e12],
]);

const DIGIT = `(?:${SMALL.slice(1, 10).join("|")})`;
const BELOW_HUNDRED = `(?:(?:${TENS.join("|")})(?:[ -]${DIGIT})?|${SMALL.join("|")})\\b`;
const SCALE = `(?:${[...SCALE_WORDS.keys()].join("|")})\\b`;
const NUMBER_PHRASE = new RegExp(
  `\\b(negative |minus )?((?:${BELOW_HUNDRED}|a(?= ${SCALE}))(?: ${SCALE}(?:(?: and)? ${BELOW_HUNDRED})?){0,8})` +
    `(?:[ -](${PARTS.join("s?|")}s?|halves|(?<=one.|three.)quarters?(?! [a-z]))\\b)?`,
  "gi",
);

/** Rewrites "twenty-five" as 25 and "two thirds" as 2/3. */
export function numberWordsToDigits(text: string): string {
  return text.replace(NUMBER_PHRASE, (_, sign: string | undefined, whole: string, part: string | undefined) => {
    const denominator = part ? `/${denominatorOf(part.toLowerCase())}` : "";
    return `${sign ? "-" : ""}${wholeNumberOf(whole.toLowerCase())}${denominator}`;
  });
}

function denominatorOf(word: string): number {
  if (word.startsWith("quarter")) return 4;
  return word === "halves" ? 2 : PARTS.indexOf(word.replace(/s$/, "")) + 2;
}

function wholeNumberOf(phrase: string): number {
  let [total, group] = [0, 0];
  for (const word of phrase.split(/[ -]/)) {
    const scale = SCALE_WORDS.get(word);
    if (scale === 100) group *= scale;
    else if (scale) [total, group] = [total + group * scale, 0];
    else if (TENS.includes(word)) group += 20 + 10 * TENS.indexOf(word);
    else if (word !== "and") group += word === "a" ? 1 : SMALL.indexOf(word);
  }
  return total + group;
}
