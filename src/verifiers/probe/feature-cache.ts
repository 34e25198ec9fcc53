/**
 * Caches each solution's summed hidden states in a file of its own, so that concurrent or killed runs cannot corrupt
 * it.
 */

import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../storage/cache-folders.js";
import { writeAtomically } from "../../storage/write-atomically.js";
import { shortHash } from "../../support/hash.js";
import { type Backbone, promptFor } from "./backbone.js";
import { type StepSums, sumsLength } from "./pooling.js";

export interface CachedText {
  question: string;
  steps: readonly string[];
  delimiter: string;
}

export class FeatureCache {
  private readonly folder: string;

  constructor(private readonly backbone: Backbone) {
    this.folder = join(cacheFolder(), "features", "v1", `${backbone.digest}-${backbone.layers.join("-")}`);
  }

  /** Undefined when they are absent or damaged. */
  async get(solution: CachedText): Promise<StepSums[] | undefined> {
    const length = sumsLength(this.backbone);
    const bytes = await readFile(this.pathOf(solution)).catch(() => undefined);
    if (bytes?.length !== solution.steps.length * length * Float32Array.BYTES_PER_ELEMENT) return undefined;
    const all = new Float32Array(Uint8Array.from(bytes).buffer);
    if (!all.every(Number.isFinite)) return undefined;
    return solution.steps.map((_, step) => all.subarray(step * length, (step + 1) * length));
  }

  /** A cache that cannot be written costs time later, and nothing else. */
  async put(solution: CachedText, sums: readonly StepSums[]): Promise<void> {
    const path = this.pathOf(solution);
    const bytes = Buffer.concat(sums.map((one) => Buffer.from(one.buffer, one.byteOffset, one.byteLength)));
    await mkdir(dirname(path), { recursive: true })
      .then(() => writeAtomically(path, bytes))
      .catch(() => {});
  }

  private pathOf({ question, steps, delimiter }: CachedText): string {
    const read = JSON.stringify([promptFor(question, this.backbone.prompt), steps, delimiter]);
    const name = shortHash(read, 32);
    return join(this.folder, name.slice(0, 2), name.slice(2));
  }
}
