/** read-excel-file has no limits: it unpacks whatever a zip holds, and fills in every cell up to the farthest one. */
import { inflateRawSync } from "node:zlib";
import { FileFault } from "./bad-file.js";
import { checkValueCount, MAX_BYTES, MAX_MEBIBYTES } from "./limits.js";
import { columnNumber } from "./sheet-marks.js";

interface ZipEntry {
  name: string;
  isDeflated: boolean;
  packed: Buffer;
  /** What the directory claims that it unpacks to. */
  size: number;
}

const DIRECTORY_END = "PK\x05\x06";
const [ZIP64_LOCATOR, ZIP64_DIRECTORY_END] = ["PK\x06\x07", "PK\x06\x06"];
const IN_ZIP64_FIELD = 0xffff_ffff;
const MAX_SHEET_ROWS = 2 ** 20;
/** A row's or a cell's tag: its column's letters, its row's number, and the slash of an empty one. */
const ADDRESSED = /<(?:\w+:)?(?:c|row)(?=\s)[^<>]*?\sr\s*=\s*["']([A-Z]*)(\d+)["'][^<>]*?(\/?)>/g;

/** The values that did not fit in an entry's own fields, in the fields' order. */
function zip64Values(extra: Buffer): () => number {
  let at = 0;
  while (at < extra.length && extra.readUInt16LE(at) !== 1) at += 4 + extra.readUInt16LE(at + 2);
  let taken = 0;
  return () => Number(extra.readBigUInt64LE(at + 4 + 8 * taken++));
}

function directoryOf(zip: Buffer): { offset: number; count: number } {
  const markAt = (at: number): string => zip.toString("latin1", at, at + 4);
  const end = zip.lastIndexOf(DIRECTORY_END, -22, "latin1");
  if (end < 0) throw new Error("its directory is missing");
  if (markAt(end - 20) !== ZIP64_LOCATOR)
    return { offset: zip.readUInt32LE(end + 16), count: zip.readUInt16LE(end + 8) };
  const wideEnd = Number(zip.readBigUInt64LE(end - 12));
  if (markAt(wideEnd) !== ZIP64_DIRECTORY_END) throw new Error("its directory is misplaced");
  return { offset: Number(zip.readBigUInt64LE(wideEnd + 48)), count: zip.readUInt32LE(wideEnd + 32) };
}

/** By PKWARE's APPNOTE, section 4.3. These are the very entries that the library will unpack. */
function* zipEntries(zip: Buffer): Generator<ZipEntry> {
  const { offset, count } = directoryOf(zip);
  for (let [at, left] = [offset, count]; left > 0; left--) {
    const extraAt = at + 46 + zip.readUInt16LE(at + 28);
    const commentAt = extraAt + zip.readUInt16LE(at + 30);
    const nextWide = zip64Values(zip.subarray(extraAt, commentAt));
    const [size, packedSize, headerAt] = [24, 20, 42]
      .map((field) => zip.readUInt32LE(at + field))
      .map((value) => (value === IN_ZIP64_FIELD ? nextWide() : value)) as [number, number, number];
    const start = headerAt + 30 + zip.readUInt16LE(headerAt + 26) + zip.readUInt16LE(headerAt + 28);
    const packed = zip.subarray(start, start + packedSize);
    yield { name: zip.toString("utf8", at + 46, extraAt), isDeflated: zip.readUInt16LE(at + 10) === 8, packed, size };
    at = commentAt + zip.readUInt16LE(at + 32);
  }
}

/** The cells up to a sheet's last row and last column that hold something. 0 for any other part of a workbook. */
function cellsSpanned(xml: string): number {
  let [rows, columns] = [0, 0];
  for (const [, letters = "", row, isEmpty] of xml.matchAll(ADDRESSED)) {
    if (Number(row) > MAX_SHEET_ROWS) throw new Error(`no sheet has a row ${row}`);
    if (letters === "" || isEmpty) continue;
    [rows, columns] = [Math.max(rows, Number(row)), Math.max(columns, columnNumber(letters))];
  }
  return rows * columns;
}

/** The files of a zip. Throws a `FileFault` where they are too large, and another error where they are damaged. */
export function* checkedParts(zip: Buffer): Generator<[name: string, content: Buffer]> {
  let [bytes, cells] = [0, 0];
  for (const { name, isDeflated, packed, size } of zipEntries(zip)) {
    bytes += Math.max(size, packed.length);
    if (bytes > MAX_BYTES) {
      throw new FileFault(`Unpacked, the workbook is over the limit of ${MAX_MEBIBYTES} MiB. Split it.`);
    }
    const content = isDeflated ? inflateRawSync(packed, { maxOutputLength: size + 1 }) : packed;
    if (content.length !== size) throw new Error(`${name} is not of its stated size`);
    if (name.endsWith(".xml")) cells += cellsSpanned(content.toString("latin1"));
    checkValueCount(cells, "Split it, or delete cells that lie far from the table.");
    yield [name, content];
  }
}
