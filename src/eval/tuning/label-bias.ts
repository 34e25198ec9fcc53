/** Fits a correction for a model's bias toward some labels, by penalised likelihood. */

import { sum } from "../../stats/mean.js";
import { MAX_COEFFICIENT } from "../../strategies/auto/policy.js";
import type { LabelCorrection } from "../../strategies/labels/correction.js";

export interface LabelCase {
  distribution: Record<string, number>;
  target: string;
}

/** The scale and each offset have a Gaussian prior at no correction, so a few questions change little. */
const SPREAD = { scale: 1, bias: 2 };
/** Below 0 the correction would turn the model's order of the labels round. */
const MIN_SCALE = 0.01;
const MAX_STEPS = 500;
const MIN_GAIN = 1e-7;
const MIN_RATE = 1e-6;

/** One question's labels: each one's place among the parameters, and its logprob. */
interface Row {
  places: number[];
  logprobs: number[];
  target: number;
}

/** The parameters are the scale, and then the offsets. */
interface Point {
  values: number[];
  loss: number;
  gradient: number[];
  /** The diagonal of the Hessian. */
  curvature: number[];
}

function pointAt(values: number[], rows: readonly Row[]): Point {
  const offsets = values.map((value, place) => value - Number(place === 0));
  const curvature = values.map((_, place) => (place === 0 ? SPREAD.scale : SPREAD.bias) ** -2);
  const gradient = offsets.map((offset, place) => offset * (curvature[place] as number));
  let loss = sum(offsets.map((offset, place) => offset * (gradient[place] as number))) / 2;
  const add = (place: number, slope: number, bend: number): void => {
    gradient[place] = (gradient[place] as number) + slope;
    curvature[place] = (curvature[place] as number) + bend;
  };
  for (const { places, logprobs, target } of rows) {
    const logits = logprobs.map((logprob, at) => (values[0] as number) * logprob + (values[places[at] as number] ?? 0));
    const highest = Math.max(...logits);
    const logTotal = highest + Math.log(sum(logits.map((logit) => Math.exp(logit - highest))));
    const shares = logits.map((logit) => Math.exp(logit - logTotal));
    const expected = sum(shares.map((share, at) => share * (logprobs[at] as number)));
    const variance = sum(shares.map((share, at) => share * ((logprobs[at] as number) - expected) ** 2));
    loss += logTotal - (logits[target] as number);
    add(0, expected - (logprobs[target] as number), variance);
    for (const [at, share] of shares.entries()) {
      add(places[at] as number, share - Number(at === target), share * (1 - share));
    }
  }
  return { values, loss, gradient, curvature };
}

/** The loss is convex, so scaled gradient steps that are halved until they gain will find its least. */
function descend(start: Point, rows: readonly Row[]): number[] {
  let point = start;
  for (let step = 0, rate = 1; step < MAX_STEPS && rate >= MIN_RATE; step++) {
    const { values, gradient, curvature } = point;
    const moved = values.map((value, place) => {
      const next = value - (rate * (gradient[place] as number)) / (curvature[place] as number);
      return Math.min(MAX_COEFFICIENT, Math.max(place === 0 ? MIN_SCALE : -MAX_COEFFICIENT, next));
    });
    const next = pointAt(moved, rows);
    const gain = point.loss - next.loss;
    if (gain > 0) point = next;
    if (gain >= 0 && gain < MIN_GAIN) break;
    rate = gain > 0 ? Math.min(1, 1.5 * rate) : rate / 2;
  }
  return point.values;
}

/** A case whose target has no probability is left out: no correction could give it any. */
export function fitLabelCorrection(cases: readonly LabelCase[]): LabelCorrection {
  const labels = [...new Set(cases.flatMap(({ distribution }) => Object.keys(distribution)))].sort();
  const placeOf = new Map(labels.map((label, index) => [label, index + 1]));
  const rows = cases.flatMap(({ distribution, target }): Row[] => {
    const possible = Object.entries(distribution).filter(([, probability]) => probability > 0);
    const row = {
      places: possible.map(([label]) => placeOf.get(label) as number),
      logprobs: possible.map(([, probability]) => Math.log(probability)),
      target: possible.findIndex(([label]) => label === target),
    };
    return row.target < 0 ? [] : [row];
  });
  const fitted = descend(pointAt([1, ...labels.map(() => 0)], rows), rows);
  // Adding 0 turns a rounded -0 into 0.
  const [scale = 1, ...offsets] = fitted.map((value) => Number(value.toFixed(3)) + 0);
  return { scale, bias: Object.fromEntries(labels.map((label, index) => [label, offsets[index] as number])) };
}
