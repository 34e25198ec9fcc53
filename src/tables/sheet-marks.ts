/** What read-excel-file does not tell of a sheet: its merged cells, and which of its formulas were never worked out. */
import { posix } from "node:path";
import { FileFault } from "./bad-file.js";

/** A row's number from 1, and a column's position from 0. */
interface CellPlace {
  line: number;
  column: number;
}

export interface SheetMarks {
  /** The first cell of each merged range, and the range's last row. */
  merged: (CellPlace & { lastLine: number })[];
  /** The formulas with no saved value, as openpyxl writes them. */
  unsaved: CellPlace[];
}

interface PartMarks extends SheetMarks {
  /** All the formulas, if the value of each is 0. */
  zeroed: CellPlace[];
}

const MERGED = /<(?:\w+:)?mergeCell\s+ref\s*=\s*["']([A-Z]+\d+):[A-Z]+(\d+)/g;
/** A formula's cell: its attributes, and its value. */
const FORMULA = /<(?:\w+:)?c(\s[^<>]*)>\s*<(?:\w+:)?f\b[^<]*(?:<\/(?:\w+:)?f>\s*)?(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?/g;

export const columnNumber = (letters: string): number =>
  [...letters].reduce((sum, letter) => 26 * sum + letter.charCodeAt(0) - 64, 0);

function placeOf(address: string): CellPlace {
  return { line: Number(address.replace(/\D/g, "")), column: columnNumber(address.replace(/\d/g, "")) - 1 };
}

const attributeOf = (tag: string, name: string): string | undefined =>
  new RegExp(String.raw`[\s:]${name}\s*=\s*(["'])(.*?)\1`).exec(tag)?.[2];

function marksIn(xml: string): PartMarks {
  const merged = [...xml.matchAll(MERGED)].map(([, first = "", last]) => ({
    ...placeOf(first),
    lastLine: Number(last),
  }));
  const formulas = [...xml.matchAll(FORMULA)].flatMap(([, tag = "", value = ""]) => {
    const address = attributeOf(tag, "r");
    // A formula that gave an empty text has been worked out.
    return address ? { place: placeOf(address), value, isText: attributeOf(tag, "t") === "str" } : [];
  });
  return {
    merged,
    unsaved: formulas.filter(({ value, isText }) => value === "" && !isText).map(({ place }) => place),
    zeroed: formulas.every(({ value }) => value === "0") ? formulas.map(({ place }) => place) : [],
  };
}

/** The path in the zip of each sheet, in the workbook's order. */
function sheetPaths(settings: string, relations: string): string[] {
  const related = relations.match(/<(?:\w+:)?Relationship\s[^<>]*/g) ?? [];
  const targets = new Map(related.map((tag) => [attributeOf(tag, "Id"), attributeOf(tag, "Target")]));
  return (settings.match(/<(?:\w+:)?sheet\s(?:[^<>"]|"[^<"]*")*/g) ?? []).map((tag) =>
    posix.resolve("/xl", targets.get(attributeOf(tag, "id")) ?? "").slice(1),
  );
}

/** The XML of a workbook's settings, and the marks of each of its sheets in order. */
export function readParts(parts: Iterable<[name: string, content: Buffer]>): { settings: string; marks: SheetMarks[] } {
  const found = new Map<string, PartMarks>();
  let settings: string | undefined;
  let relations = "";
  for (const [name, content] of parts) {
    if (name === "xl/workbook.xml") settings = content.toString();
    else if (name === "xl/_rels/workbook.xml.rels") relations = content.toString();
    else if (name.endsWith(".xml")) found.set(name, marksIn(content.toString("latin1")));
  }
  if (settings === undefined) {
    throw new FileFault("This zip file is no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.");
  }
  // XlsxWriter saves 0 for every formula, and asks for them to be worked out when the file is opened.
  const isStale = /\bfullCalcOnLoad\s*=\s*["'](?:1|true)/.test(settings);
  const marks = sheetPaths(settings, relations).map((path) => {
    const { merged = [], unsaved = [], zeroed = [] } = found.get(path) ?? {};
    return { merged, unsaved: isStale ? unsaved.concat(zeroed) : unsaved };
  });
  return { settings, marks };
}
