/** Reads a number with its sign, scale, currency and unit. */
import { numberWordsToDigits } from "../math/number-words.js";
import { constant } from "../math/quantity.js";
import { add, fraction, multiply, negate, type Scalar } from "../math/scalar.js";
import { isProseWord } from "../math/tokens.js";
import type { Amount, Unit } from "../math/value.js";
import { type Numeral, readNumeral } from "./numerals.js";
import { currencyOf, knownUnit, unitOf } from "./units.js";

const MINUS = "- ?|(?:minus|negative|menos|moins|meno|минус) |[负負]|マイナス";
const OPENING = new RegExp(
  String.raw`^(?:(?:about|approximately|approx\.?|around|roughly|exactly|just|only) |[~≈=] ?)?` +
    String.raw`(?:(${MINUS})|\+)?(?:([a-z]{0,2}\p{Sc}|[a-z]{3}|rs\.?) ?)??(${MINUS})?(?=\.?\d)`,
  "iu",
);
/** "A loss of $20" is "$20 loss". */
const NAMED_AMOUNT =
  /^an? (?!half|third|quarter|fraction|root|square|cube|factor|multiple|power)([a-z]+) of (-?\p{Sc}?\d.*)$/iu;
const PERCENT = /^(?:%|per ?cent|pct|prozent|por ciento|pour cent)$/i;
/** Angles in degrees are written with and without the sign, so it is no unit. */
const SAYS_NOTHING = /^(?:°|deg|degrees?)$|(?:^| )(?:in total|in all|altogether|total|(?<=years? )old)$/i;
/** Words after a number that change its value, or go on to another. */
const NOT_A_UNIT =
  /^(?:x|pi|sqrt|root|squared|cubed|factorial|halves|(?:third|fourth|fifth|quarter)s? of|thirds|fourths|fifths|plus|minus|over|divided|multiplied|out|to|and|below|is|was|are)\b|\b(?:or|not)\b/i;
/** Another number may only qualify what was counted, as in "6 boxes of 12 eggs". */
const UNIT_WORDS =
  /^(?:[\p{L}°%'"/]|\p{Sc})(?:[\p{L}\p{M}\p{Sc} °%'’"./·-]|\^-?\d|(?<=m)[23]\b|(?<=\S (?:of|in|for|after|per|at|with|on|every|over) \$?)\d+)*$/u;

/** In `isAlgebra`, letters beside a number are its factors unless they are plainly a unit. */
export function readMeasure(typed: string, isAlgebra: boolean): Amount | undefined {
  const text = numberWordsToDigits(typed.replace(/^half(?: an?)?\b/i, "1/2").replace(NAMED_AMOUNT, "$2 $1"))
    .replace(/(?<=\d) point((?: \d)+)\b/, (_, places: string) => `.${places.replaceAll(" ", "")}`)
    .replace(/(?<=\d) and a half\b/, " 1/2");
  const [opening, outerMinus, sign, innerMinus] = OPENING.exec(text) ?? [];
  const currency = sign === undefined ? undefined : currencyOf(sign);
  if (opening === undefined || (sign && !currency) || (outerMinus && innerMinus)) return undefined;
  const numeral = readNumeral(text.slice(opening.length), currency !== undefined);
  if (!numeral) return undefined;
  const isNegative = Boolean(outerMinus ?? innerMinus);
  const amountOf = (value: Scalar): Amount => ({
    kind: "amount",
    quantity: constant(isNegative ? negate(value) : value),
  });

  const total = currency ? undefined : compoundTotal(numeral);
  if (total) return { ...amountOf(total.value), unit: total.unit, isCompound: true };
  const amount = { ...amountOf(numeral.value), literal: numeral.literal && (isNegative ? "-" : "") + numeral.literal };
  const words = numeral.rest
    .replace(/^-(?=\p{L}{3})/u, " ")
    .trim()
    .replace(SAYS_NOTHING, "");
  if (words === "") return { ...amount, unit: currency };
  if (PERCENT.test(words)) return currency ? undefined : { ...amount, percent: true };
  if (!UNIT_WORDS.test(words) || NOT_A_UNIT.test(words)) return undefined;
  const isAttached = /^[a-z]/i.test(numeral.rest);
  if (!isUnit(words, isAttached, isAlgebra)) return undefined;
  return { ...amount, unit: currency ? priced(currency, words) : unitOf(words) };
}

/** "2x" is a product and "12B" a seat, but "5kg" is a mass. */
function isUnit(words: string, isAttached: boolean, isAlgebra: boolean): boolean {
  const [first = ""] = /^[a-z]*/i.exec(words) ?? [];
  if (first === "") return !/^[α-ω](?![a-z])/i.test(words) || words === "Ω";
  if (first.length === 1) {
    if (isAttached) return !isAlgebra && /[mgshlLWV]/.test(first);
    return !isAlgebra || /[mgshL]/.test(first);
  }
  const isKnown = knownUnit(first) !== undefined;
  // A short run of letters in mixed case, such as mV, is a symbol too.
  if (isAlgebra) return isKnown || (!isAttached && (isProseWord(first) || /^[a-z][A-Z]/.test(first)));
  return isKnown || !isAttached;
}

/** "$5 an hour", "$5 each", or "$5 CAD", where the code says which dollar. */
function priced(currency: Unit, words: string): Unit {
  const named = knownUnit(words);
  if (named?.isMoney && (currency.measures === "USD" || named.measures === currency.measures)) return named;
  return unitOf(`${currency.measures}${words.startsWith("/") ? "" : " "}${words}`);
}

/** "2 hours 30 minutes": parts that measure one thing, each in a smaller unit than the last. */
function compoundTotal(first: Numeral): { value: Scalar; unit: Unit } | undefined {
  let [value, parts] = [fraction(0), 0];
  let last: Unit | undefined;
  for (let part: Numeral | undefined = first; part; parts++) {
    const [written = "", name = ""] = /^ ?([^\d,]{1,20}?)(?:,? and |,? ?)(?=\d|$)/.exec(part.rest) ?? [];
    const rest: string = part.rest.slice(written.length);
    if (rest === "" && parts === 0) return undefined;
    const unit = knownUnit(name === "m" && last?.measures === "Time" ? "min" : name);
    if (!unit || (last && (unit.measures !== last.measures || unit.size.re >= last.size.re))) return undefined;
    // With a comma and no subdivision, as in "5 km, 1200 m", it is a list.
    if (last && written !== "" && part.value.re * unit.size.re >= last.size.re) return undefined;
    value = add(value, multiply(part.value, unit.size));
    last = unit;
    if (rest === "") return { value, unit: { ...unit, size: fraction(1) } };
    part = readNumeral(rest, false);
  }
  return undefined;
}
