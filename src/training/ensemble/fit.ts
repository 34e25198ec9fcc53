/**
 * Logistic regression for many heads at once, by nonlinear conjugate gradients. Each head minimises its weighted
 * cross-entropy plus `l2Strength` / 2 times its squared distance from its own random anchor (ActPRM's diversity term).
 * Heads therefore disagree on inputs unlike the training data, which estimates epistemic uncertainty.
 * The cross-entropy is summed over the rows, so the paper's λ is on another scale.
 */

import { setImmediate as nextTurn } from "node:timers/promises";
import { sigmoid } from "../../stats/sigmoid.js";
import { Matrix } from "./matrix.js";

const MAX_ITERATIONS = 200;
/** Converged when the gradient's norm falls to this share of its initial norm. */
const TOLERANCE = 1e-3;
const LINE_STEPS = 2;

export interface LogisticProblem {
  rows: readonly Float32Array[];
  /** 1 or 0 for each row. */
  targets: Float32Array;
  /** For each head: its initial weights, which are also the centre of its L2 penalty, and a sample weight per row. */
  heads: readonly { anchor: Float32Array; sampleWeight: Float32Array }[];
  l2Strength: number;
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

class ConjugateGradient {
  /** The weights minus the anchor. */
  readonly offset: Float32Array;
  readonly direction: Float32Array;
  private gradient: Float32Array | undefined;
  private stopBelow = 0;

  constructor(
    private readonly problem: LogisticProblem,
    readonly head: LogisticProblem["heads"][number],
    readonly logits: Float32Array,
  ) {
    this.offset = new Float32Array(head.anchor.length);
    this.direction = new Float32Array(head.anchor.length);
  }

  residuals(): Float32Array {
    const residuals = new Float32Array(this.logits.length);
    for (let row = 0; row < residuals.length; row++) {
      const error = sigmoid(this.logits[row] as number) - (this.problem.targets[row] as number);
      residuals[row] = (this.head.sampleWeight[row] as number) * error;
    }
    return residuals;
  }

  /** The Polak–Ribière update, from the cross-entropy's gradient. True once converged. */
  updateDirection(gradient: Float32Array): boolean {
    addTo(gradient, this.problem.l2Strength, this.offset);
    const [previous, squared] = [this.gradient, dot(gradient, gradient)];
    if (!previous) this.stopBelow = squared * TOLERANCE ** 2;
    const beta = previous ? (squared - dot(gradient, previous)) / dot(previous, previous) : 0;
    addTo(this.direction, (beta > 0 && Number.isFinite(beta) ? beta : 0) - 1, this.direction);
    addTo(this.direction, -1, gradient);
    this.gradient = gradient;
    return squared <= this.stopBelow;
  }

  /** `change` is the change in the logits per unit step. Jaakkola's bound on the curvature prevents overshooting. */
  lineSearch(change: Float32Array): void {
    const { direction, offset, logits } = this;
    const { l2Strength, targets } = this.problem;
    for (let step = 0; step < LINE_STEPS; step++) {
      let [slope, curvature] = [l2Strength * dot(offset, direction), l2Strength * dot(direction, direction)];
      for (let row = 0; row < logits.length; row++) {
        const logit = logits[row] as number;
        const probability = sigmoid(logit);
        const weighted = (this.head.sampleWeight[row] as number) * (change[row] as number);
        slope += weighted * (probability - (targets[row] as number));
        curvature += weighted * (change[row] as number) * (Math.abs(logit) < 1e-4 ? 0.25 : (probability - 0.5) / logit);
      }
      if (curvature === 0) return;
      addTo(offset, -slope / curvature, direction);
      addTo(logits, -slope / curvature, change);
    }
  }
}

export async function fitHeads(problem: LogisticProblem, signal?: AbortSignal): Promise<FittedHeads[]> {
  const { rows, heads } = problem;
  const length = heads[0]?.anchor.length ?? 0;
  const [forward, backward] = [Matrix.ofRows(rows, length, heads.length), Matrix.ofColumns(rows, length, heads.length)];
  try {
    const starts = forward.times(heads.map(({ anchor }) => anchor));
    const solvers = heads.map((head, index) => new ConjugateGradient(problem, head, starts[index] as Float32Array));
    for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
      const gradients = backward.times(solvers.map((solver) => solver.residuals()));
      if (solvers.map((solver, index) => solver.updateDirection(gradients[index] as Float32Array)).every(Boolean))
        break;
      const changes = forward.times(solvers.map(({ direction }) => direction));
      for (const [index, solver] of solvers.entries()) solver.lineSearch(changes[index] as Float32Array);
      await nextTurn();
      signal?.throwIfAborted();
    }
    return solvers.map(({ offset, head, logits }) => {
      addTo(offset, 1, head.anchor);
      return { weights: offset, logits };
    });
  } finally {
    forward.free();
    backward.free();
  }
}
