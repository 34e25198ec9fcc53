import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { parquet } from "../../test/support/data-files.js";
import { readReplies } from "../datasets/replies.js";
import { InputError } from "../support/errors.js";
import { MAX_BYTES } from "./limits.js";
import { readTable } from "./read-table.js";

const folder = mkdtempSync(join(tmpdir(), "thinkfold-table-"));
afterAll(() => rmSync(folder, { recursive: true }));

const HINTS = { likely: ["response", "answer"], isHeader: (names: readonly string[]) => names.length === 2 };

let saved = 0;
function save(content) {
  // One wrong extension for all, since only the content may count.
  const file = join(folder, `${saved++}.xls`);
  writeFileSync(file, content);
  return file;
}

const read = async (content) => (await readReplies(save(content))).replies;
const pairs = async (content) => (await read(content)).map(({ response, gold }) => [response, gold.answer]);
const lines = async (content) => (await read(content)).map((row) => row.line);
const utf16 = (text) => Buffer.from(text, "utf16le");

async function refusal(file) {
  const error = await readReplies(file).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.code).toBe("bad-file");
  expect(error.message).toContain(file);
  expect(error.message).not.toMatch(/\p{Cc}/u);
  return error.message;
}

describe("files as people save them", () => {
  const ROWS = [
    ['Café "€", so;\n\\boxed{\\frac{1}{2}}', "\\frac{1}{2}"],
    ["", "007"],
  ];
  const body = (mark) => `"Café ""€"", so;\n\\boxed{\\frac{1}{2}}"${mark}\\frac{1}{2}\n${mark}007\n`;
  const table = (mark) => `response${mark}answer\n${body(mark)}`;
  const CSV = table(",");
  const objects = ROWS.map(([response, answer]) => ({ response, answer }));
  const JSON_LINES = objects.map((object) => JSON.stringify(object)).join("\n");
  const viewerRows = objects.map((row, index) => ({ row_idx: index, row, truncated_cells: [] }));
  const ARRAY = JSON.stringify(objects, null, 2);

  test.each([
    ["CSV", CSV],
    ["tabs", table("\t")],
    ["semicolons", table(";")],
    ["bars", table("|")],
    ["sep=;", `sep=;\n${table(";")}`],
    ["sep= with a rare delimiter", `sep=~\n${table("~")}`],
    ["no last line break", CSV.trimEnd()],
    ["CRLF", CSV.replaceAll("\n", "\r\n")],
    ["CR", CSV.replaceAll("\n", "\r")],
    ["CR CR LF", CSV.replaceAll("\n", "\r\r\n")],
    ["a byte-order mark", `\ufeff${CSV}`],
    ["an end-of-file mark", `${CSV}\x1a`],
    ["UTF-16LE", utf16(`\ufeff${CSV}`)],
    ["UTF-16BE", utf16(`\ufeff${CSV}`).swap16()],
    ["gzip", gzipSync(CSV)],
    ["a title", `[Draft] "Run 5, final\nModel,small\n\n${table(";")}`],
    ["empty rows", `\n,\n${CSV}\n , \n,,\n\n`],
    ["a shouted, padded header", ` RESPONSE , "Answer\u00a0" \n${body(",")}`],
    ["trailing delimiters", `response,answer,,\n${body(",").replace("007", "007,,")}`],
    ["a repeated header", `${CSV}\ufeffresponse,answer\n`],
    ["an unused column that rows leave out", `response,answer,"my\nnotes"\n${body(",")}`],
    ["a Markdown fence", `\`\`\`csv\n${CSV}\`\`\`\n`],
    ["JSON Lines", JSON_LINES],
    ["gzipped JSON Lines", gzipSync(JSON_LINES)],
    ["JSON Lines with empty rows", `\n${JSON_LINES}\n\n{}\nnull\n{"response":"","answer":null}`],
    ["an array", ARRAY],
    ["Parquet", parquet(objects)],
    ["the dataset viewer's export", JSON.stringify({ features: [{ name: "answer" }], rows: viewerRows })],
    ["a wrapped array", JSON.stringify({ tags: ["x"], models: [{ id: 1 }], data: objects })],
    ["indented objects in a row", objects.map((object) => JSON.stringify(object, null, 1)).join("\n")],
    ["shouted keys", ARRAY.replace('"answer"', '" ANSWER"')],
    ["a comment and a trailing comma", `// exported today\n${ARRAY.replace(/\n]$/, ",\n]")}`],
    ["fenced JSON", `\`\`\`json\n${ARRAY}\n\`\`\``],
    ["LaTeX whose backslashes were not doubled", JSON_LINES.replaceAll("\\\\", "\\")],
    ["a null response", JSON_LINES.replace('"response":""', '"response":null')],
    ["Python's NaN", JSON_LINES.replace('"response":""', '"response":NaN')],
    ["a left-out response", JSON_LINES.replace('"response":""', '"error":"timeout"')],
  ])("%s", async (_, content) => {
    expect(await pairs(content)).toEqual(ROWS);
  });

  test("a Markdown table's rule is not a row", async () => {
    expect(await pairs("| response | answer |\n|---|:-:|\n|4|4|\n")).toEqual([["4", "4"]]);
  });

  test("quotes in an unquoted field are text", async () => {
    expect(await pairs('response\tanswer\nA 5" disk\t5\n"Paris" it is\tParis\n')).toEqual([
      ['A 5" disk', "5"],
      ['"Paris" it is', "Paris"],
    ]);
  });
});

