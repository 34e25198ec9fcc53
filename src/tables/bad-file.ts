import { InputError } from "../support/errors.js";
import { printable } from "../support/printable.js";

/** A fault in a file's content. Parsers throw it, and `badFile` adds the file's name. */
export class FileFault extends Error {
  readonly line: number | undefined;

  constructor(message: string, line?: number, options?: ErrorOptions) {
    super(message, options);
    this.line = line;
  }
}

/** Parquet files, sheets and rows from code have no lines, so their faults count rows. */
export type PlaceUnit = "line" | "row";

export function badFile(file: string, fault: FileFault, unit: PlaceUnit = "line"): InputError {
  const place = fault.line === undefined ? file : `${file}, ${unit} ${fault.line}`;
  return new InputError("bad-file", printable(`${place}: ${fault.message}`), { cause: fault.cause });
}

/** Runs `read`, and reports any `FileFault` that it throws as an error in this source. */
export function inSource<T>({ label, unit }: { label: string; unit?: PlaceUnit }, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof FileFault ? badFile(label, error, unit) : error;
  }
}
