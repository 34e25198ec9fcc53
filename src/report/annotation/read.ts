import { existsSync } from "node:fs";
import { join } from "node:path";
import { readHeader } from "../../eval/store/run-folder.js";
import { refuseNewerFormat } from "../../storage/format-version.js";
import { InputError } from "../../support/errors.js";
import { readSmallJson } from "../../tables/small-file.js";
import { CURVES_FILE, CURVES_VERSION, type Curves, curves, TRAINING_HEADER } from "../../training/curves.js";

const MAX_BYTES = 100e6;

/** The learning curves in a training folder, or undefined if it has none. */
function readCurves(folder: string): Curves | undefined {
  const path = join(folder, CURVES_FILE);
  if (!existsSync(path)) return undefined;
  const value = readSmallJson(path, MAX_BYTES);
  refuseNewerFormat(path, value, CURVES_VERSION);
  const parsed = curves.safeParse(value);
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join(".") || "its content";
  throw new InputError("bad-file", `${path} is damaged: ${field} is missing or wrong. Run verifier train again.`);
}

/** Splits `report`'s folders into runs and trainings. One folder can be both; one that is neither counts as a run. */
export async function sortFolders(folders: readonly string[]): Promise<{ runs: string[]; trainings: Curves[] }> {
  const [runs, trainings]: [string[], Curves[]] = [[], []];
  for (const folder of folders) {
    const found = readCurves(folder);
    if (found) trainings.push(found);
    else if (existsSync(join(folder, TRAINING_HEADER))) {
      throw new InputError("bad-file", `${folder} holds a training with no curves. Run it again with --compare.`);
    }
    if (!found || (await readHeader(folder))) runs.push(folder);
  }
  return { runs, trainings };
}
