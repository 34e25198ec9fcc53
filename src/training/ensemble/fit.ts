/**
 * Logistic regression for many heads at once, by conjugate gradients. Each head minimises its weighted cross-entropy
 * plus `pull` / 2 times its squared distance from its own random start: ActPRM's diversity term. Where the labels say
 * nothing the heads stay apart, and that is how the ensemble knows what it has not seen.
 */
import { setImmediate as nextTurn } from "node:timers/promises";
import { sigmoid } from "../../verifiers/probe/heads.js";
import { Matrix } from "./matrix.js";

const MAX_ITERATIONS = 200;
/** Of the first gradient's length. */
const TOLERANCE = 1e-3;
const LINE_STEPS = 2;

export interface Problem {
  rows: readonly Float32Array[];
  /** 1 or 0 for each row. */
  targets: Float32Array;
  /** For each head: where it starts, and what each row counts for. */
  heads: readonly { anchor: Float32Array; emphasis: Float32Array }[];
  pull: number;
}

export interface FittedHeads {
  weights: Float32Array;
  /** On the problem's rows. */
  logits: Float32Array;
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}

function addTo(target: Float32Array, factor: number, source: Float32Array): void {
  for (let index = 0; index < target.length; index++) {
    target[index] = (target[index] as number) + factor * (source[index] as number);
  }
}

class Descent {
  /** From the anchor. */
  readonly offset: Float32Array;
  readonly direction: Float32Array;
  private gradient: Float32Array | undefined;
  private goal = 0;

  constructor(
    private readonly problem: Problem,
    readonly head: Problem["heads"][number],
    readonly logits: Float32Array,
  ) {
    this.offset = new Float32Array(head.anchor.length);
    this.direction = new Float32Array(head.anchor.length);
  }

  errors(): Float32Array {
    const errors = new Float32Array(this.logits.length);
    for (let row = 0; row < errors.length; row++) {
      const error = sigmoid(this.logits[row] as number) - (this.problem.targets[row] as number);
      errors[row] = (this.head.emphasis[row] as number) * error;
    }
    return errors;
  }

  /** Takes the cross-entropy's gradient, and turns by Polak and Ribière's rule. True once it has arrived. */
  turn(gradient: Float32Array): boolean {
    addTo(gradient, this.problem.pull, this.offset);
    const [previous, squared] = [this.gradient, dot(gradient, gradient)];
    if (!previous) this.goal = squared * TOLERANCE ** 2;
    const kept = previous ? (squared - dot(gradient, previous)) / dot(previous, previous) : 0;
    addTo(this.direction, (kept > 0 && Number.isFinite(kept) ? kept : 0) - 1, this.direction);
    addTo(this.direction, -1, gradient);
    this.gradient = gradient;
    return squared <= this.goal;
  }

  /** `change` is what a whole step does to the logits. Jaakkola's bound on the curvature never lets it overshoot. */
  advance(change: Float32Array): void {
    const { direction, offset, logits } = this;
    const { pull, targets } = this.problem;
    for (let step = 0; step < LINE_STEPS; step++) {
      let [slope, curvature] = [pull * dot(offset, direction), pull * dot(direction, direction)];
      for (let row = 0; row < logits.length; row++) {
        const logit = logits[row] as number;
        const chance = sigmoid(logit);
        const weighted = (this.head.emphasis[row] as number) * (change[row] as number);
        slope += weighted * (chance - (targets[row] as number));
        curvature += weighted * (change[row] as number) * (Math.abs(logit) < 1e-4 ? 0.25 : (chance - 0.5) / logit);
      }
      if (curvature === 0) return;
      addTo(offset, -slope / curvature, direction);
      addTo(logits, -slope / curvature, change);
    }
  }
}

export async function fitHeads(problem: Problem, signal?: AbortSignal): Promise<FittedHeads[]> {
  const { rows, heads } = problem;
  const length = heads[0]?.anchor.length ?? 0;
  const [forward, backward] = [Matrix.ofRows(rows, length, heads.length), Matrix.ofColumns(rows, length, heads.length)];
  try {
    const starts = forward.times(heads.map(({ anchor }) => anchor));
    const descents = heads.map((head, index) => new Descent(problem, head, starts[index] as Float32Array));
    for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
      const gradients = backward.times(descents.map((descent) => descent.errors()));
      if (descents.map((descent, index) => descent.turn(gradients[index] as Float32Array)).every(Boolean)) break;
      const changes = forward.times(descents.map(({ direction }) => direction));
      for (const [index, descent] of descents.entries()) descent.advance(changes[index] as Float32Array);
      await nextTurn();
      signal?.throwIfAborted();
    }
    return descents.map(({ offset, head, logits }) => {
      addTo(offset, 1, head.anchor);
      return { weights: offset, logits };
    });
  } finally {
    forward.free();
    backward.free();
  }
}
