import {
  integerPower,
  nearbyFraction,
  type Rational,
  rational,
  rationalProduct,
  rationalSum,
  toNumber,
} from "./rational.js";

/** A complex number that also stays an exact fraction for as long as the arithmetic allows. */
export interface Scalar {
  re: number;
  im: number;
  exact?: Rational;
}

/** The relative size of what rounding leaves behind when terms cancel. */
const ROUNDING_NOISE = 1e-14;
const RELATIVE_TOLERANCE = 1e-12;

export const UNDEFINED: Scalar = { re: Number.NaN, im: 0 };

export function real(value: number): Scalar {
  return { re: value, im: 0 };
}

export function exactly(exact: Rational | undefined): Scalar | undefined {
  return exact && { re: toNumber(exact), im: 0, exact };
}

export function fraction(numerator: bigint | number, denominator: bigint | number = 1n): Scalar {
  return exactly(rational(BigInt(numerator), BigInt(denominator))) ?? UNDEFINED;
}

/** Reads digits with an optional decimal point. */
export function decimal(digits: string): Scalar {
  const [whole = "", places = ""] = digits.split(".");
  return fraction(BigInt(whole + places), 10n ** BigInt(places.length));
}

export function magnitude(value: Scalar): number {
  return Math.hypot(value.re, value.im);
}

export function isDefined(value: Scalar): boolean {
  return value.exact !== undefined || Number.isFinite(magnitude(value));
}

export function add(a: Scalar, b: Scalar): Scalar {
  return exactly(a.exact && b.exact && rationalSum(a.exact, b.exact)) ?? { re: net(a.re, b.re), im: net(a.im, b.im) };
}

export function negate(value: Scalar): Scalar {
  return multiply(value, fraction(-1));
}

export function subtract(a: Scalar, b: Scalar): Scalar {
  return add(a, negate(b));
}

export function multiply(a: Scalar, b: Scalar): Scalar {
  const exact = exactly(a.exact && b.exact && rationalProduct(a.exact, b.exact));
  if (exact) return exact;
  const result = { re: net(a.re * b.re, -a.im * b.im), im: net(a.re * b.im, a.im * b.re) };
  const underflowed = magnitude(result) === 0 && magnitude(a) > 0 && magnitude(b) > 0;
  return underflowed ? UNDEFINED : result;
}

export function divide(a: Scalar, b: Scalar): Scalar {
  const size = magnitude(b);
  const inverse = exactly(b.exact && integerPower(b.exact, -1n));
  return multiply(a, inverse ?? { re: b.re / size / size, im: -b.im / size / size });
}

export function power(base: Scalar, exponent: Scalar): Scalar {
  const ratio = exponent.exact;
  const exact = ratio?.denominator === 1n && base.exact && exactly(integerPower(base.exact, ratio.numerator));
  if (exact) return exact;
  if (magnitude(base) === 0) return exponent.re > 0 ? fraction(0) : UNDEFINED;
  // An odd root of a negative number means the real root, as at school.
  if (base.im === 0 && base.re < 0 && ratio && ratio.denominator % 2n === 1n) {
    const positive = power(negate(base), exponent);
    return ratio.numerator % 2n === 0n ? positive : negate(positive);
  }
  if (base.im === 0 && base.re > 0 && exponent.im === 0) return real(base.re ** exponent.re || Number.NaN);
  return exponential(multiply(exponent, logarithm(base)));
}

export function exponential({ re, im }: Scalar): Scalar {
  const size = Math.exp(re) || Number.NaN;
  return { re: size * sine(im + Math.PI / 2), im: size * sine(im) };
}

export function logarithm(value: Scalar): Scalar {
  // Adding zero turns -0 into 0, which would otherwise pick the other side of the branch cut.
  return { re: Math.log(magnitude(value)), im: Math.atan2(value.im + 0, value.re) };
}

/** Exactly zero at multiples of pi. */
export function sine(angle: number): number {
  const value = Math.sin(angle);
  return Math.abs(value) < ROUNDING_NOISE * Math.min(Math.abs(angle), 100) ? 0 : value;
}

/** Exact values must be identical; there is no absolute tolerance, so tiny values stay apart. */
export function areEqual(a: Scalar, b: Scalar): boolean {
  if (a.exact && b.exact) return a.exact.numerator === b.exact.numerator && a.exact.denominator === b.exact.denominator;
  const gap = Math.hypot(a.re - b.re, a.im - b.im);
  return Number.isFinite(gap) && gap <= RELATIVE_TOLERANCE * Math.max(magnitude(a), magnitude(b));
}

/** Gives exactness back to a result such as the square root of 4. */
export function recoverFraction(value: Scalar): Scalar {
  if (value.exact || value.im !== 0) return value;
  if (value.re === 0) return fraction(0);
  // The larger the value, the fewer digits are left to tell a fraction from a coincidence.
  const maxDenominator = Math.min(1e4, Math.sqrt(1e10 / Math.abs(value.re)));
  return exactly(nearbyFraction(value.re, ROUNDING_NOISE * Math.abs(value.re), maxDenominator)) ?? value;
}

function net(a: number, b: number): number {
  return Math.abs(a + b) < ROUNDING_NOISE * Math.abs(a) ? 0 : a + b;
}
