/** What the words or signs beside a number measure. */
import { convert, MeasureKind, type Unit as UnitName } from "convert";
import { conversions } from "convert/conversions";
import { decimal, divide, fraction, multiply, power, type Scalar } from "../math/scalar.js";
import type { Unit } from "../math/value.js";
import { textKey } from "../text-key.js";
import { LOCALES, lazily, partOf, tableOf } from "./locales.js";

const ONE = fraction(1);
const MAX_UNIT_WORDS = 4;

/** After a number these are more often a word, a label or another unit than what the library takes them for. */
const DOUBTFUL =
  /^(?:[abcdprySMRCF]|an|are|ares|ca|pc|pt|pk|st|gr|md|mb|fn|ph|nt|cp|pm|(?:point|moment|turn|grade|shake|pica|kip|nit|stone|nibble)s?)$/;
const OTHER_SPELLINGS = Object.entries({
  hour: "hr hrs",
  minute: "mins",
  second: "sec secs",
  week: "wks",
  year: "yrs",
  kilogram: "kilo kilos kgs",
  kilometer: "kms",
  centimeter: "cm",
  milliliter: "cc",
  pound: "lb lbs",
  "kilowatt-hour": "kwh",
  "square meter": "sqm",
});
const RATES = new Map(Object.entries({ mph: "mi/h", kph: "km/h", kmh: "km/h", kmph: "km/h" }));
const TRANSLATED =
  "millimeter centimeter meter kilometer gram kilogram milliliter liter second minute hour day week month year".split(
    " ",
  );
const CURRENCIES = "USD EUR GBP JPY CNY INR KRW BRL CAD AUD MXN CHF".split(" ");

/** A month is no fixed number of days, and temperatures have different zeros, so those convert to nothing else. */
function sized(kind: MeasureKind, name: string, base: string): Unit {
  if (kind === MeasureKind.Temperature || kind === MeasureKind.Angle) return { measures: name, size: ONE };
  const months = { month: 1, year: 12, decade: 120, century: 1200, millennium: 12_000 }[name];
  if (months) return { measures: "months", size: fraction(months) };
  const ratio = Number(convert(1, name as UnitName).to(base as UnitName));
  const [digits = "", exponent] = ratio.toExponential(13).split("e");
  const size = multiply(decimal(digits), power(fraction(10), fraction(Number(exponent))));
  return { measures: MeasureKind[kind], size };
}

const money = (code: string, size: Scalar = ONE): Unit => ({ measures: code, size, isMoney: true });

const english = lazily(() => {
  const symbols = new Map<string, () => Unit>();
  const names = new Map<string, () => Unit>();
  for (const [kind, { units }] of conversions) {
    const base = units[0]?.names[0] ?? "";
    for (const unit of units) {
      const read = lazily(() => sized(kind, unit.names[0] ?? unit.symbols[0] ?? "", base));
      for (const symbol of unit.symbols) symbols.set(symbol.normalize("NFKC"), read);
      for (const name of unit.names) names.set(name.toLowerCase(), read);
    }
  }
  for (const [name, spellings] of OTHER_SPELLINGS) {
    const read = names.get(name);
    if (read) for (const spelling of spellings.split(" ")) names.set(spelling, read);
  }
  return { symbols, names };
});

const EVERYDAY_MONEY = tableOf<Unit>([
  ...["$", "us$", "dollar", "dollars"].map((word) => [word, money("USD")] as const),
  ...["¢", "cent", "cents"].map((word) => [word, money("USD", fraction(1, 100))] as const),
  ...["€", "euro", "euros"].map((word) => [word, money("EUR")] as const),
  // Several countries share each of these.
  ["¥", money("¥")],
  ["rs", money("rupees")],
  ["rupees", money("rupees")],
]);

const currencyCodes = lazily(() => new Set(Intl.supportedValuesOf("currency")));

