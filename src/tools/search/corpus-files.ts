import type { Stats } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError, messageOf } from "../../support/errors.js";

const MAX_CORPUS_MEBIBYTES = 32;
export const MAX_CORPUS_BYTES = MAX_CORPUS_MEBIBYTES * 2 ** 20;
const MAX_ENTRIES = 20_000;

export const TABLE_FILE = /\.(?:jsonl?|ndjson|csv|tsv|parquet)(?:\.gz)?$/i;
const TEXT_FILE = /\.(?:txt|md|markdown)(?:\.gz)?$/i;

export interface CorpusFile {
  path: string;
  /** Changes when the file does. */
  stamp: string;
}

export function corpusTooLarge(): InputError {
  const message = `The corpus is over the limit of ${MAX_CORPUS_MEBIBYTES} MiB. Name fewer files, or plug in a search engine with --search.`;
  return new InputError("bad-file", message);
}

/** The files named, and the texts and tables under the folders named, each once and in a fixed order. None is read. */
export async function listCorpus(paths: readonly string[]): Promise<CorpusFile[]> {
  const files: CorpusFile[] = [];
  const seen = new Set<string>();
  let [bytes, entries] = [0, 0];

  const visit = async (path: string, stats: Stats): Promise<boolean> => {
    const real = await realpath(path);
    if (seen.has(real)) return true;
    seen.add(real);
    if (stats.isDirectory()) return visitFolder(path);
    bytes += stats.size;
    if (bytes > MAX_CORPUS_BYTES) throw corpusTooLarge();
    files.push({ path, stamp: [real, stats.size, stats.mtimeMs, stats.ctimeMs].join(":") });
    return true;
  };
  const visitFolder = async (folder: string): Promise<boolean> => {
    const names = (await readdir(folder)).filter((name) => !name.startsWith(".") && name !== "node_modules").sort();
    entries += names.length;
    if (entries > MAX_ENTRIES) {
      throw badCorpus(folder, `brings the corpus over ${MAX_ENTRIES} files. Join them into one JSON Lines file`);
    }
    let found = false;
    for (const name of names) {
      const path = join(folder, name);
      const wanted = TEXT_FILE.test(name) || TABLE_FILE.test(name);
      const stats = wanted ? await stat(path) : await stat(path).catch(() => undefined);
      if (stats?.isDirectory() || (wanted && stats?.isFile())) found = (await visit(path, stats)) || found;
    }
    return found;
  };

  for (const path of paths) {
    try {
      const stats = await stat(path);
      if (!stats.isFile() && !stats.isDirectory()) throw badCorpus(path, "is a pipe or a device. Save it as a file");
      if (!(await visit(path, stats))) {
        throw badCorpus(path, "holds no .txt, .md, .jsonl, .json, .csv, .tsv or .parquet file. Name one that does");
      }
    } catch (cause) {
      throw cause instanceof InputError
        ? cause
        : badCorpus(path, `cannot be read (${messageOf(cause)}). Check the path`);
    }
  }
  return files;
}

function badCorpus(path: string, fault: string): InputError {
  return new InputError("bad-file", `The corpus ${path} ${fault}.`);
}