test("JSON numbers keep their digits", async () => {
  const numbers = ["12345678901234567890123", "9007199254740993", "0.10000000000000000001", "2.50", "-1e400", "0"];
  const rows = await pairs(numbers.map((number) => `{"response":true,"answer":${number}}`).join("\n"));
  expect(rows).toEqual(numbers.map((number) => ["true", number]));
});

test("a row's line is the one it starts on", async () => {
  expect(await lines('Title\r\n\r\nresponse,answer\r\n"a\r\n\r\nb",1\r\n\r\n  \r\n,\r\nc,2')).toEqual([4, 10]);
  expect(await lines('{"rows": [\n{"response": "a\\nb",\n"answer": 1},\n\n{"answer": 2}]}')).toEqual([2, 5]);
});

test("the caller chooses the columns, and nested JSON keeps its digits", async () => {
  const file = save('{"Model Reply": "Why?", "target": {"a": [[[1.0]]]}, "x": 1, "x": 2}');
  const { replies } = await readReplies(file, { responseColumn: "model_reply", answerColumn: "target" });
  expect(replies).toEqual([{ line: 1, response: "Why?", gold: { answer: '{"a":[[[1.0]]]}' } }]);
});

test.each([
  [String.raw`so\nthe end: 2 \times \\tan \text{cm}`, "so\nthe end: 2 \\times \\tan \\text{cm}"],
  [String.raw`{\n\text := 1\n\tif`, "{\n\text := 1\n\tif"],
  [String.raw`a\\\tan`, "a\\\tan"],
])("only sure LaTeX is repaired in %s", async (written, meant) => {
  expect(await pairs(`{"response":"${written}","answer":1}`)).toEqual([[meant, "1"]]);
});