const currencySigns = lazily(() =>
  tableOf(
    CURRENCIES.flatMap((currency) => {
      const sign = partOf(new Intl.NumberFormat("en", { style: "currency", currency }).formatToParts(1), "currency");
      return [sign, currency].map((word) => [word, money(currency)] as const);
    }),
  ),
);

/** The words that each language writes after one, a few and many. */
function wordsFor(options: Intl.NumberFormatOptions, part: string): (string | undefined)[] {
  return LOCALES.flatMap((locale) => {
    const format = new Intl.NumberFormat(locale, { ...options, minimumFractionDigits: 0 });
    return [1, 3, 25].map((count) => partOf(format.formatToParts(count), part));
  });
}

const translated = lazily(() =>
  tableOf<Unit | undefined>([
    ...TRANSLATED.flatMap((unit) =>
      wordsFor({ style: "unit", unit, unitDisplay: "long" }, "unit").map(
        (word) => [word, english().names.get(unit)?.()] as const,
      ),
    ),
    ...CURRENCIES.slice(0, 6).flatMap((currency) =>
      wordsFor({ style: "currency", currency, currencyDisplay: "name" }, "currency").map(
        (word) => [word, money(currency)] as const,
      ),
    ),
  ]),
);

/** The currency of a sign or code, which may stand before a number. */
export function currencyOf(sign: string): Unit | undefined {
  const lower = sign.toLowerCase().replace(/\.$/, "");
  const known = EVERYDAY_MONEY.get(lower) ?? currencySigns().get(lower);
  return known ?? (/\p{Sc}/u.test(sign) || currencyCodes().has(sign) ? money(sign) : undefined);
}

function singleUnit(written: string): Unit | undefined {
  const word = written
    .replace(/\.$|\^(?=[23]$)/g, "")
    .replace(/^(?:° ?|deg(?:rees?)? )(?=[CF]$)/i, "°")
    .replace(/^(?:°|degrees?) (?=celsius|fahrenheit|kelvin)/i, "");
  if (DOUBTFUL.test(word)) return undefined;
  const { symbols, names } = english();
  const lower = word.toLowerCase();
  // Capitals change what m, p and b stand for, but not FT or KG.
  const symbol = word.startsWith("°")
    ? word.toUpperCase()
    : /^[^mpb]{2,}$/i.test(word) && !symbols.has(word)
      ? lower
      : word;
  const read = symbols.get(symbol) ?? names.get(lower);
  if (read) return DOUBTFUL.test(lower) && word.length > 2 ? undefined : read();
  return currencyOf(word) ?? translated().get(lower);
}

/** A unit or a rate such as "km/h", and nothing more. */
export function knownUnit(written: string): Unit | undefined {
  const [top = "", bottom, ...more] = (RATES.get(written.toLowerCase()) ?? written).split(/ ?\/ ?| (?:per|an?) /i);
  if (more.length > 0 || top.split(" ").length > MAX_UNIT_WORDS) return undefined;
  const unit = singleUnit(top);
  if (!unit || bottom === undefined) return unit;
  const per = singleUnit(bottom);
  return per && { measures: `${unit.measures}/${per.measures}`, size: divide(unit.size, per.size) };
}

/** Any words after a number. Those that name no known unit, such as "eggs", equal only the same words. */
export function unitOf(written: string): Unit {
  const known = knownUnit(written);
  if (known) return known;
  const words = written.replaceAll("/", " per ").split(/ +/);
  for (let count = Math.min(MAX_UNIT_WORDS, words.length - 1); count > 0; count--) {
    const head = words.slice(0, count).join(" ");
    const unit = /^in$/i.test(head) ? undefined : knownUnit(head);
    if (unit) return { ...unit, words: textKey(words.slice(count).join(" ")) };
  }
  // The number is put back so that a symbol such as mV keeps its case.
  const name = textKey(`1 ${words.join(" ")}`).slice(2);
  return { measures: "", size: ONE, words: /^\p{L}$/u.test(written) ? written : name };
}
