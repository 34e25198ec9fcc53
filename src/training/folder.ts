/** The output folder of `verifier train`: cached samples and labels, the probe, and the curves. */

import { existsSync } from "node:fs";
import { readdir, readFile, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { RESULT_CACHE_FILE } from "../eval/store/run-folder.js";
import { refuseNewerFormat } from "../storage/format-version.js";
import { cannotWrite } from "../storage/journal.js";
import { ResultCache } from "../storage/result-cache.js";
import { asSoleWriter } from "../storage/sole-writer.js";
import { writeAtomically } from "../storage/write-atomically.js";
import { InputError } from "../support/errors.js";
import { parseJson } from "../support/json-value.js";
import { ANNOTATION_CHART, CURVES_FILE, TRAINING_HEADER } from "./curves.js";
import { stepLabels } from "./ensemble/ensemble.js";
import type { AcquiredLabel } from "./labelling/label-budget.js";

const FORMAT = "thinkfold-training";
const VERSION = 1;
const LOCK = ".writer";
export const PROBE_FILE = "probe.safetensors";
export const LABELLED_FILE = "labelled.jsonl";

const header = z.object({ format: z.literal(FORMAT), version: z.int() });

export interface TrainingFolder {
  resultCache: ResultCache;
  /** Gives the file's path. */
  write(name: string, content: string | Uint8Array): Promise<string>;
  /** Removes the curves and report of an earlier `--compare`, which do not describe the new probe. */
  removeCurves(): Promise<void>;
}

async function checkOrWriteHeader(path: string, write: TrainingFolder["write"]): Promise<void> {
  const text = await readFile(join(path, TRAINING_HEADER), "utf8").catch(() => "");
  const stored = header.safeParse(parseJson(text)).data;
  refuseNewerFormat(path, stored, VERSION);
  if (stored) return;
  if ((await readdir(path)).some((name) => !name.startsWith("."))) {
    throw new InputError("bad-option", `${path} holds files that are not a training run's. Choose another --out.`);
  }
  await write(TRAINING_HEADER, `${JSON.stringify({ format: FORMAT, version: VERSION })}\n`);
}

async function removeCurves(path: string): Promise<void> {
  const charts = join(path, "report-charts");
  const files = [
    join(path, "report.html"),
    ...["svg", "csv"].map((type) => join(charts, `${ANNOTATION_CHART}.${type}`)),
  ];
  if (!existsSync(join(path, CURVES_FILE))) return;
  for (const file of [...files, join(path, CURVES_FILE)]) await rm(file, { force: true });
  // Other files in it are the user's.
  await rmdir(charts).catch(() => {});
}

export async function withTrainingFolder<Value>(
  path: string,
  signal: AbortSignal | undefined,
  work: (folder: TrainingFolder) => Promise<Value>,
): Promise<Value> {
  const write: TrainingFolder["write"] = async (name, content) => {
    await writeAtomically(join(path, name), content).catch((cause: unknown) => {
      throw cannotWrite(join(path, name), cause);
    });
    return join(path, name);
  };
  return asSoleWriter({ folder: path, name: LOCK }, path, signal, async () => {
    await checkOrWriteHeader(path, write);
    const resultCache = await ResultCache.open(join(path, RESULT_CACHE_FILE));
    return work({ resultCache, write, removeCurves: () => removeCurves(path) }).finally(() => resultCache.close());
  });
}

/** In ProcessBench's layout, so that `verifier train` and `verifier eval` read it too. */
export function labelledRows(acquired: readonly AcquiredLabel[], labeller: string, isOutcome: boolean): string {
  return acquired
    .flatMap(({ example: { solution }, verdict, tokens }) => {
      if (verdict === null) return [];
      const { id, question: problem, steps, gold, golds: answer = gold } = solution;
      const labels =
        isOutcome || verdict === "wrong"
          ? { final_answer_correct: verdict === -1 }
          : { final_answer_correct: solution.correct, label: verdict, step_labels: stepLabels(verdict, steps.length) };
      return `${JSON.stringify({ id, problem, steps, answer, ...labels, labeller, label_tokens: tokens })}\n`;
    })
    .join("");
}