describe("refusals", () => {
  const ROW = '{"response":"a","answer":1}';

  test.each([
    [
      "a misspelt column",
      "Title\nresponse,anwser\na,1",
      /line 2: .*"answer"\. Did you mean "anwser"\?.*--answer-column/,
    ],
    ["a missing column", "Title\nprompt;gold\na;1", /line 2: There is no column "response"\. Found: "prompt", "gold"/],
    ["a misspelt key", '{"data":[\n{"responses":"a","answer":1}]}', /line 2: .*Did you mean "responses"/],
    ["a key misspelt in one row", `${ROW}\n{"respnse":"a","answer":1}`, /line 2: This row has "respnse"/],
    ["a duplicate column", "response,answer,Answer\na,1,2", /line 1: .*"answer" appears more than once/],
    ["a duplicate key", `${ROW}\n{"response":"a","answer":1,"answer":2}`, /line 2: .*more than once/],
    ["too many fields", 'response,answer\n"a\nb",1\nIt is 1,000,1000', /line 4: .*3 fields but the header has 2/],
    ["an unquoted line break", "answer,response\n1,first\nsecond", /line 3: .*only 1 of/],
    ["an unclosed quote", 'response,answer\na,1\n\n"b,2\nc,3\n', /line 4: A quote/],
    ["a quote that swallows rows", 'response,answer\n"b,2\nc,3\n"d",4\n', /line 2: A quote/],
    ["backslashed quotes", 'response,answer\n"say \\"hi\\" now",hi', /line 2: A quote/],
    ["an empty gold answer", "response,answer\na,1\nb, \n", /line 3: "answer" is empty/],
    ["a formula's error", "response,answer\na,#DIV/0!", /line 2: .*spreadsheet error/],
    ["a decimal comma", "response;answer\na;1,000\nb;1, 2\nc;1.200,5", /line 4: "1.200,5" could be a decimal/],
    ["a row of totals", "response,answer\na,1\nb,2\nTotal,3", /line 4: .*summary/],
    ["a null gold answer", `${ROW}\n{"response":"a","answer":null}`, /line 2: "answer" is empty/],
    ["a list as a response", '{"response":[1,2],"answer":1}', /line 1: "response" holds an array/],
    ["LaTeX that may be a tab", `${ROW}\n{"response":"2 \\times \\tan x","answer":1}`, /line 2: .*\\tan could be/],
    ["LaTeX that may be a line break", '{"response":"a","answer":["\\frac12 \\neq 1"]}', /line 1: .*\\neq could be/],
    ["a row that is no object", `[${ROW},\n7]`, /line 2: "7" is not a row/],
    ["two arrays of rows", `{"train":[${ROW}],\n"test":[${ROW}]}`, /line 2: .*"train", "test"/],
    ["a torn last line", `${ROW}\n{"response":"a",\n`, /line 2: The file ends/],
    ["a torn line", `{"response":"a"\n${ROW}`, /line 2: .*close line 1/],
    ["a torn string", `${ROW}\n{"response":"a\n${ROW}`, /line 2: A JSON string is not closed/],
    ["a lone backslash", `${ROW}\n{"response":"\\sqrt2","answer":1}`, /line 2: \\s is not a JSON escape/],
    ["Python's quotes", "{'response': 'a', 'answer': 1}", /line 1: .*a key in double quotes/],
    ["endless nesting", "[".repeat(100_000), /levels deep/],
    ["an empty file", "", /no rows/],
    ["a header alone", "response,answer\n", /no rows/],
    ["an empty array", "[]", /no rows/],
    ["an empty wrapped array", '{"rows":[]}', /no rows/],
    ["control characters in the header", "\x1b[2J\x9b,\u202eb\n1,2", /Found: "\\u001b\[2J\\u009b", "\\u202eb"/],
    ["a PDF", Buffer.from("%PDF-1.7\n%\xe2\xe3\xcf\xd3", "latin1"), /Save it as text/],
    ["binary data", Buffer.from(Array.from({ length: 999 }, (_, index) => index * 37)), /not UTF-8 text/],
    ["zeros", Buffer.alloc(100), /not UTF-8 text/],
    ["mixed encodings", Buffer.from("response,answer\n\xc3\xa9,1\n\xe9,2", "latin1"), /line 3: .*--encoding/],
    [
      "torn UTF-16",
      utf16("\ufeffresponse,answer\na,1").subarray(0, -1),
      /line 2: .*not UTF-16LE text, as its byte-order/,
    ],
    ["torn gzip", gzipSync("response,answer\na,1").subarray(0, -6), /gzip data is damaged/],
  ])("%s", async (_, content, message) => {
    expect(await refusal(save(content))).toMatch(message);
  });

  test("a folder and a missing file", async () => {
    expect(await refusal(folder)).toMatch(/is a folder/);
    expect(await refusal(join(folder, "absent.csv"))).toMatch(/no such file/);
  });

  test("a file past the size limit, packed or not", async () => {
    const sparse = save("");
    truncateSync(sparse, MAX_BYTES + 1);
    expect(await refusal(sparse)).toMatch(/limit of 256 MiB/);
    const mebibyte = gzipSync(Buffer.alloc(2 ** 20, "a"));
    expect(await refusal(save(Buffer.concat(Array(257).fill(mebibyte))))).toMatch(/Unpacked.*limit of 256 MiB/);
  });
});

test("any rows come back as they were written, in every format", async () => {
  const piece = fc.constantFrom(...'",;|\t\n \\{}[]:é€😀1', "\\boxed", "\\n", "response", "sep=;", "```");
  const text = fc.string({ unit: fc.oneof(piece, fc.string({ maxLength: 3 })), maxLength: 8 });
  const row = fc.record({ response: text, answer: text.filter((answer) => answer.trim() !== "") });

  const delimited = (mark, alwaysQuote) => (rows) => {
    const field = (value) =>
      alwaysQuote || /^\s|["\n]/.test(value) || value.includes(mark) ? `"${value.replaceAll('"', '""')}"` : value;
    const records = [["response", "answer"], ...rows.map(({ response, answer }) => [response, answer])];
    return records.map((record) => record.map(field).join(mark)).join("\n");
  };
  const format = fc.constantFrom(
    ...[",", ";", "\t"].flatMap((mark) => [delimited(mark, true), delimited(mark, false)]),
    (rows) => JSON.stringify(rows, null, 1),
    (rows) => JSON.stringify({ rows }),
    (rows) => rows.map((each) => JSON.stringify(each)).join("\n"),
  );
  const encoding = fc.constantFrom(Buffer.from, gzipSync, (content) => utf16(`\ufeff${content}`));
  const ending = fc.constantFrom("\n", "\r\n", "\r");

  await fc.assert(
    fc.asyncProperty(fc.array(row, { minLength: 1 }), format, encoding, ending, async (rows, write, encode, end) => {
      const table = await readTable(save(encode(write(rows).replaceAll("\n", end))), HINTS);
      expect(table.rows.map(({ fields: [response, answer] }) => ({ response, answer }))).toEqual(rows);
    }),
    { seed: 20_240_607, numRuns: 400 },
  );
});
