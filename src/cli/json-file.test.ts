import { expect, test } from "vitest";
import { saveFile } from "../../test/support/data-files.js";
import { readConfig } from "./config.js";

const CONFIG = JSON.stringify({ models: { café: { model: "a/b" } } });
const modelIn = async (bytes, encoding) => (await readConfig(saveFile("c.json", bytes), { encoding }))("café").model;

test.each([
  ["UTF-16 with a mark", Buffer.from(`\ufeff${CONFIG}`, "utf16le"), undefined],
  ["UTF-16 with none, when it is named", Buffer.from(CONFIG, "utf16le"), "utf-16le"],
  ["Windows-1252, when it is named", Buffer.from(CONFIG, "latin1"), "windows-1252"],
  ["UTF-8, when the data's encoding is another", Buffer.from(CONFIG), "utf-16le"],
])("settings are read in %s", async (_, bytes, encoding) => {
  expect(await modelIn(bytes, encoding)).toBe("a/b");
});

test("settings in another encoding are refused with the flag's name", async () => {
  await expect(modelIn(Buffer.from(CONFIG, "latin1"))).rejects.toThrow(/c\.json, line 1: .*--encoding/);
});
