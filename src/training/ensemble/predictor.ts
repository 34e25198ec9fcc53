import { sigmoid } from "../../verifiers/probe/heads.js";
import type { TrainingExample } from "./ensemble.js";
import { Matrix } from "./matrix.js";

/** The mean of the heads' probabilities for one step, and their standard deviation. */
export interface Opinion {
  mean: number;
  deviation: number;
}

export function opinionOf(chances: readonly number[]): Opinion {
  const mean = chances.reduce((sum, chance) => sum + chance, 0) / chances.length;
  const squares = chances.reduce((sum, chance) => sum + (chance - mean) ** 2, 0);
  return { mean, deviation: Math.sqrt(squares / Math.max(1, chances.length - 1)) };
}

/** Asks one ensemble after another about the same solutions. Call `free`. */
export class Predictor {
  private readonly matrix: Matrix;

  constructor(
    readonly examples: readonly TrainingExample[],
    length: number,
    heads: number,
  ) {
    this.matrix = Matrix.ofRows(
      examples.flatMap(({ rows }) => rows),
      length,
      heads,
    );
  }

  /** For each solution and each of its steps, one a head. */
  logits(heads: readonly Float32Array[]): number[][][] {
    const byHead = this.matrix.times(heads);
    let next = 0;
    return this.examples.map(({ rows }) =>
      rows.map(() => {
        const row = next++;
        return byHead.map((ofHead) => ofHead[row] as number);
      }),
    );
  }

  /** For each solution, one a step. */
  opinions(heads: readonly Float32Array[]): Opinion[][] {
    return this.logits(heads).map((steps) => steps.map((logits) => opinionOf(logits.map(sigmoid))));
  }

  free(): void {
    this.matrix.free();
  }
}
