import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { readHeader } from "../../eval/store/run-folder.js";
import { parseLine } from "../../storage/journal.js";
import { linesOf } from "../../storage/lines.js";
import { InputError } from "../../support/errors.js";
import { TRAINING_HEADER } from "../curves.js";
import { LABELLED_FILE } from "../folder.js";

const DATA_FILE = /^[^.].*\.(jsonl?|ndjson|csv|tsv|parquet)(\.gz)?$/i;

async function isPool(path: string): Promise<boolean> {
  for await (const line of linesOf(path)) {
    const first = parseLine(path, { ...line, ended: false });
    return typeof first === "object" && first !== null && "samples" in first;
  }
  return false;
}

/** A pool's file, or a run folder. */
export async function holdsPools(path: string): Promise<boolean> {
  const isFile = (await stat(path).catch(() => undefined))?.isFile();
  return isFile ? isPool(path) : Boolean(await readHeader(path));
}

/**
 * A folder stands for the data files in it, as ProcessBench's does for its four subsets. Undefined for a file, a run
 * folder and a folder with no data.
 */
export async function dataFilesIn(path: string): Promise<string[] | undefined> {
  const names = await readdir(path).catch((): string[] => []);
  if (names.includes(TRAINING_HEADER) && names.includes(LABELLED_FILE)) {
    const fix = `For the rows that it labelled, name ${join(path, LABELLED_FILE)}.`;
    throw new InputError("bad-file", `${path} is a training's folder. ${fix}`);
  }
  const files = names.filter((name) => DATA_FILE.test(name)).sort();
  return files.length === 0 || (await readHeader(path)) ? undefined : files.map((name) => join(path, name));
}
