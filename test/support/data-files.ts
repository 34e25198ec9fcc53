import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import { onTestFinished } from "vitest";

/** An empty folder that is removed when the test ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "thinkfold-data-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function saveFile(name: string, content: string | Buffer): string {
  const file = join(scratchFolder(), name);
  writeFileSync(file, content);
  return file;
}

export function jsonLines(rows: readonly object[]): string {
  return rows.map((row) => JSON.stringify(row)).join("\n");
}

export function parquet(rows: readonly Record<string, unknown>[], types: Record<string, string> = {}): Buffer {
  const columnData = Object.keys(rows[0]).map((name) => ({
    name,
    data: rows.map((row) => row[name]),
    type: types[name],
  }));
  return Buffer.from(parquetWriteBuffer({ columnData }));
}

/** A PNG of one pixel, made distinct by the bytes after its end. */
export function png(mark = ""): Buffer {
  const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
  return Buffer.concat([Buffer.from(pixel, "base64"), Buffer.from(mark)]);
}

export const pngUrl = (mark = ""): string => `data:image/png;base64,${png(mark).toString("base64")}`;
