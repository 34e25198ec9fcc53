/** Finds the samples that a measurement marked. A replayed pool is the user's own file, and may have moved or changed. */
import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { mean } from "../../stats/mean.js";
import { ThinkfoldError } from "../../support/errors.js";
import type { Pool } from "../pools/pool.js";
import { PoolFile } from "../pools/pool-file.js";
import { samplesDigest } from "../pools/samples-digest.js";
import type { ShownQuestion } from "../results/summary.js";
import type { Measurement } from "./records.js";
import { MEASUREMENTS } from "./run-folder.js";

export interface MarkedSamples {
  of(measured: Measurement): Pick<ShownQuestion, "samples" | "poolFault">;
  close(): void;
}

function withheld(poolFault: string): MarkedSamples {
  return { of: ({ marks }) => (marks.length > 0 ? { samples: [], poolFault } : { samples: [] }), close() {} };
}

/** All that a measurement with no digest knows of its samples. */
function hasMeanLength({ samples, shuffled }: Pool, { sampleTokens }: Measurement): boolean {
  const lengths = samples.slice(0, shuffled).flatMap(({ tokens }) => tokens);
  return Math.abs(mean(lengths) - sampleTokens) < 1e-6;
}

/** `pool` is the path that the run in `folder` stored. */
export async function openMarkedSamples(folder: string, pool: string): Promise<MarkedSamples> {
  const path = resolve(folder, pool);
  if (!existsSync(path))
    return withheld(`The pool ${pool} has moved or was deleted. Put it back, and make the report again.`);
  let file: PoolFile;
  try {
    file = await PoolFile.open(path);
  } catch (error) {
    if (!(error instanceof ThinkfoldError)) throw error;
    return withheld(`The pool ${pool} cannot be read. ${error.message}`);
  }
  const changed = withheld(`The pool ${pool} has changed since it was scored. Score it again.`);
  const isNewer =
    statSync(path).mtimeMs > (statSync(join(folder, MEASUREMENTS), { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return {
    of(measured) {
      const { id, marks, answers } = measured;
      const read = file.read(id);
      const stored = read.samples.filter(() => true).slice(0, marks.length);
      // Without a digest: a run only appends to its own pools, and any other must look untouched.
      const isSame = measured.samplesDigest
        ? samplesDigest(stored) === measured.samplesDigest
        : stored.length === marks.length && (!isAbsolute(pool) || (!isNewer && hasMeanLength(read, measured)));
      if (!isSame) return changed.of(measured);
      const samples = stored.map(({ text = null, tokens, finish, scores, ...sample }, index) => {
        const answer = (answers ? answers[index] : sample.answer) ?? null;
        return { text, answer, score: marks[index] as number, tokens, cutOff: finish === "cut-off", scores };
      });
      return { samples };
    },
    close: () => file.close(),
  };
}
