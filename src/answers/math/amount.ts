import { unitOf } from "../reading/units.js";
import { evaluateExpression } from "./expression.js";
import { SCALE_WORDS } from "./number-words.js";
import { isLetter, isNumber, isWord, type MathTokens } from "./tokens.js";
import type { Amount } from "./value.js";

/** Words after a number that change its value, and so are no unit. */
const NOT_A_UNIT = /^"(?:squared|cubed|factorial|root|halves|thirds|fourths|minus|over|divided)$/;

/** Reads a number or formula with an optional unit, percent sign or base. */
export function readAmount(written: MathTokens): Amount | undefined {
  const expanded = written.flatMap(expandScaleWord);
  let tokens = withoutUnit(expanded);
  const words = expanded.slice(tokens.length).join("").replace(/[{}]/g, "").replaceAll('"', " ").trim();
  const percent = tokens.indexOf("%") === tokens.length - 1 && tokens.length > 1;
  if (percent) tokens = tokens.slice(0, -1);
  const base = /^-?\d+_\{?(\d+)\}?$/.exec(tokens.join(""))?.[1];
  if (base) tokens = tokens.slice(0, tokens.indexOf("_"));

  const quantity = evaluateExpression(tokens);
  const literal = /^-?(?:\d+(?:\.\d+)?|\.\d+)(?=°?$)/.exec(tokens.join(""))?.[0];
  return quantity && { kind: "amount", quantity, literal, percent, base, unit: words ? unitOf(words) : undefined };
}

function expandScaleWord(token: string): MathTokens {
  const scale = isWord(token) ? SCALE_WORDS.get(token.slice(1).toLowerCase()) : undefined;
  return scale ? ["*", String(scale)] : [token];
}

/** What precedes the trailing words and their exponents: "cm^2", "miles per hour". */
function withoutUnit(tokens: MathTokens): MathTokens {
  const start = tokens.findIndex(isWord);
  if (start < 1 || !tokens.slice(0, start).some((token) => isNumber(token) || token.startsWith("\\"))) return tokens;
  const unit = tokens
    .slice(start)
    .join(" ")
    .replace(/\^ (?:\{ (?:- )?\d \}|\d)/g, "")
    .trim()
    .split(/ +/);
  const isUnit = unit.every((token) => isWord(token) || isLetter(token) || /^[/*.]$/.test(token));
  // A capitalised word makes it a name or a date: "3 Musketeers", "4 July".
  const isMeaningful = NOT_A_UNIT.test(unit[0] ?? "") || /^"[A-Z][a-z]{2}/.test(unit[0] ?? "");
  return isUnit && !isMeaningful ? tokens.slice(0, tokens[start - 1] === "/" ? start - 1 : start) : tokens;
}
