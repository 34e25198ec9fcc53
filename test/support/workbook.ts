/** Writes .xlsx files by ECMA-376, with only the parts that a reader needs. */
import { deflateRawSync } from "node:zlib";

/** A cell as Excel stores it: a date is a number with a date's style. */
export type SheetCell = string | number | boolean | null | { days: number } | { formula: string; saved: string };

/** `stated` replaces the size that each file claims. No reader here checks the CRC. */
export function zipOf(files: Record<string, string | Buffer>, stated?: number): Buffer {
  const [body, directory]: Buffer[][] = [[], []];
  let offset = 0;
  for (const [name, content] of Object.entries(files)) {
    const packed = deflateRawSync(content);
    const fields = Buffer.alloc(26);
    fields.writeUInt16LE(8, 4);
    fields.writeUInt32LE(packed.length, 14);
    fields.writeUInt32LE(stated ?? Buffer.byteLength(content), 18);
    fields.writeUInt16LE(name.length, 22);
    const place = Buffer.alloc(14);
    place.writeUInt32LE(offset, 10);
    body.push(Buffer.from("PK\x03\x04"), fields, Buffer.from(name), packed);
    directory.push(Buffer.from("PK\x01\x02\0\0"), fields, place, Buffer.from(name));
    offset += 30 + name.length + packed.length;
  }
  const end = Buffer.alloc(22);
  end.write("PK\x05\x06");
  for (const at of [8, 10]) end.writeUInt16LE(Object.keys(files).length, at);
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  end.writeUInt32LE(offset, 16);
  return Buffer.concat([...body, ...directory, end]);
}

function cellXml(cell: SheetCell, address: string): string {
  if (cell === null) return `<c r="${address}"/>`;
  if (typeof cell === "string") return `<c r="${address}" t="inlineStr"><is><t>${cell}</t></is></c>`;
  if (typeof cell === "object" && "formula" in cell)
    return `<c r="${address}"><f>${cell.formula}</f><v>${cell.saved}</v></c>`;
  if (typeof cell === "object") return `<c r="${address}" s="1"><v>${cell.days}</v></c>`;
  return `<c r="${address}" t="${typeof cell === "boolean" ? "b" : "n"}"><v>${Number(cell)}</v></c>`;
}

function rowsXml(rows: SheetCell[][]): string {
  const cells = (row: SheetCell[], line: number) => row.map((cell, at) => cellXml(cell, `${"ABCDEFGH"[at]}${line}`));
  return rows.map((row, index) => `<row r="${index + 1}">${cells(row, index + 1).join("")}</row>`).join("");
}

/** A sheet is its rows, their XML, or null for a chart. `merged` holds ranges of the last sheet. */
export function workbook(
  sheets: Record<string, SheetCell[][] | string | null>,
  { stated = undefined, date1904 = "0", merged = [], fullCalcOnLoad = "0" } = {},
): Buffer {
  const all = Object.entries(sheets);
  const relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const listed = all.map(([name], id) => `<sheet name="${name}" sheetId="${id + 1}" r:id="r${id}"/>`);
  const related = all.map(
    ([, rows], id) =>
      `<Relationship Id="r${id}" Type="${relations}/${rows ? "work" : "chart"}sheet" Target="s${id}.xml"/>`,
  );
  const ranges = `<mergeCells>${merged.map((range) => `<mergeCell ref="${range}"/>`).join("")}</mergeCells>`;
  const parts = all.map(([, rows], id) => [
    `xl/s${id}.xml`,
    `<worksheet><sheetData>${typeof rows === "string" ? rows : rowsXml(rows ?? [])}</sheetData>${id === all.length - 1 ? ranges : ""}</worksheet>`,
  ]);
  const files = {
    "xl/workbook.xml": `<workbook xmlns:r="${relations}"><workbookPr date1904="${date1904}"/><sheets>${listed.join("")}</sheets><calcPr fullCalcOnLoad="${fullCalcOnLoad}"/></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${related.join("")}</Relationships>`,
    "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
  };
  return zipOf({ ...files, ...Object.fromEntries(parts) }, stated);
}
