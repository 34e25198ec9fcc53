import { readAmount } from "./amount.js";
import { splitOutside } from "./brackets.js";
import { readMatrix } from "./matrix.js";
import { combine } from "./quantity.js";
import { divide, isDefined } from "./scalar.js";
import { isWord, type MathTokens } from "./tokens.js";
import { INFINITY, MINUS_INFINITY, type TimeOfDay, type Value, type Verbatim } from "./value.js";

const WHOLE_LINE: Value = { kind: "tuple", brackets: "()", items: [MINUS_INFINITY, INFINITY] };
const NAMED_VALUES = new Map<string, Value>([
  ["\\infty", INFINITY],
  ["+ \\infty", INFINITY],
  ["- \\infty", MINUS_INFINITY],
  ["\\emptyset", { kind: "set", items: [] }],
  ["\\mathbb{R}", WHOLE_LINE],
  ["all real numbers", WHOLE_LINE],
]);

/** Reads tokens that hold no list and no relation. */
export function readAtom(tokens: MathTokens): Value {
  return (
    NAMED_VALUES.get(tokens.join(" ").replaceAll('"', "")) ??
    readClock(tokens) ??
    readMatrix(tokens) ??
    readRatio(tokens) ??
    readAmount(tokens) ??
    verbatim(tokens)
  );
}

export function verbatim(tokens: MathTokens): Verbatim {
  const spaced = tokens.map((token) => (isWord(token) ? token.slice(1).toLowerCase() : token)).join(" ");
  return { kind: "verbatim", text: spaced.replace(/\{ (\S+) \}/g, "$1") };
}

function readClock(tokens: MathTokens): TimeOfDay | undefined {
  const written = tokens.join("").replace(/["{}]/g, "").toLowerCase();
  const [, hour, minute, meridiem] = /^(\d\d?)(?::([0-5]\d))?(?:([ap])\.?m\.?)?$/.exec(written) ?? [];
  if ((minute ?? meridiem) === undefined || Number(hour) > (meridiem ? 12 : 24)) return undefined;
  const clock: TimeOfDay = { kind: "clock", hour: Number(hour), minute: Number(minute ?? 0) };
  return meridiem === "a" || meridiem === "p" ? { ...clock, meridiem } : clock;
}

function readRatio(tokens: MathTokens): Value | undefined {
  const items = splitOutside(tokens, [":"]).parts;
  if (items.length < 2) return undefined;
  const amounts = items.flatMap((item) => readAmount(item) ?? []);
  const [first, second] = amounts;
  if (!first || !second || amounts.length < items.length) return undefined;
  if (amounts.length > 2) return { kind: "tuple", brackets: ":", items: amounts };
  const quantity = combine(first.quantity, second.quantity, divide);
  return quantity.samples.some(isDefined) ? { kind: "amount", quantity } : undefined;
}
