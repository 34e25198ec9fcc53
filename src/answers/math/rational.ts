/** In lowest terms, with a positive denominator. */
export interface Rational {
  numerator: bigint;
  denominator: bigint;
}

const MAX_BITS = 40_000;
const MAX_PART = 1n << BigInt(MAX_BITS);
// Euclid's algorithm is quadratic in the smaller part, so that part has a much lower cap.
const MAX_SMALLER_PART = 1n << 512n;

/** Undefined for a zero denominator or a fraction too large to keep exact; so are the operations below. */
export function rational(numerator: bigint, denominator = 1n): Rational | undefined {
  const [top, bottom] = [magnitude(numerator), magnitude(denominator)];
  if (bottom === 0n || top > MAX_PART || bottom > MAX_PART) return undefined;
  if (top > MAX_SMALLER_PART && bottom > MAX_SMALLER_PART) {
    return top % bottom === 0n ? { numerator: numerator / denominator, denominator: 1n } : undefined;
  }
  const divisor = greatestCommonDivisor(top, bottom) * (denominator < 0n ? -1n : 1n);
  return { numerator: numerator / divisor, denominator: denominator / divisor };
}

export function rationalSum(a: Rational, b: Rational): Rational | undefined {
  return rational(a.numerator * b.denominator + b.numerator * a.denominator, a.denominator * b.denominator);
}

export function rationalProduct(a: Rational, b: Rational): Rational | undefined {
  return rational(a.numerator * b.numerator, a.denominator * b.denominator);
}

export function integerPower({ numerator, denominator }: Rational, exponent: bigint): Rational | undefined {
  const times = magnitude(exponent);
  if (denominator === 1n && magnitude(numerator) === 1n) return rational(numerator ** (times % 2n));
  if (Math.max(bitLength(numerator), bitLength(denominator)) * Number(times) > MAX_BITS) return undefined;
  const [top, bottom] = [numerator ** times, denominator ** times];
  return exponent < 0n ? rational(bottom, top) : rational(top, bottom);
}

export function floorOf({ numerator, denominator }: Rational): bigint {
  return numerator / denominator - (numerator % denominator < 0n ? 1n : 0n);
}

/** The product of the integers from `low` to `high`, split in halves to keep the factors small. */
export function rangeProduct(low: bigint, high: bigint): bigint {
  if (low >= high) return low === high ? low : 1n;
  const middle = low + (high - low) / 2n;
  return rangeProduct(low, middle) * rangeProduct(middle + 1n, high);
}

/** NaN outside the range of a double, so that a tiny value never passes for zero. */
export function toNumber({ numerator, denominator }: Rational): number {
  const value = Number(numerator) / Number(denominator);
  return Number.isFinite(value) && (value !== 0 || numerator === 0n) ? value : Number.NaN;
}

/** The simplest non-zero fraction within `tolerance` of `value`, by continued fractions. */
export function nearbyFraction(value: number, tolerance: number, maxDenominator: number): Rational | undefined {
  let [top, bottom, previousTop, previousBottom] = [1, 0, 0, 1];
  let rest = Math.abs(value);
  while (Number.isFinite(rest)) {
    const whole = Math.floor(rest);
    [top, bottom, previousTop, previousBottom] = [
      whole * top + previousTop,
      whole * bottom + previousBottom,
      top,
      bottom,
    ];
    if (bottom > maxDenominator || !Number.isSafeInteger(top)) break;
    if (top > 0 && Math.abs(top / bottom - Math.abs(value)) <= tolerance) {
      return rational(BigInt(Math.sign(value) * top), BigInt(bottom));
    }
    rest = 1 / (rest - whole);
  }
  return undefined;
}

export function formatRational({ numerator, denominator }: Rational): string {
  return denominator === 1n ? `${numerator}` : `${numerator}/${denominator}`;
}

function greatestCommonDivisor(a: bigint, b: bigint): bigint {
  let [larger, smaller] = [a, b];
  while (smaller !== 0n) [larger, smaller] = [smaller, larger % smaller];
  return larger;
}

function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

function bitLength(value: bigint): number {
  return magnitude(value).toString(2).length;
}
