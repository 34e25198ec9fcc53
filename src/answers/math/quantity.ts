import { areEqual, fraction, isDefined, recoverFraction, type Scalar, UNDEFINED } from "./scalar.js";

/** A formula, known by its values at fixed points. Two formulas that agree at all of them are taken as identical. */
export interface Quantity {
  /** One value per point, or a single value for a constant. */
  samples: readonly Scalar[];
  /** Variables are taken as positive, unless an absolute value shows that signs matter. */
  signed: boolean;
}

/** The rough size of every variable at each point. */
const POSITIVE_SCALES = [1, 0.3, 2, 5, 17];
const SCALES = [...POSITIVE_SCALES, -0.4, -3, -90, 110];
// A prime denominator keeps the points off integers, poles and rounding ties.
const DENOMINATOR = 10_007;

export function constant(value: Scalar): Quantity {
  return { samples: [value], signed: false };
}

export function variable(name: string): Quantity {
  const samples = SCALES.map((scale, point) => {
    const draw = seededUnit(`${name}@${point}`);
    // Some signs differ between variables, or |xy| would pass for xy.
    const sign = scale < -1 && seededUnit(`${point}@${name}`) < 0.3 ? -1 : 1;
    return fraction(Math.round(sign * scale * (0.5 + draw) * DENOMINATOR), DENOMINATOR);
  });
  return { samples, signed: false };
}

export function map(quantity: Quantity, apply: (value: Scalar) => Scalar): Quantity {
  return { samples: quantity.samples.map((value) => apply(value)), signed: quantity.signed };
}

export function combine(a: Quantity, b: Quantity, apply: (a: Scalar, b: Scalar) => Scalar): Quantity {
  const length = Math.max(a.samples.length, b.samples.length);
  return {
    samples: Array.from({ length }, (_, point) => apply(sampleAt(a, point), sampleAt(b, point))),
    signed: a.signed || b.signed,
  };
}

export function sampleAt({ samples }: Quantity, point: number): Scalar {
  return samples[samples.length === 1 ? 0 : point] ?? UNDEFINED;
}

/** The samples that count when this quantity is compared. */
export function relevantSamples({ samples, signed }: Quantity): readonly Scalar[] {
  return signed ? samples : samples.slice(0, POSITIVE_SCALES.length);
}

/** The value of a quantity that does not depend on its variables. */
export function constantOf(quantity: Quantity): Scalar | undefined {
  const [first, ...rest] = relevantSamples(quantity);
  return first && isDefined(first) && rest.every((other) => areEqual(first, other))
    ? recoverFraction(first)
    : undefined;
}

export function areIdentical(a: Quantity, b: Quantity): boolean {
  const count = a.signed || b.signed ? SCALES.length : POSITIVE_SCALES.length;
  return Array.from({ length: count }).every((_, point) => {
    const [left, right] = [sampleAt(a, point), sampleAt(b, point)];
    return areEqual(left, right) || (!isDefined(left) && !isDefined(right));
  });
}

/** A number in [0, 1) that depends only on the text: FNV-1a with a final mix. */
function seededUnit(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  return ((hash ^ (hash >>> 13)) >>> 0) / 2 ** 32;
}
