import { floorOf, rangeProduct } from "./rational.js";
import {
  divide,
  exponential,
  fraction,
  logarithm,
  magnitude,
  multiply,
  negate,
  power,
  real,
  recoverFraction,
  type Scalar,
  sine,
  subtract,
  UNDEFINED,
} from "./scalar.js";

export type ScalarFunction = (value: Scalar) => Scalar;

const MAX_FACTORIAL = 3000n;
const MAX_BINOMIAL_FACTORS = 20n;

const cosine = (angle: number): number => sine(angle + Math.PI / 2);

export const TRIGONOMETRIC = new Map<string, ScalarFunction>([
  ["sin", onReals(sine)],
  ["cos", onReals(cosine)],
  ["tan", onReals((x) => sine(x) / cosine(x))],
  ["cot", onReals((x) => cosine(x) / sine(x))],
  ["sec", onReals((x) => 1 / cosine(x))],
  ["csc", onReals((x) => 1 / sine(x))],
]);

export const FUNCTIONS = new Map<string, ScalarFunction>([
  ...TRIGONOMETRIC,
  ["arcsin", onReals(Math.asin)],
  ["arccos", onReals(Math.acos)],
  ["arctan", onReals(Math.atan)],
  ["arccot", onReals((x) => Math.PI / 2 - Math.atan(x))],
  ["sinh", onReals(Math.sinh)],
  ["cosh", onReals(Math.cosh)],
  ["tanh", onReals(Math.tanh)],
  ["exp", exponential],
  ["ln", logarithm],
  ["log", (value) => logarithmTo(fraction(10), value)],
  ["lg", (value) => logarithmTo(fraction(10), value)],
  ["abs", absolute],
  ["floor", floor],
  ["ceil", ceiling],
]);

export function logarithmTo(base: Scalar, value: Scalar): Scalar {
  return divide(logarithm(value), logarithm(base));
}

export function root(value: Scalar, degree: Scalar): Scalar {
  return recoverFraction(power(value, divide(fraction(1), degree)));
}

export function absolute(value: Scalar): Scalar {
  if (!value.exact) return real(magnitude(value));
  return value.exact.numerator < 0n ? negate(value) : value;
}

export function floor(value: Scalar): Scalar {
  const { exact, re, im } = recoverFraction(value);
  if (exact) return fraction(floorOf(exact));
  return im === 0 && Number.isSafeInteger(Math.floor(re)) ? fraction(Math.floor(re)) : UNDEFINED;
}

export function ceiling(value: Scalar): Scalar {
  return negate(floor(negate(value)));
}

export function factorial(value: Scalar): Scalar {
  const whole = integerOf(value);
  if (whole === undefined) return value.im === 0 ? real(gamma(value.re + 1)) : UNDEFINED;
  return whole >= 0n && whole <= MAX_FACTORIAL ? fraction(rangeProduct(1n, whole)) : UNDEFINED;
}

export function binomial(total: Scalar, chosen: Scalar): Scalar {
  const rest = subtract(total, chosen);
  const count = [chosen, rest].map(integerOf).find((part) => part !== undefined && part <= MAX_BINOMIAL_FACTORS);
  if (count !== undefined && count < 0n) return fraction(0);
  const { exact } = total;
  if (count === undefined || !exact || exact.denominator > 1e12 || !(magnitude(total) < 1e12)) {
    return divide(factorial(total), multiply(factorial(chosen), factorial(rest)));
  }
  // Reduced once at the end: a reduction for each factor would cost far more.
  let falling = 1n;
  for (let index = 0n; index < count; index++) falling *= exact.numerator - index * exact.denominator;
  return fraction(falling, exact.denominator ** count * rangeProduct(1n, count));
}

function integerOf(value: Scalar): bigint | undefined {
  return value.exact?.denominator === 1n ? value.exact.numerator : undefined;
}

/** Stirling's series, after stepping up to where it is accurate. It gives n! a value between the integers. */
function gamma(value: number): number {
  if (!(value > -50)) return Number.NaN;
  let [x, divisor] = [value, 1];
  for (; x < 20; x++) divisor *= x;
  const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5) - 1 / (1680 * x ** 7);
  return (Math.sqrt((2 * Math.PI) / x) * (x / Math.E) ** x * Math.exp(series)) / divisor;
}

function onReals(apply: (value: number) => number): ScalarFunction {
  return (value) => (value.im === 0 ? real(apply(value.re)) : UNDEFINED);
}
