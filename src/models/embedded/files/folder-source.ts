import { createHash } from "node:crypto";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { unreadable } from "../../../support/file-errors.js";
import { readRange } from "./read-range.js";
import type { ModelFiles } from "./types.js";

/** Deep enough for `gguf/Q4_K_M/model.gguf`, and shallow enough that naming a home folder by mistake ends soon. */
const MAX_FOLDER_DEPTH = 2;
const CONVERSION_INPUT =
  /^[^/]+\.safetensors(\.index\.json)?$|^(config|generation_config|tokenizer|special_tokens|chat_template)/;

async function addFiles(files: Map<string, number>, root: string, prefix: string, depth: number): Promise<void> {
  const entries = await readdir(join(root, prefix), { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const { name } = entry;
    if (name.startsWith(".") || name === "node_modules") continue;
    // A training run may keep a great many data files beside the model.
    if (depth > 0 && entry.isFile() && !/\.(gguf|safetensors)$/i.test(name)) continue;
    const path = prefix + name;
    // `stat` follows links, of which a Hugging Face snapshot is made; a broken one is a missing file.
    const stats = await stat(join(root, path)).catch(() => undefined);
    if (stats?.isFile()) files.set(path, stats.size);
    else if (stats?.isDirectory() && depth < MAX_FOLDER_DEPTH) {
      await addFiles(files, root, `${path}/`, depth + 1).catch(() => undefined);
    }
  }
}

export function sourceOfFiles(folder: string, files: ModelFiles["files"], label: string = folder): ModelFiles {
  return {
    label,
    files,
    locate: (path) => join(folder, path),
    fetch: async () => undefined,
    peek: (path, start, length) => readRange(join(folder, path), start, length),
  };
}

export async function folderSource(folder: string, label?: string): Promise<ModelFiles> {
  const files = new Map<string, number>();
  await addFiles(files, folder, "", 0).catch((error: unknown) => {
    throw unreadable(folder, error);
  });
  return sourceOfFiles(folder, files, label);
}

/** Changes when a file that conversion may read does. The change time catches copies that keep size and date. */
export async function fingerprintOf(source: ModelFiles): Promise<string> {
  const hash = createHash("sha256");
  for (const path of source.files.keys()) {
    if (!CONVERSION_INPUT.test(path)) continue;
    const stats = await stat(source.locate(path)).catch(() => undefined);
    hash.update(JSON.stringify([path, stats?.size, stats?.mtimeMs, stats?.ctimeMs]));
  }
  return hash.digest("hex");
}
