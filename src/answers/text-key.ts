import { MAX_MATH_LENGTH } from "./math/normalize.js";
import { numberWordsToDigits } from "./math/number-words.js";
import { plainCharacters } from "./reading/spelling.js";

/** A unit's symbol in mixed case, alone or after a number: mW is not MW, and Mb is not MB. */
const SYMBOL = /(?<=^|\d ?)(?:[mp](?:W|Wh|V|A|Ah|Hz|J|N|Pa|Sv|Ω|M)|[KMGT](?:b|bps|bit)|M[gm])(?![\p{L}\d])/gu;
/** Words, numbers with what joins their digits, and every sign that is more than punctuation. */
const TOKEN = /\.?\d+(?:[.,:/]\d+)*|[\p{L}\p{M}]+|(?<=[\p{L}\d])[._](?=[\p{L}\d])|[^\s.,;:!?¡¿"“”„«»。、]/gu;
/** In "A minor" and "A positive" it is no article. */
const ARTICLE =
  /^an? (?!(?:positive|negative|plus|minus|major|minor|flat|sharp|and|or|to)\b)(?=\p{L}{2})|\bthe (?=\S)/gu;

const MARKS_OF_CODE = /[{}[\]<>=*|\\_`~^@]|:\/\//;
/** A leading zero, a path, or digits among letters of both cases. */
const MARKS_OF_ID = /^0\d+$|^[./]|\p{L}\/[^/.]{1,100}[/.]|\p{Ll}\d+\p{Lu}|\p{Lu}\d+\p{Ll}|\d\p{Ll}\p{Lu}\p{L}/u;

/** Whether it is code or an identifier, in which letter case and punctuation matter. */
export const looksLiteral = (text: string): boolean =>
  MARKS_OF_CODE.test(text) || (!/\s/.test(text) && MARKS_OF_ID.test(text));

/** Text without case, articles or punctuation. Signs stay, as in C++, O- and 5%. */
export function textKey(text: string): string {
  if (text.length > MAX_MATH_LENGTH) return text.replace(/\s+/g, " ").trim();
  const plain = plainCharacters(text).replace(/\s+/g, " ").trim();
  const words = numberWordsToDigits(plain)
    .toLowerCase()
    .replaceAll("ß", "ss")
    .replace(/(?<=(?<!\p{L})[a-z])\. ?(?=[a-z](?:[. ]|$))|(?<!\d)['’‘]/gu, "")
    .replace(/(?<=\d)"/g, "″")
    .replace(/(?<![\d,.])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)/g, (digits) => digits.replaceAll(",", ""))
    .replace(/(?<=\p{L}{2})-(?=\p{L})|(?<=\p{L})-(?=\p{L}{2})|(?<=\p{L}) - (?=\p{L}{2})/gu, " ")
    .replace(/(?<!&)&(?!&)/g, " and ")
    .replace(/^([^,]*,.*?),? +and /, "$1 ")
    .replace(ARTICLE, "")
    .match(TOKEN);
  return words ? [words.join(" "), ...(plain.match(SYMBOL) ?? [])].join("\n") : plain;
}
