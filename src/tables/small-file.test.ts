import { expect, test } from "vitest";
import { saveFile } from "../../test/support/data-files.js";
import { readSmallJson, readSmallText } from "./small-file.js";

const VALUE = { café: ["a//b", 1] };
const TEXT = JSON.stringify(VALUE);
const read = (content: string | Buffer, encoding?: string) => readSmallJson(saveFile("c.json", content), 100, encoding);

test.each([
  ["UTF-16 with a mark", Buffer.from(`\ufeff${TEXT}`, "utf16le"), undefined],
  ["UTF-16 with none, when it is named", Buffer.from(TEXT, "utf16le"), "utf-16le"],
  ["Windows-1252, when it is named", Buffer.from(TEXT, "latin1"), "windows-1252"],
  ["UTF-8, when the data's encoding is another", TEXT, "utf-16le"],
  ["comments and trailing commas", '// mine\r{"café": ["a//b", 1, // one\r\n],}', undefined],
])("reads %s", (_, content, encoding) => {
  expect(read(content, encoding)).toEqual(VALUE);
});

test.each([
  ["another encoding", Buffer.from(TEXT, "latin1"), /c\.json, line 1: .*--encoding/],
  ["a missing comma", '{\r\n"a": 1\r\n"b": 2}', /c\.json, line 3: .*expected ","/],
  ["two values", "{}\n{}", /line 2: .*exactly one value/],
  ["NaN", '{"a": NaN}', /no NaN/],
  ["an empty file", "", /not valid JSON/],
  ["a file over the limit", `${" ".repeat(99)}{}`, /over 100 bytes/],
])("refuses %s", (_, content, message) => {
  expect(() => read(content)).toThrow(message);
});

test("text keeps its line breaks", () => {
  expect(readSmallText(saveFile("t.jinja", "\ufeffa\r\nb"), 100)).toBe("a\r\nb");
});
