/** JSON Lines that are only ever appended to. A line is written in one piece, so a kill can tear the last at most. */
import {
  closeSync,
  existsSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  rmSync,
  writeSync,
} from "node:fs";
import type * as z from "zod/mini";
import { InputError, ThinkfoldError } from "../support/errors.js";
import { errorCode, isDiskFull } from "../support/file-errors.js";
import { printable } from "../support/printable.js";
import { type FileLine, linesOf, type Place } from "./lines.js";

export function badLine(path: string, line: number, problem: string): InputError {
  return new InputError("bad-file", printable(`${path}, line ${line}: ${problem}`));
}

export function cannotWrite(path: string, cause: unknown): ThinkfoldError {
  return isDiskFull(cause)
    ? new ThinkfoldError("disk-full", `The disk that holds ${path} is full. Free some space and run this again.`, {
        cause,
      })
    : new ThinkfoldError("file-system", `Cannot write to ${path} (${errorCode(cause)}). Choose another --out.`, {
        cause,
      });
}

/** Undefined for a torn last line. */
export function parseLine(path: string, { text, line, ended }: Pick<FileLine, "text" | "line" | "ended">): unknown {
  try {
    return JSON.parse(text);
  } catch {
    if (!ended) return undefined;
    throw badLine(path, line, "This is not valid JSON. Mend or remove the line.");
  }
}

export function checked<Schema extends z.ZodMiniType>(
  schema: Schema,
  value: unknown,
  path: string,
  line: number,
): z.infer<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const field = issue?.path.join(".");
  if (issue?.code === "invalid_value") throw badLine(path, line, `${field} must be one of ${issue.values.join(", ")}.`);
  throw badLine(
    path,
    line,
    `${field ? `${field} is missing or wrong` : "This is not an object"}. docs/formats.md gives the format.`,
  );
}

export async function* recordsOf<Schema extends z.ZodMiniType>(
  path: string,
  schema: Schema,
): AsyncGenerator<{ record: z.infer<Schema>; line: FileLine }> {
  if (!existsSync(path)) return;
  for await (const line of linesOf(path)) {
    const value = parseLine(path, line);
    if (value !== undefined) yield { record: checked(schema, value, path, line.line), line };
  }
}

export function textAt(descriptor: number, { offset, bytes }: Pick<Place, "offset" | "bytes">): string {
  const buffer = Buffer.allocUnsafe(bytes);
  return buffer.toString("utf8", 0, readSync(descriptor, buffer, 0, bytes, offset));
}

const TAIL_BYTES = 2 ** 16;

export class Journal {
  private descriptor: number | undefined;
  private size = 0;

  constructor(readonly path: string) {}

  /** Returns where the record lies. */
  append(record: unknown): Pick<Place, "offset" | "bytes"> {
    const bytes = Buffer.from(`${JSON.stringify(record)}\n`);
    try {
      this.descriptor ??= this.open();
      const offset = this.size;
      for (let done = 0; done < bytes.length; )
        done += writeSync(this.descriptor, bytes, done, undefined, offset + done);
      this.size += bytes.length;
      return { offset, bytes: bytes.length - 1 };
    } catch (cause) {
      // Opening it again removes what was half written.
      this.close();
      throw cannotWrite(this.path, cause);
    }
  }

  close(): void {
    const { descriptor } = this;
    this.descriptor = undefined;
    if (descriptor === undefined) return;
    try {
      fdatasyncSync(descriptor);
    } catch {
      // Some network file systems cannot; the data is written all the same.
    }
    closeSync(descriptor);
  }

  /** Removes the file, without first waiting for the disk. */
  discard(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
    rmSync(this.path, { force: true });
  }

  private open(): number {
    const descriptor = openSync(this.path, existsSync(this.path) ? "r+" : "w+");
    const { size } = fstatSync(descriptor);
    let whole = size;
    for (let found = -1; found < 0 && whole > 0; whole += found + 1) {
      const buffer = Buffer.alloc(Math.min(TAIL_BYTES, whole));
      whole -= buffer.length;
      readSync(descriptor, buffer, 0, buffer.length, whole);
      found = buffer.lastIndexOf("\n");
    }
    const tail = textAt(descriptor, { offset: whole, bytes: size - whole });
    const isRecord = parseLine(this.path, { text: tail, line: 0, ended: false }) !== undefined;
    if (isRecord) writeSync(descriptor, "\n", size);
    else ftruncateSync(descriptor, whole);
    this.size = isRecord ? size + 1 : whole;
    return descriptor;
  }
}
