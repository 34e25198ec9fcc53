import { messageOf } from "../support/errors.js";
import { FileFault } from "./bad-file.js";
import { checkValueCount } from "./limits.js";
import { readerOf } from "./parquet-values.js";

/** The mark, then the first byte of a page header or of the footer; a text that starts with "PAR1" has neither. */
export function isParquet(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, 5) === "PAR1\x15";
}

export async function parquetObjects(bytes: Buffer): Promise<unknown[]> {
  const [{ parquetMetadata, parquetReadObjects, parquetSchema }, { compressors }] = await Promise.all([
    import("hyparquet"),
    import("hyparquet-compressors"),
  ]);
  const file = new Uint8Array(bytes).buffer;
  try {
    const metadata = parquetMetadata(file);
    const schema = parquetSchema(metadata);
    checkValueCount(Number(metadata.num_rows) * schema.children.length);
    const read = readerOf(schema);
    const parsers = { timestampFromNanoseconds: (nanoseconds: bigint): bigint => nanoseconds };
    return (await parquetReadObjects({ file, metadata, compressors, parsers, utf8: false })).map(read);
  } catch (cause) {
    if (cause instanceof FileFault) throw cause;
    const message = `The Parquet data is damaged or cut short (${messageOf(cause)}). Copy or export the file again.`;
    throw new FileFault(message, undefined, { cause });
  }
}
