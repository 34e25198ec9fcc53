import { evaluateExpression } from "./expression.js";
import { constant, constantOf, type Quantity, sampleAt, variable } from "./quantity.js";
import { nameOf } from "./relation.js";
import { add, areEqual, divide, isDefined, multiply, negate, type Scalar, subtract } from "./scalar.js";
import { isLetter, type MathTokens } from "./tokens.js";
import { INFINITY, MINUS_INFINITY, type Value } from "./value.js";

interface End {
  at: Scalar;
  closed: boolean;
}

/** A missing end is infinite. */
interface Interval {
  low?: End;
  high?: End;
}

/** The intervals where constants bound one name, one linear formula, or the absolute value of one. */
export function solveInequality(sides: readonly MathTokens[], operators: MathTokens): Value | undefined {
  const bounds = sides.map((side) => {
    const quantity = evaluateExpression(side);
    return quantity && constantOf(quantity);
  });
  const position = bounds.indexOf(undefined);
  const subject = sides[position];
  if (!subject || position !== bounds.lastIndexOf(undefined)) return undefined;

  let intervals = allowedValues(bounds, operators, position);
  const inBars = subject[0] === "|" && subject.indexOf("|", 1) === subject.length - 1;
  if (inBars) intervals = intervals?.flatMap(withBothSigns);
  const inner = inBars ? subject.slice(1, -1) : subject;
  const items = (nameOf(inner) ? intervals : intervals && undoLinear(inner, intervals))?.map(toValue);
  return items && items.length > 1 ? { kind: "union", items } : items?.[0];
}

function allowedValues(
  bounds: readonly (Scalar | undefined)[],
  operators: MathTokens,
  position: number,
): Interval[] | undefined {
  const interval: Interval = {};
  for (const [index, operator] of operators.entries()) {
    const subjectIsLeft = index === position;
    const at = bounds[subjectIsLeft ? index + 1 : index];
    if (!at || operator === "=" || (!subjectIsLeft && index !== position - 1)) return undefined;
    const end = { at, closed: operator.endsWith("=") };
    if (operator === "\\ne") return operators.length === 1 ? [{ high: end }, { low: end }] : undefined;
    const side = operator.startsWith("<") === subjectIsLeft ? "high" : "low";
    if (interval[side]) return undefined;
    interval[side] = end;
  }
  return [interval];
}

function withBothSigns(interval: Interval): Interval[] {
  const { low, high } = interval;
  const mirrored = { low: moveEnd(high, negate), high: moveEnd(low, negate) };
  const holdsZero = !low || low.at.re < 0 || (low.at.re === 0 && low.closed);
  return holdsZero ? [{ low: mirrored.low, high }] : [mirrored, interval];
}

function undoLinear(tokens: MathTokens, intervals: readonly Interval[]): Interval[] | undefined {
  const letter = tokens.find(isLetter);
  const formula = evaluateExpression(tokens);
  const line = letter && formula ? fitLine(variable(letter), formula) : undefined;
  if (!line) return undefined;
  const solve = (value: Scalar): Scalar => divide(subtract(value, line.offset), line.slope);
  return intervals.map((interval) => {
    const [low, high] = [moveEnd(interval.low, solve), moveEnd(interval.high, solve)];
    return line.slope.re > 0 ? { low, high } : { low: high, high: low };
  });
}

function fitLine(x: Quantity, y: Quantity): { slope: Scalar; offset: Scalar } | undefined {
  const slope = divide(subtract(sampleAt(y, 1), sampleAt(y, 0)), subtract(sampleAt(x, 1), sampleAt(x, 0)));
  const offset = subtract(sampleAt(y, 0), multiply(slope, sampleAt(x, 0)));
  const fits = x.samples.every((at, point) => areEqual(add(multiply(slope, at), offset), sampleAt(y, point)));
  return fits && isDefined(slope) ? { slope, offset } : undefined;
}

function moveEnd(end: End | undefined, move: (at: Scalar) => Scalar): End | undefined {
  return end && { at: move(end.at), closed: end.closed };
}

function toValue({ low, high }: Interval): Value {
  return {
    kind: "tuple",
    brackets: `${low?.closed ? "[" : "("}${high?.closed ? "]" : ")"}`,
    items: [
      low ? { kind: "amount", quantity: constant(low.at) } : MINUS_INFINITY,
      high ? { kind: "amount", quantity: constant(high.at) } : INFINITY,
    ],
  };
}
