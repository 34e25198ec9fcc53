/** `FILE.progress`: the answers so far, and what the output looked like when it was written. See docs/formats.md. */

import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import * as z from "zod/mini";
import type { Question } from "../../datasets/dataset.js";
import { contextHash } from "../../datasets/posed.js";
import { refuseNewerFormat } from "../../storage/format-version.js";
import { cannotWrite } from "../../storage/journal.js";
import { ResultCache } from "../../storage/result-cache.js";
import { refuseChanges, type Settings } from "../../storage/settings.js";
import { writeAtomically } from "../../storage/write-atomically.js";
import { digest } from "../../support/digest.js";
import { InputError, ThinkfoldError } from "../../support/errors.js";
import { errorCode, unreadable } from "../../support/file-errors.js";
import { whole } from "../../support/format.js";
import { shortHash } from "../../support/hash.js";
import { omit } from "../../support/pick.js";
import { possibleGuesses } from "../store/stored-question.js";
import { type Answered, answered } from "./answered.js";

const PROGRESS_VERSION = 2;
const HEADER = ["format"];
const header = z.object({ version: z.number() });
/** Present once there has been an output, so that its absence means that the user removed it. */
const WRITTEN = ["output written"];
const rowKeys = z.array(z.string());

export interface ProgressOptions {
  out: string;
  /** Replace the output whatever it holds. */
  overwrite?: boolean | undefined;
  /** Version 1 noted nothing of its output. True if this is the text that it made of the stored answers. */
  isVersion1Output(text: string, answerOf: (row: Question) => Answered | undefined): boolean;
}

export const samplesFolderOf = (out: string): string => `${out}.progress-samples`;
export const rowKey = (row: Question): string => digest([row.id, row.question].concat(contextHash(row) ?? []));
const outputKey = (content: Buffer): unknown[] => ["output", shortHash(content, 64)];

function readOutput(out: string): Promise<Buffer | undefined> {
  return readFile(out).catch((cause: unknown) => {
    if (errorCode(cause) === "ENOENT") return undefined;
    throw unreadable(out, cause);
  });
}

function refusal(problem: string): InputError {
  const fix = "Choose another --out, or add --overwrite to replace it and keep the stored answers.";
  return new InputError("bad-option", `${problem} ${fix}`);
}

/** Version 1 keyed a row by its answer format too, which was a guess that may now come out otherwise. */
function version1Answer(cache: ResultCache, { id, question, format }: Question): Answered | undefined {
  const formats = [format && omit(format, ["guessed"]), ...possibleGuesses(question)];
  return formats.map((format) => cache.recall(["row", { id, question, format }], answered)).find(Boolean);
}

function answerIn(cache: ResultCache, row: Question): Answered | undefined {
  return cache.recall(["row", rowKey(row)], answered) ?? (contextHash(row) ? undefined : version1Answer(cache, row));
}

/** The keys of the answered rows in this output, or undefined if it is not as it was written. */
function rowsIn(
  found: Buffer,
  cache: ResultCache,
  rows: readonly Question[],
  options: ProgressOptions,
): string[] | undefined {
  const noted = found.length === 0 ? [] : cache.recall(outputKey(found), rowKeys);
  if (noted || cache.recall(HEADER, header)) return noted;
  const answerOf = (row: Question): Answered | undefined => answerIn(cache, row);
  return options.isVersion1Output(found.toString(), answerOf) ? rows.filter(answerOf).map(rowKey) : undefined;
}

function checkNothingLost(held: readonly string[] | undefined, rows: readonly Question[], out: string): void {
  if (!held) throw refusal(`${out} has been changed since ask --input wrote it, or is of another input.`);
  const kept = new Set(rows.map(rowKey));
  const lost = held.filter((key) => !kept.has(key)).length;
  if (lost > 0)
    throw refusal(`This input lacks ${whole(lost)} of the answered rows in ${out}, or words them otherwise.`);
}

export class ProgressFile {
  private constructor(
    readonly cache: ResultCache,
    private readonly out: string,
    /** The output as this run found it. */
    private readonly found: Buffer | undefined,
  ) {}

  /** Refuses, with nothing changed, an output that holds anything which this run would not write again. */
  static async open(rows: readonly Question[], options: ProgressOptions): Promise<ProgressFile> {
    const { out, overwrite } = options;
    const path = `${out}.progress`;
    const found = await readOutput(out);
    if (found?.length && !overwrite && !existsSync(path)) {
      throw new InputError(
        "bad-option",
        `${out} exists and is not from ask --input. Move it, or choose another --out.`,
      );
    }
    let cache = await ResultCache.open(path);
    const format = cache.recall(HEADER, header);
    refuseNewerFormat(path, format, PROGRESS_VERSION);
    const held = found && rowsIn(found, cache, rows, options);
    if (found && !overwrite) checkNothingLost(held, rows, out);

    // Removing the output starts over. So does a run that answered nothing, as after a mistyped --model.
    const startsOver = !found && !overwrite && (!format || cache.recall(WRITTEN, z.boolean()));
    if (startsOver) await rm(samplesFolderOf(out), { recursive: true, force: true });
    if (startsOver || !cache.holdsAny(answered)) {
      await rm(path, { force: true });
      cache = await ResultCache.open(path);
    }
    if (found && held) await cache.once(outputKey(found), rowKeys, async () => held);
    if (found) await cache.once(WRITTEN, z.boolean(), async () => true);
    await cache.once(HEADER, header, async () => ({ version: PROGRESS_VERSION }));
    return new ProgressFile(cache, out, found);
  }

  /** Refuses other settings than those that the stored answers were made with. */
  async checkSettings(settings: Settings): Promise<void> {
    const stored = await this.cache.once(["settings"], z.record(z.string(), z.unknown()), async () => settings);
    refuseChanges(omit(stored, ["version"]), settings, this.found ? this.out : `${this.out}.progress`);
  }

  answerOf(row: Question): Answered | undefined {
    return answerIn(this.cache, row);
  }

  isFromVersion1(row: Question): boolean {
    return !this.cache.recall(["row", rowKey(row)], answered) && version1Answer(this.cache, row) !== undefined;
  }

  async store(row: Question, answer: Answered): Promise<void> {
    await this.cache.once(["row", rowKey(row)], answered, async () => answer);
  }

  /** Replaces the output with `content`, which holds `rows`, unless someone has changed it during the run. */
  async replaceOutput(content: Buffer, rows: readonly Question[]): Promise<void> {
    const { cache, out, found } = this;
    const checkUnchanged = async (): Promise<void> => {
      const now = await readOutput(out);
      if (!now || found?.equals(now)) return;
      const fix = "The answers are stored: copy the file elsewhere, and run this again with --overwrite.";
      throw new InputError("bad-option", `${out} was changed during the run, and is left as it is. ${fix}`);
    };
    // Noted first, so that a crash leaves no output that the next run would not know.
    await cache.once(outputKey(content), rowKeys, async () => rows.filter((row) => this.answerOf(row)).map(rowKey));
    await writeAtomically(out, content, checkUnchanged).catch((cause: unknown) => {
      throw cause instanceof ThinkfoldError ? cause : cannotWrite(out, cause);
    });
    await cache.once(WRITTEN, z.boolean(), async () => true);
  }

  close(): void {
    this.cache.close();
  }
}
