import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { readHeader } from "../../eval/store/run-folder.js";
import { refuseNewerFormat } from "../../storage/format-version.js";
import { InputError } from "../../support/errors.js";
import { errorCode, unreadable } from "../../support/file-errors.js";
import { parseJson } from "../../support/json-value.js";
import { CURVES_FILE, CURVES_VERSION, type Curves, curves, TRAINING_HEADER } from "../../training/curves.js";

/** Undefined for a folder that holds none. */
async function readCurves(folder: string): Promise<Curves | undefined> {
  const path = join(folder, CURVES_FILE);
  const text = await readFile(path, "utf8").catch((cause: unknown) => {
    if (!["ENOENT", "ENOTDIR"].includes(String(errorCode(cause)))) throw unreadable(path, cause);
  });
  if (text === undefined) return undefined;
  const value = parseJson(text.replace(/^\uFEFF/, ""));
  refuseNewerFormat(path, value, CURVES_VERSION);
  const parsed = curves.safeParse(value);
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join(".") || "its content";
  throw new InputError("bad-file", `${path} is damaged: ${field} is missing or wrong. Run verifier train again.`);
}

/** Sorts `report`'s arguments. `runs` has every folder that is not a training's alone, and they are checked later. */
export async function sortFolders(folders: readonly string[]): Promise<{ runs: string[]; trainings: Curves[] }> {
  const [runs, trainings]: [string[], Curves[]] = [[], []];
  for (const folder of folders) {
    const found = await readCurves(folder);
    if (found) trainings.push(found);
    else if (existsSync(join(folder, TRAINING_HEADER))) {
      throw new InputError("bad-file", `${folder} holds a training with no curves. Run it again with --compare.`);
    }
    if (!found || (await readHeader(folder))) runs.push(folder);
  }
  return { runs, trainings };
}
