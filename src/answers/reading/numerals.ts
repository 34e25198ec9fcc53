/** Reads the number that a text begins with. */
import { SCALE_WORDS } from "../math/number-words.js";
import { add, decimal, divide, fraction, isDefined, multiply, type Scalar } from "../math/scalar.js";
import { LOCALES, lazily, partOf, tableOf } from "./locales.js";

export interface Numeral {
  value: Scalar;
  /** With a point and no grouping, when it is one plain number. */
  literal?: string;
  rest: string;
}

/** "1.250" is 1250 in some locales and 1.25 in others. With no final zero, no shorter decimal could match it. */
export const AMBIGUOUS_NUMBER = /(?<![\d.,])[1-9]\d{0,2}\.\d\d0(?![.,]?\d)/;

/** Each captures the whole part and the decimals. */
const LAYOUTS = [
  /^([1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?/,
  /^([1-9]\d{0,2}(?:[ '’]\d{3})+)(?:[.,](\d+))?/,
  // Four groups with no decimals may be a network address.
  /^([1-9]\d{0,2}(?:\.\d{3}){2}|[1-9]\d{0,2}(?:\.\d{3})+(?=,\d))(?:,(\d+))?/,
  /^(\d*)\.(\d+)/,
  /^(\d+)(?:,(\d+))?/,
];

const SHORT_SCALES = new Map(Object.entries({ k: 1e3, bn: 1e9, lakh: 1e5, lakhs: 1e5, crore: 1e7, crores: 1e7 }));
/** These are scales only in a sum of money: 5m is five metres. */
const MONEY_SCALES = new Map(Object.entries({ k: 1e3, m: 1e6, mn: 1e6, mm: 1e6, mil: 1e6, b: 1e9 }));

const translatedScales = lazily(() =>
  tableOf(
    LOCALES.flatMap((locale) => {
      const format = new Intl.NumberFormat(`${locale}-u-nu-latn`, { notation: "compact", compactDisplay: "long" });
      return [1e3, 1e4, 1e6, 1e8, 1e9].flatMap((size) =>
        [1, 2, 5].map((count) => {
          const parts = format.formatToParts(count * size);
          return [partOf(parts, "compact"), (count * size) / Number(partOf(parts, "integer"))] as const;
        }),
      );
    }),
  ),
);

export function readNumeral(text: string, isMoney: boolean): Numeral | undefined {
  let numeral = readFraction(text) ?? readDigits(text);
  for (let scaled = numeral; scaled; scaled = withScale(scaled, isMoney)) numeral = scaled;
  return numeral;
}

function readFraction(text: string): Numeral | undefined {
  const [written, whole = "0", top = "", bottom = ""] =
    /^(?:(\d+) )?([1-9]\d*)\/([1-9]\d*)(?![.,/]?\d)/.exec(text) ?? [];
  if (written === undefined) return undefined;
  return { value: add(decimal(whole), divide(decimal(top), decimal(bottom))), rest: text.slice(written.length) };
}

function readDigits(text: string): Numeral | undefined {
  for (const layout of LAYOUTS) {
    const [written, whole = "", places] = layout.exec(text) ?? [];
    if (written === undefined || /^[.,]?\d/.test(text.slice(written.length))) continue;
    const literal = (whole.replace(/\D/g, "") || "0") + (places ? `.${places}` : "");
    const value = decimal(literal);
    const isAmbiguous = AMBIGUOUS_NUMBER.test(written);
    return isDefined(value) && !isAmbiguous ? { value, literal, rest: text.slice(written.length) } : undefined;
  }
  return undefined;
}

function withScale({ value, rest }: Numeral, isMoney: boolean): Numeral | undefined {
  const [written, word = ""] = /^ ?([万萬亿億만억]|[\p{L}\p{M}]+(?![\p{L}\d/^]))/u.exec(rest) ?? [];
  if (written === undefined) return undefined;
  const lower = word.toLowerCase();
  const scale =
    (isMoney ? MONEY_SCALES.get(lower) : undefined) ??
    SCALE_WORDS.get(lower) ??
    SHORT_SCALES.get(word === "K" ? word : lower) ??
    (/^[a-z]{1,2}$/.test(lower) ? undefined : translatedScales().get(lower));
  return scale ? { value: multiply(value, fraction(scale)), rest: rest.slice(written.length) } : undefined;
}
