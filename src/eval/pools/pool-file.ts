import { closeSync, existsSync, openSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { HARNESS_KEY, nanAsNull } from "../../datasets/harness-log.js";
import { refuseNewerFormat } from "../../storage/format-version.js";
import { badLine, Journal, parseLine, textAt } from "../../storage/journal.js";
import { linesOf } from "../../storage/lines.js";
import { quote } from "../../support/suggest.js";
import { badFile, FileFault } from "../../tables/bad-file.js";
import { decodeText, notText } from "../../tables/decode-text.js";
import { jsonValues } from "../../tables/json-values.js";
import { readBytes } from "../../tables/read-bytes.js";
import { addLine, emptyPool, goldIn, POOL_VERSION, type Pool, type PoolLine, samplesIn } from "./pool.js";
import { layoutOf, OWN_LAYOUT, type PublishedLayout } from "./published.js";

/** A row's place in the file, or the row itself where the file had to be read whole. */
type Row = { line: number } & ({ offset: number; bytes: number } | { text: string });

const OWN_START = '{"version":';

const asJson = (text: string): string => (text.includes(`"${HARNESS_KEY}":`) ? nanAsNull(text) : text);
const parseRow: typeof parseLine = (path, line) => parseLine(path, { ...line, text: asJson(line.text) });

/** True for plain UTF-8 whose first line is a whole object. Only such a file can be read a question at a time. */
async function isJsonLines(path: string): Promise<boolean> {
  const file = await open(path).catch(() => undefined);
  const start = await file?.read(Buffer.alloc(3), 0, 3).catch(() => undefined);
  await file?.close();
  if (!start || !/^(\{( ?"|"?$)|$)/.test(start.buffer.toString("latin1", 0, start.bytesRead))) return false;
  for await (const line of linesOf(path)) {
    // A run's own first line may be torn.
    const isOwn = OWN_START.startsWith(line.text.slice(0, OWN_START.length));
    return isOwn || parseRow(path, { ...line, ended: false }) !== undefined;
  }
  return true;
}

async function* rowsOf(path: string, encoding: string | undefined): AsyncGenerator<{ row: Row; value: unknown }> {
  if ((encoding === undefined || /^utf-?8$/i.test(encoding)) && (await isJsonLines(path))) {
    for await (const line of linesOf(path)) {
      // A torn last line may end inside a character.
      if (!line.isUtf8 && (line.ended || parseRow(path, line) !== undefined)) {
        throw badFile(path, notText("utf-8", line.line));
      }
      yield { row: { line: line.line, offset: line.offset, bytes: line.bytes }, value: parseRow(path, line) };
    }
    return;
  }
  try {
    const values = jsonValues(decodeText(await readBytes(path), encoding));
    for (const { source: text, line } of values.flatMap((value) => (value.kind === "array" ? value.children : value))) {
      yield { row: { line, text }, value: parseRow(path, { text, line, ended: true }) };
    }
  } catch (error) {
    throw error instanceof FileFault ? badFile(path, error) : error;
  }
}

/** An index of a pool file: its questions are read one at a time, so that memory does not grow with the file. */
export class PoolFile {
  model: string | undefined;
  dataset: string | undefined;
  prices: PoolLine["prices"];
  /** Its last line was cut short, and was left out. */
  torn = false;
  /** By id, in the file's order. */
  readonly questions = new Map<string, { rows: Row[]; samples: number; hasGold: boolean }>();
  /** The name of each verifier that has scored its samples, by its key, oldest first. */
  readonly verifiers = new Map<string, string>();
  private readonly unnamed = new Set<string>();
  private readonly copyKeys = new Set<string>();
  private layout: PublishedLayout | undefined;
  private readonly journal: Journal;
  private descriptor: number | undefined;

  private constructor(readonly path: string) {
    this.journal = new Journal(path);
  }

  static async open(
    path: string,
    { mayBeAbsent, encoding }: { mayBeAbsent?: boolean; encoding?: string | undefined } = {},
  ): Promise<PoolFile> {
    const file = new PoolFile(path);
    if (mayBeAbsent && !existsSync(path)) return file;
    for await (const { row, value } of rowsOf(path, encoding)) {
      if (value === undefined) file.torn = true;
      else file.index(row, value);
    }
    return file;
  }

  /** It names the questions of a model whose strategies all ran live. */
  get isUnsampled(): boolean {
    return [...this.questions.values()].every(({ samples }) => samples === 0);
  }

  get stem(): string {
    return basename(this.path).replace(/(\.(jsonl?|ndjson|gz))+$/i, "");
  }

  read(id: string): Pool {
    const { read, blank } = this.layout ?? OWN_LAYOUT;
    const pool: Pool = { ...emptyPool(id), model: this.model, blank };
    for (const row of this.questions.get(id)?.rows ?? []) {
      if (!("text" in row)) this.descriptor ??= openSync(this.path, "r");
      const text = "text" in row ? row.text : textAt(this.descriptor as number, row);
      addLine(pool, read(JSON.parse(asJson(text)), this.path, row.line));
    }
    return pool;
  }

  /** Stores more about a question, and adds it to the pool in memory too. */
  append(pool: Pool, more: Partial<PoolLine>): void {
    const answer = pool.golds ? [...pool.golds] : pool.answer;
    const line: PoolLine = { version: POOL_VERSION, id: pool.id, answer, samples: [], ...more };
    this.note(pool.id, { line: 0, ...this.journal.append(line) }, line);
    addLine(pool, line);
  }

  close(): void {
    this.journal.close();
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private index(row: Row, value: unknown): void {
    const { path } = this;
    refuseNewerFormat(path, value, POOL_VERSION);
    if (!this.layout) {
      this.layout = layoutOf(value);
      const folder = basename(dirname(resolve(path)));
      [this.model, this.dataset] = this.layout.names?.(this.stem, folder) ?? [folder, this.stem];
    }
    const line = this.layout.read(value, path, row.line);
    const copyKey = this.layout.copyKey?.(value, row.line);
    if (copyKey !== undefined) {
      if (this.copyKeys.has(copyKey)) return;
      this.copyKeys.add(copyKey);
    }
    const wanted = line.id ?? String(this.questions.size);
    // A place in the file that stands in for an id may be another line's own id.
    const isClash = this.questions.has(wanted) && (line.id === undefined || this.unnamed.has(wanted));
    const id = isClash ? `${wanted} (question ${this.questions.size + 1})` : wanted;
    if (line.id === undefined) this.unnamed.add(id);
    if (line.version === undefined && this.questions.has(id)) {
      throw badLine(
        path,
        row.line,
        `The id ${quote(id)} is used twice. Put each question on one line, with its own id.`,
      );
    }
    this.model ??= line.model;
    this.dataset ??= line.dataset;
    if (line.prices && this.prices && !isDeepStrictEqual(line.prices, this.prices))
      throw badLine(path, row.line, "prices are not those of the earlier lines. Give a pool one set of prices.");
    this.prices ??= line.prices;
    this.note(id, row, line);
  }

  private note(id: string, row: Row, line: PoolLine): void {
    const entry = this.questions.get(id) ?? { rows: [], samples: 0, hasGold: false };
    entry.rows.push(row);
    entry.samples += samplesIn(line).length;
    entry.hasGold ||= goldIn(line) !== undefined;
    this.questions.set(id, entry);
    for (const [key, name] of Object.entries(line.verifiers ?? {})) this.verifiers.set(key, name);
  }
}
