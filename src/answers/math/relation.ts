import { evaluateExpression } from "./expression.js";
import { absolute } from "./functions.js";
import { areIdentical, combine, constantOf, map, type Quantity, variable } from "./quantity.js";
import { add, divide, isDefined, magnitude, multiply, negate, subtract } from "./scalar.js";
import { isLetter, isWord, type MathTokens } from "./tokens.js";
import type { Link, Relation } from "./value.js";

export const COMPARISONS: MathTokens = ["<", "<=", ">", ">=", "\\ne"];

/** Reads a chain such as "0 < x <= 1". `operators[i]` stands between sides i and i + 1. */
export function readRelation(sides: readonly MathTokens[], operators: MathTokens): Relation | undefined {
  const quantities = sides.map(evaluateExpression);
  const links: Link[] = [];
  for (const [index, operator] of operators.entries()) {
    const [left, right] = [quantities[index], quantities[index + 1]];
    const link = left && right && linkOf(left, operator, right);
    if (!link) return undefined;
    links.push(link);
  }
  return { kind: "relation", links };
}

/** Solves an equation that is linear in y, so that "2x - y = 1" can vote with "y = 2x - 1" and "2x - 1". */
export function solveForY(left: MathTokens, right: MathTokens): Quantity | undefined {
  const difference = ["(", ...left, ")", "-", "(", ...right, ")"];
  if (!difference.includes("y")) return undefined;
  const withY = (value: string): Quantity | undefined =>
    evaluateExpression(difference.flatMap((token) => (token === "y" ? ["(", value, ")"] : token)));
  const [general, atZero, atOne] = [withY("y"), withY("0"), withY("1")];
  if (!general || !atZero || !atOne) return undefined;
  const slope = combine(atOne, atZero, subtract);
  const isLinear = areIdentical(general, combine(combine(slope, variable("y"), multiply), atZero, add));
  const solution = map(combine(atZero, slope, divide), negate);
  return isLinear && solution.samples.some(isDefined) ? solution : undefined;
}

/** What the tokens name, when they are only a label: x, a_1, f(x), AB, (x, y), AB/CD or words. */
export function nameOf(tokens: MathTokens): string | undefined {
  const shape = tokens
    .map((token) => {
      if (isLetter(token)) return /^[A-Z]$/.test(token) ? "U" : "l";
      if (isWord(token) || /^\\(?:angle|triangle|overline|max|min)$/.test(token)) return "U";
      return token === "\\frac" ? "/" : token.replace(/^\\.*/, "?");
    })
    .join("")
    .replace(/_(?:\{[^{}]{0,30}\}|.)|'/g, "")
    .replace(/(?<=[Ul])(?:\^\{-1\})?\([Ul\d,.-]{1,20}\)/g, "");
  const isLabel = /^[Ul,:/()[\]{}]+$/.test(shape) && /[Ul]/.test(shape) && !/^ll+$|^l\/l$/.test(shape);
  return isLabel ? tokens.join("").replace(/["{}]/g, "") : undefined;
}

function linkOf(left: Quantity, operator: string, right: Quantity): Link | undefined {
  const difference = operator.startsWith(">") ? combine(right, left, subtract) : combine(left, right, subtract);
  // Scaling a constant would make all true statements equal.
  if (constantOf(difference)) return undefined;
  const scale = difference.samples.find((sample) => isDefined(sample) && magnitude(sample) > 0);
  if (!scale) return undefined;
  if (operator === "=" || operator === "\\ne") {
    return { operator, difference: map(difference, (sample) => divide(sample, scale)) };
  }
  // A negative scale would turn an inequality round.
  const size = absolute(scale);
  return {
    operator: operator.endsWith("=") ? "<=" : "<",
    difference: map(difference, (sample) => divide(sample, size)),
  };
}
