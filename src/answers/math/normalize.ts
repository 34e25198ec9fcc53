import { numberWordsToDigits } from "./number-words.js";

/** Longer answers are compared as text. Everything that reads maths relies on this bound. */
export const MAX_MATH_LENGTH = 1000;

const SYMBOLS = new Map(
  Object.entries({
    "−": "-",
    "–": "-",
    "—": "-",
    "×": "*",
    "·": "*",
    "⋅": "*",
    "∗": "*",
    "÷": "/",
    "⁄": "/",
    "≤": "<=",
    "⩽": "<=",
    "≥": ">=",
    "⩾": ">=",
    "≠": "\\ne ",
    "≈": "\\approx ",
    "±": "\\pm ",
    "∓": "\\mp ",
    "∞": "\\infty ",
    "∪": "\\cup ",
    "∈": "\\in ",
    "∅": "\\emptyset ",
    "∠": "\\angle ",
    ℝ: "\\mathbb{R}",
    "√": "\\sqrt ",
    "∛": "\\sqrt[3]",
    "∜": "\\sqrt[4]",
    º: "°",
    "˚": "°",
    "℃": "°C",
    "℉": "°F",
    "⌊": "\\lfloor ",
    "⌋": "\\rfloor ",
    "⌈": "\\lceil ",
    "⌉": "\\rceil ",
    "⟨": "(",
    "⟩": ")",
    π: "\\pi ",
    α: "\\alpha ",
    β: "\\beta ",
    γ: "\\gamma ",
    δ: "\\delta ",
    θ: "\\theta ",
    λ: "\\lambda ",
    μ: "\\mu ",
    σ: "\\sigma ",
    φ: "\\phi ",
    ω: "\\omega ",
  }),
);

const TEXT_COMMAND = /\\(?:text(?:bf|it|rm|sf|tt|normal|up)?|mathrm|[mh]box|emph|operatorname) ?\{([^{}]{0,200})\}/g;
const STYLE_COMMAND = /\\(?:math(?:bf|it|sf)|boldsymbol|bm|underline|vec|boxed|fbox)(?![a-z]) ?/g;

