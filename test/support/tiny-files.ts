import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { onTestFinished } from "vitest";

/** File contents by path. */
export type Files = Record<string, Buffer | string>;

export async function writeFiles(folder: string, files: Files): Promise<string> {
  await mkdir(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  return folder;
}

/** A new folder with these files, removed when the test ends. */
export async function temporaryFolder(files: Files = {}): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "thinkfold-test-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

/** Every file and link below a folder, sorted. */
export async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll("\\", "/"))
    .sort();
}

/** Empty caches, and a loopback endpoint so that no test can reach the real Hub. */
export async function temporaryCaches(endpoint = "http://127.0.0.1:0") {
  const root = await temporaryFolder();
  return { THINKFOLD_CACHE: join(root, "cache"), HF_HOME: join(root, "hf"), HF_ENDPOINT: endpoint };
}
