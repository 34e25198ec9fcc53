/** The file of `serve --record`. Several servers may append to one. */

import { appendFileSync, closeSync, fchmodSync, fstatSync, ftruncateSync, openSync, statSync } from "node:fs";
import { linesOf } from "../../storage/lines.js";
import { badOption, InputError } from "../../support/errors.js";
import { errorCode } from "../../support/file-errors.js";
import { parseJson } from "../../support/json-value.js";

const LINE_START = '{"recorded":';
const OWNER_ONLY = 0o600;

const notRecording = (path: string): InputError =>
  badOption("record", `${path} is not a recording of requests, and is left as it is. Give --record another file.`);

/** Refuses any other file, and mends a last line that a kill left without its end. */
async function readyToAppend(path: string, descriptor: number): Promise<void> {
  for await (const { text, ended, offset } of linesOf(path)) {
    if (!text.startsWith(ended ? LINE_START : LINE_START.slice(0, text.length))) throw notRecording(path);
    if (ended) continue;
    if (parseJson(text) === undefined) ftruncateSync(descriptor, offset);
    else appendFileSync(descriptor, "\n");
  }
  fchmodSync(descriptor, OWNER_ONLY);
}

export class TrafficFile {
  private constructor(private readonly descriptor: number) {}

  static async open(path: string): Promise<TrafficFile> {
    let descriptor: number | undefined;
    try {
      if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw notRecording(path);
      descriptor = openSync(path, "a", OWNER_ONLY);
      await readyToAppend(path, descriptor);
      return new TrafficFile(descriptor);
    } catch (error) {
      if (descriptor !== undefined) closeSync(descriptor);
      if (error instanceof InputError) throw error;
      throw badOption("record", `Cannot write to ${path} (${errorCode(error)}). Give --record another file.`);
    }
  }

  get bytes(): number {
    return fstatSync(this.descriptor).size;
  }

  /** Adds the whole line, or throws and leaves none of it. */
  append(line: string): void {
    const before = this.bytes;
    try {
      appendFileSync(this.descriptor, `${line}\n`);
    } catch (error) {
      ftruncateSync(this.descriptor, before);
      throw error;
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
