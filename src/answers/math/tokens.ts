import { FUNCTIONS } from "./functions.js";

/** A number, a letter, an operator, a `\command`, or a word of prose, which starts with a double quote. */
export type MathToken = string;
export type MathTokens = readonly MathToken[];

const ALIASES = new Map(
  Object.entries({
    "\\cdot": "*",
    "\\times": "*",
    "\\ast": "*",
    "\\div": "/",
    "\\colon": ":",
    "\\lt": "<",
    "\\gt": ">",
    "\\le": "<=",
    "\\leq": "<=",
    "\\leqslant": "<=",
    "\\ge": ">=",
    "\\geq": ">=",
    "\\geqslant": ">=",
    "\\neq": "\\ne",
    "!=": "\\ne",
    "==": "=",
    ":=": "=",
    "+/-": "\\pm",
    "\\lbrace": "\\{",
    "\\rbrace": "\\}",
    "\\varnothing": "\\emptyset",
    "\\backslash": "\\setminus",
    "\\varphi": "\\phi",
    "\\lor": "\\or",
    "\\vee": "\\or",
    "\\land": "\\and",
    "\\wedge": "\\and",
    "\\ldots": "\\dots",
    "\\cdots": "\\dots",
    "...": "\\dots",
  }),
);

const PLAIN_WORDS = new Map(
  Object.entries({
    and: "\\and",
    or: "\\or",
    percent: "%",
    percentage: "%",
    pct: "%",
    degrees: "°",
    degree: "°",
    deg: "°",
    inf: "\\infty",
    infinity: "\\infty",
    oo: "\\infty",
    times: "*",
    plus: "+",
  }),
);

const GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi chi psi omega";
const GREEK_LETTERS = new Set(GREEK.split(" "));
/** Commands that plain-text maths writes without the backslash. */
const BARE_COMMANDS = [...FUNCTIONS.keys(), "sqrt", "pi", "theta", "alpha", "beta"].sort((a, b) => b.length - a.length);
const BARE_COMMAND = new RegExp(`(${BARE_COMMANDS.join("|")})`);
const SHORT_UNIT = /^(?:[ckm]m|[km]g|m[lL]|ft|yds?|lbs?|hrs?|sq|mph|kph|kmh|kWh?|secs?|mi)$/;

const TOKEN =
  /\\(?:text|begin|end|mathbb) ?\{[^{}]*\}|\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|\.\d+|[A-Z]?[a-z]+|[<>=:]=|(?<![\d)])!=|\+\/-|\.\.\.|\S/gu;

/** Splits text that `normalizeMath` has prepared. */
export function tokenize(text: string): MathToken[] {
  const tokens: MathToken[] = [];
  for (const [piece] of text.replace(/\b(?:USD|EUR|GBP)\b/g, "\\text{$&}").matchAll(TOKEN)) {
    const previous = tokens.at(-1);
    if (/^\\text ?\{/.test(piece)) tokens.push(...textTokens(piece.slice(piece.indexOf("{") + 1, -1), previous));
    else if (SHORT_UNIT.test(piece) && isNumber(previous) && !/sec ?[(\\xyt]/.test(text)) tokens.push(`"${piece}`);
    else if (/^[a-z]{2}/i.test(piece)) tokens.push(...letterTokens(piece));
    else if (piece === "U" && (previous === ")" || previous === "]")) tokens.push("\\cup");
    else tokens.push(ALIASES.get(piece) ?? piece);
  }
  return tokens;
}

/** Whether a run of letters is a word of prose, not a product of variables or a function's name. */
export function isProseWord(letters: string): boolean {
  return letterTokens(letters).some(isWord);
}

/** Whether there are words outside LaTeX commands. */
export function hasProse(text: string): boolean {
  const words = text
    .replace(/\\(?:text\w{0,6}|mbox|mathrm|begin|end) ?\{[^{}]{0,200}\}|\\[a-zA-Z]+/g, " ")
    .match(/[A-Z]?[a-z]+/g);
  return words?.some((word) => word.length > 1 && isProseWord(word)) === true;
}

export function isNumber(token: MathToken | undefined): boolean {
  return token !== undefined && /^\.?\d/.test(token);
}

export function isWord(token: MathToken | undefined): boolean {
  return token?.startsWith('"') === true;
}

export function isLetter(token: MathToken | undefined): boolean {
  if (token === undefined) return false;
  return /^[a-zA-Zα-ω]$/.test(token) || (token.startsWith("\\") && GREEK_LETTERS.has(token.slice(1).toLowerCase()));
}

function textTokens(content: string, previous: MathToken | undefined): MathToken[] {
  const words = content.replaceAll("/", " per ").match(/[a-z]+|-/gi) ?? [];
  const followsValue = previous !== undefined && (isNumber(previous) || /^[})]$|^\\pi$|^"/.test(previous));
  return words.flatMap((word) => {
    if (word.length === 1 && words.length === 1 && (!followsValue || /[ei-]/.test(word))) return [word];
    if (word === "pi" || (FUNCTIONS.has(word) && !SHORT_UNIT.test(word))) return [`\\${word}`];
    return word === "-" ? [] : [PLAIN_WORDS.get(word.toLowerCase()) ?? `"${word}`];
  });
}

function letterTokens(letters: string): MathToken[] {
  const known = PLAIN_WORDS.get(letters.toLowerCase());
  if (known) return [known];
  const pieces = letters.split(BARE_COMMAND);
  const isFormula = pieces.every((piece, index) => index % 2 === 1 || isProduct(piece, pieces.length > 1));
  if (!isFormula) return [`"${letters}`];
  return pieces.flatMap((piece, index) => (index % 2 === 1 ? [`\\${piece}`] : [...piece]));
}

/** Products such as "xy" and "abc" lack the vowels of words; were "east" a product, it would equal "seat". */
function isProduct(letters: string, besideCommand: boolean): boolean {
  if (besideCommand) return /^[abinrxyz]?$/.test(letters);
  if (letters.length === 2) return !/o|^(?:i[nst]|up|[bhmw]e)$/i.test(letters);
  return /^[a-d]{3,4}$|^a?[^aeiou]{2,3}$/i.test(letters) && !/(.)\1/.test(letters);
}
