import { messageOf } from "../core/errors.js";
import { FileFault } from "./bad-file.js";
import { checkValueCount } from "./limits.js";

/** The mark, then the first byte of a page header or of the footer; a text that starts with "PAR1" has neither. */
export function isParquet(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, 5) === "PAR1\x15";
}

export async function parquetObjects(bytes: Buffer): Promise<Record<string, unknown>[]> {
  const [{ parquetMetadata, parquetReadObjects, parquetSchema }, { compressors }] = await Promise.all([
    import("hyparquet"),
    import("hyparquet-compressors"),
  ]);
  const file = new Uint8Array(bytes).buffer;
  try {
    const metadata = parquetMetadata(file);
    const columns = parquetSchema(metadata).children.map((child) => child.element);
    checkValueCount(Number(metadata.num_rows) * columns.length);
    const rows: Record<string, unknown>[] = await parquetReadObjects({ file, metadata, compressors });
    for (const { name } of columns.filter((column) => column.type === "FLOAT")) {
      for (const row of rows) row[name] = asWritten(row[name]);
    }
    return rows;
  } catch (cause) {
    if (cause instanceof FileFault) throw cause;
    const message = `The Parquet data is damaged or cut short (${messageOf(cause)}). Copy or export the file again.`;
    throw new FileFault(message, undefined, { cause });
  }
}

/** The shortest decimal that gives this 32-bit float: 0.1, not 0.10000000149011612. */
function asWritten(value: unknown): unknown {
  if (typeof value !== "number") return value;
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
