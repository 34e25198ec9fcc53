import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { saveFile } from "../../test/support/data-files.js";
import { holds } from "../../test/support/seeded.js";
import { loadDataset } from "../datasets/load.js";
import { parquetObjects } from "./parquet.js";
import { readTable } from "./read-table.js";

/** Written by pyarrow. */
const TYPED = fileURLToPath(new URL("../../test/fixtures/typed.parquet", import.meta.url));

function column(element, data) {
  const schema = [
    { name: "root", num_children: 1 },
    { name: "value", repetition_type: "REQUIRED", ...element },
  ];
  return Buffer.from(parquetWriteBuffer({ columnData: [{ name: "value", data }], schema, statistics: false }));
}

test("dates, times, timestamps and decimals read as they were meant, in lists and records too", async () => {
  const { names, rows } = await readTable(TYPED, {});
  const columns = names.map((name, position) => [name, rows.map(({ fields }) => fields[position])]);
  expect(Object.fromEntries(columns)).toEqual({
    question: ["When?", "And then?"],
    date: ["2024-03-05", "1969-12-31"],
    time: ["15:45", "00:00:30.25"],
    time_ms: ["15:45:10", ""],
    local: ["2024-03-05T00:00:00", "1969-12-31T23:59:59.999999999"],
    instant: ["2024-03-05T15:45:00Z", ""],
    money: ["12345678901234567890.12", "-0.50"],
    long: ["9007199254740993", ""],
    share: ["0.1", ""],
    bytes: ["café", ""],
    answer: ['["Oslo","Christiania"]', '["Bergen"]'],
    dates: ['["2024-03-05",null]', "[]"],
    items: ['[{"due":"2024-03-05","total":12.5}]', ""],
    times: ['{"open":"09:00"}', "{}"],
  });
});

test("a list column gives several gold answers", async () => {
  const { questions } = await loadDataset(TYPED);
  expect(questions.map(({ answer, golds }) => golds ?? answer)).toEqual([["Oslo", "Christiania"], "Bergen"]);
});

test.each([
  [{ type: "INT32", converted_type: "TIME_MILLIS" }, 56_700_000, "15:45"],
  [{ type: "INT64", converted_type: "TIME_MICROS" }, 56_700_000_000n, "15:45"],
  [{ type: "INT64", converted_type: "TIMESTAMP_MILLIS" }, new Date("2024-03-05T15:45:00.5Z"), "2024-03-05T15:45:00.5Z"],
  [{ type: "INT64", converted_type: "TIMESTAMP_MILLIS" }, new Date("2024-03-05"), "2024-03-05"],
])("an older writer's %j is read", async (element, value, text) => {
  const { rows } = await readTable(saveFile("old.parquet", column(element, [value])), {});
  expect(rows[0].fields).toEqual([text]);
});

test("a decimal keeps every digit, however it is stored", async () => {
  const storage = fc.constantFrom(
    { type: "INT64" },
    { type: "BYTE_ARRAY" },
    { type: "FIXED_LEN_BYTE_ARRAY", type_length: 9 },
  );
  const unscaled = fc.bigInt({ min: 1n - 10n ** 18n, max: 10n ** 18n - 1n });
  await holds(
    fc.asyncProperty(storage, unscaled, fc.nat(18), async (stored, value, scale) => {
      const element = { ...stored, converted_type: "DECIMAL", precision: 18, scale };
      const [{ value: read }] = await parquetObjects(column(element, [value]));
      const [whole, fraction = ""] = read.digits.split(".");
      expect([BigInt(whole + fraction), fraction.length]).toEqual([value, scale]);
    }),
  );
});
