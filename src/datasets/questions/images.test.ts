import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { jsonLines, png, pngUrl, saveFile, scratchFolder } from "../../../test/support/data-files.js";
import { loadDataset } from "../load.js";

const rowsWith = (cells) => cells.map((image) => ({ question: "What is it?", answer: "A dot", image }));
const bytesIn = ({ questions }) => questions.map(({ images = [] }) => images.map(({ bytes }) => bytes()));
const OPTIONS = { imageColumn: "image" };

function folderWith(...cells) {
  const root = scratchFolder();
  const folder = join(root, "data");
  mkdirSync(join(folder, "pictures"), { recursive: true });
  writeFileSync(join(root, "private.png"), png("private"));
  symlinkSync(join(root, "private.png"), join(folder, "link.png"));
  writeFileSync(join(folder, "pictures", "a.jpg"), png("a"));
  writeFileSync(join(folder, "key.png"), "GIF89a is how this secret begins");
  writeFileSync(join(folder, "huge.png"), png());
  truncateSync(join(folder, "huge.png"), 21 * 2 ** 20);
  writeFileSync(join(folder, "rows.jsonl"), jsonLines(rowsWith(cells)));
  return { folder, load: (options = OPTIONS) => loadDataset(join(folder, "rows.jsonl"), options) };
}

test("a cell holds a path from the file, a data URL, base64, a record, a list or nothing", async () => {
  const record = { bytes: null, path: "pictures/a.jpg" };
  const { load } = folderWith("pictures/a.jpg", pngUrl("b"), png("c").toString("base64"), [record, pngUrl("d")], null);
  expect(bytesIn(await load())).toEqual([[png("a")], [png("b")], [png("c")], [png("a"), png("d")], []]);
});

test("bytes survive Parquet's image records and rows from code", async () => {
  const text = { type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "OPTIONAL" };
  const schema = [
    { name: "root", num_children: 3 },
    ...["question", "answer"].map((name) => ({ name, ...text })),
    { name: "image", num_children: 2, repetition_type: "OPTIONAL" },
    { name: "bytes", type: "BYTE_ARRAY", repetition_type: "OPTIONAL" },
    { name: "path", ...text },
  ];
  const rows = rowsWith([{ bytes: png("a"), path: "gone.png" }]);
  const columnData = Object.entries(rows[0]).map(([name, value]) => ({ name, data: [value] }));
  const file = saveFile("rows.parquet", Buffer.from(parquetWriteBuffer({ columnData, schema })));
  expect(bytesIn(await loadDataset(file, OPTIONS))).toEqual([[png("a")]]);
  const fromCode = await loadDataset(rowsWith([png("a"), [png("b"), new Uint8Array(png("c"))]]), OPTIONS);
  expect(bytesIn(fromCode)).toEqual([[png("a")], [png("b"), png("c")]]);
});

test("a column that is not named is not read, and a warning says so", async () => {
  const dataset = await folderWith("../private.png").load({});
  expect([bytesIn(dataset), dataset.warnings]).toEqual([[[]], [expect.stringContaining('--image-column "image"')]]);
});

test.each([
  ["key.png", "is not a PNG, JPEG, GIF or WebP"],
  ["data:image/png;base64,c2VjcmV0", "is not a PNG, JPEG, GIF or WebP"],
  [{ bytes: "pictures/a.jpg" }, "is not a PNG, JPEG, GIF or WebP"],
  ["../private.png", "lies outside"],
  ["link.png", "lies outside"],
  ["pictures", "is not a file"],
  ["gone.png", "does not exist"],
  ["huge.png", "over the limit of 20 MiB"],
  ["https://example.com/a.png", "is not fetched"],
  [{ url: "a" }, "must be a path"],
])("%j is refused", async (cell, problem) => {
  await expect(folderWith(cell).load()).rejects.toThrow(new RegExp(`rows.jsonl, line 1: .*${problem}`));
});

test("a file that changes after it was checked is not sent", async () => {
  const { folder, load } = folderWith("pictures/a.jpg");
  const dataset = await load();
  writeFileSync(join(folder, "pictures", "a.jpg"), "secret");
  expect(() => bytesIn(dataset)).toThrow("has changed since the data was read");
});
