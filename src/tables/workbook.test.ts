import fc from "fast-check";
import { expect, test } from "vitest";
import { saveFile } from "../../test/support/data-files.js";
import { holds } from "../../test/support/seeded.js";
import { workbook, zipOf } from "../../test/support/workbook.js";
import { hasColumn } from "./columns.js";
import { readTable } from "./read-table.js";
import { rawCell } from "./table.js";

const HINTS = {
  likely: ["question", "answer"],
  isHeader: (names) => HINTS.likely.every((one) => hasColumn(names, one)),
};
const read = (bytes, sheet = "") => readTable(saveFile("book.xlsx", bytes) + sheet, HINTS);
const HEADER = ["Question", "Answer"];
const answering = (answer) => [HEADER, ["Why?", answer]];

test("cells read as a spreadsheet shows them, and keep their types", async () => {
  const cells = [
    [{ days: 45356 }, '"2024-03-05"'],
    [{ days: 45356 + 949 / 1440 }, '"2024-03-05T15:49:00"'],
    [{ days: 0.65625 }, '"15:45"'],
    [{ days: 1.5 + 7 / 86400 }, '"36:00:07"'],
    [0.1 + 0.2, "0.3"],
    [9007199254740991, "9007199254740991"],
    [false, "false"],
    ["  007", '"  007"'],
    [null, "null"],
  ];
  const { rows } = await read(workbook({ A: [HEADER, ...cells.map(([cell]) => ["Why?", cell])] }));
  expect(rows.map(({ members }) => members[1].json)).toEqual(cells.map(([, json]) => json));
});

test.each(["1", "true"])("days count from 1904 where date1904 is %s", async (date1904) => {
  const { rows } = await read(workbook({ A: [HEADER, [{ days: 43894 }, { days: 0.65625 }]] }, { date1904 }));
  expect(rows[0].fields).toEqual(["2024-03-05", "15:45"]);
});

test("a title, blank rows and columns and a repeated header are left out, and rows keep their numbers", async () => {
  const rows = [["Quiz"], [], [null, ...HEADER], [null, "A?", 1], [], [null, ...HEADER], [null, "B?", 2]];
  expect(await read(workbook({ A: rows }))).toMatchObject({
    unit: "row",
    names: HEADER,
    headerLine: 3,
    rows: [
      { line: 4, fields: ["A?", "1"] },
      { line: 7, fields: ["B?", "2"] },
    ],
  });
});

test("a cell that is merged down belongs to each of its rows, and a sheet that is a chart is passed over", async () => {
  const rows = [[null, ...HEADER], [null, "A?", "yes"], [null, "B?", null], [], [null, "C?", null], [null, "D?", null]];
  const table = await read(workbook({ Chart: null, Data: rows }, { merged: ["C2:C5"] }));
  expect(table.rows.map(({ fields }) => fields[1])).toEqual(["yes", "yes", "yes", ""]);
});

test.each([
  ["openpyxl's, with no value", [""], "1", "never worked out"],
  ["XlsxWriter's, which are all 0", ["0", "0"], "1", "never worked out"],
  ["a 0 beside other values", ["0", "4"], "1", "0"],
  ["a 0 that a spreadsheet saved", ["0"], "0", "0"],
])("a formula is refused where it is used and was never worked out: %s", async (_, values, fullCalcOnLoad, wanted) => {
  const rows = values.map((saved) => ["Why?", { formula: "2-2", saved }]);
  const table = await read(workbook({ A: [HEADER, ...rows] }, { fullCalcOnLoad }));
  const cell = (position) => rawCell(table, table.rows[0], position);
  expect(cell(0)).toBe("Why?");
  if (wanted === "0") expect(cell(1)).toBe("0");
  else expect(() => cell(1)).toThrow(wanted);
});

test("the sheet is the one that has the columns, or the one that is named", async () => {
  const answerIn = async (...given) => (await read(...given)).rows[0].fields[1];
  expect(await answerIn(workbook({ Notes: [["Read me"]], Empty: [], Data: answering(1) }))).toBe("1");
  expect(
    await answerIn(
      workbook({
        Notes: [["Read me"]],
        Data: [
          ["question", "anwser"],
          ["Why?", 1],
        ],
      }),
    ),
  ).toBe("1");
  const two = workbook({ Easy: answering(1), "Hard #2": answering(2) });
  expect(await answerIn(two, "#hard #2")).toBe("2");
  await expect(read(two)).rejects.toThrow('"Easy", "Hard #2". Name one after the file, as in book.xlsx#Easy.');
  await expect(read(two, "#Hardest")).rejects.toThrow('There is no sheet "Hardest". Name one of "Easy", "Hard #2".');
});

test.each([
  ["would unpack hugely", workbook({ A: answering(1) }, { stated: 2 ** 31 }), /over the limit of 256 MiB/],
  ["unpacks to more than it states", zipOf({ "xl/workbook.xml": Buffer.alloc(2 ** 22) }, 100), /damaged/],
  ["has one far cell", workbook({ A: '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>' }), /far from the table/],
  ["has an impossible row", workbook({ A: '<row r="4000000000"/>' }), /no sheet has a row/],
  ["is cut short", workbook({ A: answering(1) }).subarray(0, 300), /cut short/],
  ["is another kind of zip", zipOf({ "content.xml": "<a/>" }), /no \.xlsx workbook/],
  ["is an .xls", Buffer.from("d0cf11e0a1b11ae10000", "hex"), /\.xls workbook, or one with a password/],
  ["ends in totals", workbook({ A: [...answering(1), ["Total", 1]] }), /row 3: This "Total" row/],
])("a file that %s is refused", async (_, bytes, message) => {
  await expect(read(bytes)).rejects.toMatchObject({ code: "bad-file", message: expect.stringMatching(message) });
});

test("a workbook with a wrong byte anywhere is read or refused as a bad file", async () => {
  const whole = workbook({ A: answering(1) });
  await holds(
    fc.asyncProperty(fc.nat(whole.length - 1), fc.nat(255), async (at, byte) => {
      const outcome = await read(Buffer.from(whole).fill(byte, at, at + 1)).catch((error) => error);
      expect(outcome.code ?? outcome.unit).toMatch(/^(?:bad-file|row)$/);
    }),
  );
});
