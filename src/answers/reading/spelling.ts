/** Takes off what is only styling. */
import { memoize } from "../../support/memoize.js";

const DIGIT = /\p{Nd}/u;

/** Without Markdown, LaTeX wrappers, quotes or the final full stop. */
export function plainText(text: string): string {
  return text
    .replace(/\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf)|mbox|boxed) ?\{([^{}]{0,300})\}/g, "$1")
    .replace(/\*\*(?![\w(])|(?<![\w)])\*\*|`|\\[()[\] ]/g, (mark) => (mark === "\\ " ? " " : ""))
    .replace(/\s+/g, " ")
    .trim()
    .replace(/(?<=.)[,;:。]$|(?<=.)(?<!\.\p{L}?)\.$/u, "")
    .replace(/^\$([^$]*)\$$|^["“'*«「]([^"“”]*)["”'*»」]$|^_([^_]+)_$/, "$1$2$3")
    .replace(/(?<=.)(?<!\.\p{L}?)[.,]$/u, "")
    .trim();
}

/** Unicode lays out every script's digits in runs from 0 to 9. */
const valueOfDigit = memoize((digit: string): string => {
  const point = digit.codePointAt(0) ?? 0;
  let zero = point;
  while (DIGIT.test(String.fromCodePoint(zero - 1))) zero--;
  return String((point - zero) % 10);
});

export function asciiDigits(text: string): string {
  return text
    .replace(/(?![0-9])\p{Nd}/gu, valueOfDigit)
    .replace(/(?<=\d)[٫．](?=\d)/g, ".")
    .replace(/(?<=\d)٬(?=\d)/g, ",");
}

/** One spelling of digits, dashes, powers, fractions and wide characters. */
export function plainCharacters(text: string): string {
  return asciiDigits(text)
    .replace(/[⁰¹²³⁴-⁹⁺⁻]+/g, "^$&")
    .replace(/(?<=\d)[¼-¾⅐-⅞]/g, " $&")
    .replace(/[º˚](?= ?[CF]\b)/g, "°")
    .normalize("NFKC")
    .replace(/[‐-―−]/g, "-")
    .replaceAll("⁄", "/")
    .replace(/[\u200b\u200e\u200f\u2060\ufeff]/g, "");
}

/** A value as it would be typed: `\$1{,}250\text{ cm}^{2}` becomes `$1,250 cm^2`. */
export function typedForm(text: string): string {
  const spaced = text.replace(/(?<=[\d}])(?=\\(?:text|mathrm|mbox))/g, " ").replace(/\\[,;: ]|~(?<=\d~)/g, " ");
  return plainCharacters(plainText(spaced))
    .replace(/\\([$%])/g, "$1")
    .replace(/\{,\}|,\\! ?/g, ",")
    .replace(/\^ ?(?:\{\\circ\}|\\circ)|\\degree/g, "°")
    .replace(/\^\{(-?\d)\}/g, "^$1")
    .replace(/ {2,}/g, " ");
}
