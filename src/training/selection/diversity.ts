/**
 * Selects a batch that is both uncertain and diverse. Ash et al., "Deep Batch Active Learning by Diverse, Uncertain
 * Gradient Lower Bounds" (BADGE), arXiv 1906.03671. We sum the gradients of the steps that a label would cover, and
 * reduce them by feature hashing.
 */
import type { Random } from "../../support/random.js";
import type { StepPrediction } from "../ensemble/predictor.js";

const SKETCH_LENGTH = 256;

export interface Unlabelled {
  /** Scaled features, one row for each of `steps`. */
  rows: readonly Float32Array[];
  steps: readonly StepPrediction[];
}

/** The loss gradient under the ensemble's own pseudo-labels. Its norm grows with uncertainty. */
function gradientOf({ rows, steps }: Unlabelled): Float32Array {
  const sketch = new Float32Array(SKETCH_LENGTH);
  for (const [step, { mean }] of steps.entries()) {
    const [row, error] = [rows[step] as Float32Array, mean - Math.round(mean)];
    for (let index = 0; index < row.length; index++) {
      const sign = Math.imul(index, 0x9e3779b1) < 0 ? -1 : 1;
      sketch[index % SKETCH_LENGTH] = (sketch[index % SKETCH_LENGTH] as number) + sign * error * (row[index] as number);
    }
  }
  return sketch;
}

function squaredDistance(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += ((a[index] as number) - (b[index] as number)) ** 2;
  return sum;
}

/**
 * k-means++ seeding: each item is drawn in proportion to its squared distance from the nearest chosen item or the
 * origin.
 */
export function chooseDiversely<Item extends Unlabelled>(
  items: readonly Item[],
  count: number,
  random: Random,
): Item[] {
  const open = items.map((item) => ({ item, gradient: gradientOf(item), distance: Number.POSITIVE_INFINITY }));
  const chosen: Item[] = [];
  for (let latest: Float32Array = new Float32Array(SKETCH_LENGTH); chosen.length < count && open.length > 0; ) {
    for (const one of open) one.distance = Math.min(one.distance, squaredDistance(one.gradient, latest));
    let left = random() * open.reduce((sum, { distance }) => sum + distance, 0);
    const place = open.findIndex(({ distance }) => {
      left -= distance;
      return left < 0;
    });
    const [drawn] = open.splice(place, 1) as [(typeof open)[number]];
    chosen.push(drawn.item);
    latest = drawn.gradient;
  }
  return chosen;
}
