import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { readSchemaFile } from "./schema-file.js";

async function read(content) {
  const path = join(await temporaryFolder(), "schema.json");
  if (content !== undefined) await writeFile(path, content);
  return readSchemaFile(path);
}

test.each(["utf8", "utf16le"])("reads a file that Windows saved as %s", async (encoding) => {
  expect(await read(Buffer.from('\uFEFF{"const":\r\n"é"}', encoding))).toEqual({ const: "é" });
});

test.each([
  ["a missing file", undefined, /Cannot read/],
  ["broken JSON", "{", /line 1: The file ends before the JSON/],
  ["a huge file", " ".repeat(3e6), /over 2000000 bytes/],
  ["a request's wrapper", '{"name":"a","schema":{"type":"object"}}', /Save only what is under "schema"/],
])("refuses %s", async (_, content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});
