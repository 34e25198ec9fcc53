import { constantOf, map, type Quantity, relevantSamples } from "./quantity.js";
import { formatRational, nearbyFraction } from "./rational.js";
import { roundingTolerance } from "./rounding.js";
import { isDefined, multiply, type Scalar } from "./scalar.js";
import { type Amount, type Collection, hourOfDay, type Tuple, type Value } from "./value.js";

const CONSTANT_DIGITS = 12;
// Fewer than for a constant: any one of the samples falling across a rounding boundary would split a vote.
const SAMPLE_DIGITS = 10;
const MAX_GUESSED_DENOMINATOR = 100;

/** A canonical string: equal keys mean equal values. */
export function valueKey(value: Value): string {
  switch (value.kind) {
    case "amount":
      return amountKey(value);
    case "tuple":
      return tupleKey(value);
    case "list":
    case "set":
    case "union":
      return collectionKey(value);
    case "matrix": {
      const rows = value.rows.map((row) => row.map(amountKey).join(","));
      // A column votes with the same vector written as a point.
      return value.rows[0]?.length === 1 ? `(${rows.join(",")})` : `matrix(${rows.join(";")})`;
    }
    case "relation":
      if (value.curve) return quantityKey(value.curve);
      if (value.solution) return valueKey(value.solution);
      return value.links
        .map((link) => `${quantityKey(link.difference)}${link.operator}0`)
        .sort()
        .join("&");
    case "assignment":
      return valueKey(value.value);
    case "clock":
      return `${hourOfDay(value)}:${value.minute}:${value.second ?? 0}${value.zone ?? ""}`;
    case "day":
      return `day(${[value.year, value.month, value.day, value.weekday, value.separator].join(" ")})`;
    case "verbatim":
      return JSON.stringify(value.text);
  }
}

function amountKey(amount: Amount): string {
  const { quantity, unit, percent, base } = amount;
  const suffix = (percent ? "%" : "") + (base ? `_${base}` : "");
  if (!unit) return (roundedFraction(amount) ?? quantityKey(quantity)) + suffix;
  const converted = map(quantity, (value) => multiply(value, unit.size));
  return `${quantityKey(converted)}${suffix} ${JSON.stringify([unit.measures, unit.words])}`;
}

/** 0.333333 votes with 1/3, as every one of its digits is right. 0.3333334 does not. */
function roundedFraction(amount: Amount): string | undefined {
  if (!roundingTolerance(amount)) return undefined;
  const value = Number(amount.literal);
  const places = amount.literal?.split(".")[1]?.length ?? 0;
  // A program prints 0.1 + 0.2 with an error in the seventeenth digit.
  const tolerance = Math.max(0.5 * 10 ** -places, Number.EPSILON * Math.abs(value));
  const meant = nearbyFraction(value, tolerance, MAX_GUESSED_DENOMINATOR);
  return meant && formatRational(meant);
}

function tupleKey({ brackets, items, names }: Tuple): string {
  const entries = items.map((item, index) => ({ name: names?.[index] ?? "", key: valueKey(item) }));
  entries.sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  return `${brackets.at(0)}${entries.map(({ key }) => key).join(",")}${brackets.at(-1)}`;
}

function collectionKey({ kind, items, isOrdered }: Collection): string {
  if (isOrdered) return `list(${items.map(valueKey).join(",")})`;
  const isUnion = kind === "union" || items.some((item) => item.kind === "relation" && item.solution);
  return `${isUnion ? "union" : ""}{${[...new Set(items.map(valueKey))].sort().join(",")}}`;
}

function quantityKey(quantity: Quantity): string {
  const value = constantOf(quantity);
  if (value) return value.exact ? formatRational(value.exact) : rounded(value, CONSTANT_DIGITS);
  return `formula(${relevantSamples(quantity)
    .map((sample) => rounded(sample, SAMPLE_DIGITS))
    .join(" ")})`;
}

function rounded(value: Scalar, digits: number): string {
  if (!isDefined(value)) return "?";
  // Beyond the range of a double only the exact digits tell values apart; base 32 prints in linear time.
  if (value.exact && Number.isNaN(value.re))
    return `${value.exact.numerator.toString(32)}/${value.exact.denominator.toString(32)}`;
  return `~${value.re.toPrecision(digits)}${value.im === 0 ? "" : `+${value.im.toPrecision(digits)}i`}`;
}
