import { mkdir, readdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { HubClient } from "../../hub/client.js";
import { downloadFile } from "../../hub/download.js";
import { type HubFile, listFiles } from "../../hub/listing.js";
import { throttled } from "../../hub/progress.js";
import { cacheFolder } from "../../storage/cache-folders.js";
import { requireSpace, type Store, writingTo } from "../../storage/disk.js";
import { sweepScratchFolders, withScratchFolder } from "../../storage/scratch.js";
import { InputError, ThinkfoldError } from "../../support/errors.js";
import type { DatasetOptions } from "../options.js";
import type { Benchmark } from "./catalogue.js";

/**
 * Calls `read` on a benchmark's files, from the cache or else from Hugging Face. A download enters the cache by one
 * rename, and only after `read` has accepted it, so what is there is always whole.
 */
export async function withBenchmarkFiles<T>(
  benchmark: Benchmark,
  { signal, onEvent }: DatasetOptions,
  read: (files: readonly string[]) => Promise<T>,
): Promise<T> {
  const store: Store = { folder: cacheFolder(), variable: "THINKFOLD_CACHE" };
  const cachedFolder = join(store.folder, "datasets", benchmark.name);
  const cached = await filesIn(cachedFolder);
  if (cached.length > 0)
    return read(cached).catch((error: unknown) => Promise.reject(withDamageHint(error, cachedFolder)));

  const report = throttled((event) => onEvent?.(event));
  const client = new HubClient(benchmark.repo, { env: process.env, signal, report }, "dataset");
  const files = splitFiles(benchmark, await listFiles(client), client.host);
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  return writingTo(store, async () => {
    await sweepScratchFolders(store.folder);
    await requireSpace(store, bytes);
    return withScratchFolder(store.folder, async (scratch) => {
      const draft = join(scratch, benchmark.name);
      await mkdir(draft);
      for (const file of files) await downloadFile(client, file, join(draft, basename(file.path)));
      const result = await read(await filesIn(draft));
      await moveIntoCache(draft, cachedFolder);
      return result;
    });
  });
}

/** A file manager may have left hidden files of its own. */
async function filesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((): string[] => []);
  const data = names.filter((name) => /^[^.].*\.(?:parquet|jsonl?|csv)(?:\.gz)?$/i.test(name));
  return data.sort().map((name) => join(folder, name));
}

function splitFiles(benchmark: Benchmark, listing: readonly HubFile[], host: string): HubFile[] {
  for (const pattern of benchmark.files) {
    const files = listing.filter((file) => pattern.test(file.path));
    if (files.length > 0) return files;
  }
  const fix = "Download its questions yourself, and give the file's path.";
  const problem = `${benchmark.repo} on ${host} no longer has the files of ${benchmark.name}`;
  throw new ThinkfoldError("download-failed", `${problem}. ${fix}`);
}

async function moveIntoCache(draft: string, cachedFolder: string): Promise<void> {
  await mkdir(dirname(cachedFolder), { recursive: true });
  try {
    await rename(draft, cachedFolder);
  } catch (error) {
    // Another process may have cached the same files first.
    if ((await filesIn(cachedFolder)).length === 0) throw error;
  }
}

function withDamageHint(error: unknown, cachedFolder: string): unknown {
  if (!(error instanceof ThinkfoldError) || error.code !== "bad-file") return error;
  const message = `${error.message} If the cached copy is damaged, delete ${cachedFolder} to download it again.`;
  return new InputError("bad-file", message, { cause: error });
}
