import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { ownCsvCell, toCsv } from "./csv.js";

test.each(["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1"])("the text %j is not a formula", (text) => {
  const [, [cell]] = parse(toCsv([{ text }])) as [string[], [string]];
  expect(cell).toMatch(/^'/);
  expect(cell.replaceAll("'", "")).toBe(text);
});

test("a spreadsheet that splits on semicolons finds no formula either", () => {
  expect(toCsv([{ text: "a;=1" }])).toBe(`text\n"a;'=1"\n`);
});

test("numbers stay numbers, and missing ones are empty", () => {
  expect(toCsv([{ a: -0.25, b: 0.1 + 0.2, c: null, d: Number.NaN, e: true }])).toBe("a,b,c,d,e\n-0.25,0.3,,,true\n");
});

test("other text comes back as it was", () => {
  const record = { strategy: "cons@8:a=1,b=2", name: 'two\n"lines"' };
  expect(parse(toCsv([record]), { columns: true })).toEqual([record]);
});

const ownCell = (text) => parse(`a,${ownCsvCell(text)}`)[0][1];

test.each([
  "Tried:\n- one\n- two (twice)\n@bob\n= 3",
  "- one\n- two",
  "+44 (20) 7946-0958",
  "-5 degrees",
  "-1.5e-3",
  "@alice",
  "a; - b",
])("a user's %j comes back unchanged", (text) => {
  expect(ownCell(text)).toBe(text);
});

test.each([
  ["=A1", "'=A1"],
  ["\t=1+1", "'\t=1+1"],
  ["-2+3", "'-2+3"],
  ["@SUM (A1)", "'@SUM (A1)"],
  ["+\nLOG10(1)", "'+\nLOG10(1)"],
  ["-cmd|x!A0", "'-cmd|x!A0"],
  ["see\n=HYPERLINK(A1);+SUM(1)", "see\n'=HYPERLINK(A1);'+SUM(1)"],
])("a user's %j stays text, and is marked only once", (text, marked) => {
  expect([ownCell(text), ownCell(marked)]).toEqual([marked, marked]);
});