/** Applied in order, to text whose white space is single spaces. */
const REWRITES: readonly (readonly [RegExp, string])[] = [
  [/(\d) ?(?:, ?\\! ?|\{ ?, ?\} ?|\\[,;: ])(?=\d{3}(?!\d))/g, "$1"],
  [/(\d)\{,\}(?=\d)/g, "$1."],
  [/\\(?:left|right)\.|\\(?:left|right|[bB]igg?[lr]?|(?:display|text)style|(?:no)?limits)(?![a-zA-Z])/g, ""],
  [/\\(?:begin|end)\{(?:align|aligned|equation|gather)\*?\}|&(?= ?=)/g, " "],
  [/\\[,;:! ()[\]]|\\q?quad|[~`"“”]/g, " "],
  [/^ ?<([^<>]{1,100})> ?$/, "($1)"],
  // Units written as a fraction or in brackets.
  [/\\frac\{\\text\{([a-z ]{1,20})\}\}\{\\text\{([a-z ]{1,20})\}(?:\^\d)?\}(?= ?$)/gi, "\\text{$1 per $2}"],
  [/(?<=\d) {1,3}\(([a-z]{4,20}(?: [a-z]{2,20}){0,3})\)(?= {0,3}$)/g, " $1"],
  [/\\?\$|[€£¥₹¢]|\\(?:textdollar|euro|pounds)\b/g, ""],
  [/\\[dtc]frac/g, "\\frac"],
  [/\\(sin|cos|tan|cot|sec|csc|ln|log|pi)([abinrtxyz])\b/g, "\\$1 $2"],
  [/\\[dt]binom/g, "\\binom"],
  [/\\[lr]?vert\b|\\mid\b/g, "|"],
  [/\\langle\b/g, "("],
  [/\\rangle\b/g, ")"],
  [/\^ ?(?:\{ ?\\circ ?\}|\\circ)|\\(?:circ|degree|textdegree)\b/g, "°"],
  [/° ?(?:\\text\{ ?C ?\}|C\b)/g, "\\text{celsius}"],
  [/° ?(?:\\text\{ ?F ?\}|F\b)/g, "\\text{fahrenheit}"],
  [/\\%/g, "%"],
  [/(?<=[\w)}])( ?)\*\*(?= ?[\w({-])/g, "$1^"],
  [/\*\*|__/g, ""],
  [/ {2,}/g, " "],
  // The option's letter in "(C) 20".
  [/^ ?\([A-E]\) (?=[-\d\\])/, ""],
  [/^ ?(?:approximately|about|around|roughly|exactly|\\approx|=) ?(?=[-\d\\])/i, ""],
  [/(?<=\d) x (?=\d)/g, " * "],
  [/(?<=\d)(?:\^\{?(?:\\text\{)?)?(?:st|nd|rd|th)\b\}{0,2} ?$/g, ""],
  [/(?<![\d.^_/])(\d{1,9}) (\d{1,9})\/(\d{1,9})(?![\d.])/g, "$1\\frac{$2}{$3}"],
  // "2e-1" is left to Euler's number.
  [/(?<![\w.])(?![2-9]e[+-][1-3]\b)(\d{1,20}(?:\.\d{1,20})?)[eE]([+-]?\d{1,4})\b/g, "($1*10^{$2})"],
  [/^( ?-?[\d.,]{1,30}) ([mgshL])(?=(?:\^\{?[23]\}?|\/s(?:\^2)?)?[ .]{0,2}$)/, "$1 \\text{$2}"],
];

/** Brings the many ways to write maths to one spelling, and drops what is only styling. */
export function normalizeMath(answer: string): string {
  // Most answers are whole numbers, which none of the rules changes.
  if (/^\d{1,15}$/.test(answer)) return answer;
  let text = replaceUnicode(answer).replace(/\s+/g, " ");
  // In a matrix a doubled backslash ends a row; elsewhere it is a command escaped once too often.
  text = /matrix|array|cases/.test(text) ? text.replace(/\\\\/g, " \\cr ") : text.replace(/\\\\/g, "\\");
  text = text
    .replace(STYLE_COMMAND, "")
    .replace(TEXT_COMMAND, (_, inner: string) => (/^[a-z ./-]*$/i.test(inner) ? `\\text{${inner}}` : ` ${inner} `))
    .replace(/^[ $]{0,3}\\text\{([a-z -]{3,200})\}/i, "$1 ");
  text = numberWordsToDigits(text);
  for (const [pattern, replacement] of REWRITES) text = text.replace(pattern, replacement);
  text = text.replace(
    /(?<!\d)(\d{0,20})\.(\d{0,20})\\(?:overline|bar|dot) ?(?:\{(\d{1,20})\}|(\d))/g,
    repeatingDecimal,
  );
  return joinThousands(text)
    .replace(/[ .,;]{1,8}$/, "")
    .trim();
}

function replaceUnicode(text: string): string {
  return text
    .replace(/[⁰¹²³⁴-⁹⁺⁻ⁿ]+/g, (run) => `^{${run.normalize("NFKC")}}`)
    .replace(/[₀-₉]+/g, (run) => `_{${run.normalize("NFKC")}}`)
    .replace(/[¼-¾⅐-⅞]/g, (glyph) => `\\frac{${glyph.normalize("NFKC").replace("⁄", "}{")}}`)
    .replace(/[^ -~]/gu, (glyph) => SYMBOLS.get(glyph) ?? (/[！-～]/.test(glyph) ? glyph.normalize("NFKC") : glyph));
}

function repeatingDecimal(_: string, whole: string, fixed: string, braced?: string, single?: string): string {
  const period = braced ?? single ?? "";
  const numerator = BigInt(whole + fixed + period) - BigInt(whole + fixed);
  return `(${numerator}/${"9".repeat(period.length)}${"0".repeat(fixed.length)})`;
}

/** "12,102" is one number, but "(12,102)" is a pair, unless other commas with a space do the separating. */
function joinThousands(text: string): string {
  return text.replace(/(?<![\d.]|\d,)[1-9]\d{0,2}(?:[, ]\d{3})+(?!,?\d)/g, (digits: string, offset: number) => {
    const before = text.slice(0, offset);
    const inBrackets = before.split(/[([]|\\\{/).length > before.split(/[)\]]|\\\}/).length;
    const separates =
      inBrackets && !digits.includes(",0") && !/^, \d|^ ?[-+*/]/.test(text.slice(offset + digits.length));
    return separates && !/\d, $/.test(before) ? digits : digits.replace(/[, ]/g, "");
  });
}
