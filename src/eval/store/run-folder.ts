import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { refuseNewerFormat } from "../../storage/format-version.js";
import { cannotWrite, checked, Journal, parseLine, recordsOf } from "../../storage/journal.js";
import type { Place } from "../../storage/lines.js";
import { ResultCache } from "../../storage/result-cache.js";
import { refuseChanges, type Settings } from "../../storage/settings.js";
import { asSoleWriter } from "../../storage/sole-writer.js";
import { writeAtomically } from "../../storage/write-atomically.js";
import { digest } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import {
  type Evaluation,
  evaluation,
  type Header,
  header,
  type Measurement,
  measurement,
  RUN_FORMAT,
  RUN_VERSION,
} from "./records.js";

const HEADER = "run.json";
export const EVALUATIONS = "evaluations.jsonl";
export const MEASUREMENTS = "measurements.jsonl";
export const RESULT_CACHE_FILE = "memory.jsonl";
const POOLS = "pools";
const LOCK = ".writer";

/** Undefined for a folder that holds no run. */
export async function readHeader(folder: string): Promise<Header | undefined> {
  const path = join(folder, HEADER);
  const text = await readFile(path, "utf8").catch(() => undefined);
  if (text === undefined) return undefined;
  const value = parseLine(path, { text, line: 1, ended: true });
  refuseNewerFormat(folder, value, RUN_VERSION);
  return checked(header, value, path, 1);
}

export async function lastEvaluation(folder: string): Promise<Evaluation | undefined> {
  let last: Evaluation | undefined;
  for await (const { record } of recordsOf(join(folder, EVALUATIONS), evaluation)) last = record;
  return last;
}

const FIRST_DEFAULTS = ["single", "cons@4", "cons@8", "adaptive@8", "auto@8"];

/** The first release's default sweep, for a folder that ran it: today's would need more samples to resume. */
export async function firstDefaultsIn(folder: string): Promise<string[] | undefined> {
  if (!(await readHeader(folder))) return undefined;
  for await (const { record } of recordsOf(join(folder, EVALUATIONS), evaluation)) {
    const shown = record.cells[0]?.strategies.flatMap((one) => (one.shown ? one.strategy : []));
    if (record.rules === undefined && String(shown) === String(FIRST_DEFAULTS)) return FIRST_DEFAULTS;
  }
  return undefined;
}

export const measurementName = (key: string, id: string): string => `${key} ${id}`;

/** Where each question's latest measurement lies. */
export async function indexMeasurements(folder: string): Promise<Map<string, Place & { digest: string }>> {
  const places = new Map<string, Place & { digest: string }>();
  for await (const { record, line } of recordsOf(join(folder, MEASUREMENTS), measurement)) {
    const { text, ended: _, ...place } = line;
    places.set(measurementName(record.key, record.id), { ...place, digest: digest(text) });
  }
  return places;
}

/** Readable, safe on any file system, and different for names that differ only in case or punctuation. */
export function poolPath(model: string, dataset: string): string {
  const tidy = (name: string): string =>
    name
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[.-]+/, "")
      .slice(-60);
  return `${POOLS}/${tidy(model)}--${tidy(dataset)}--${digest([model, dataset]).slice(0, 6)}.jsonl`;
}

export interface RunFolder {
  path: string;
  cache: ResultCache;
  /** Both add a line only when it says something new. */
  begin(asked: Evaluation): Promise<void>;
  add(measured: Measurement): void;
}

async function create(path: string, settings: Settings): Promise<void> {
  const ours = [HEADER, EVALUATIONS, MEASUREMENTS, RESULT_CACHE_FILE, POOLS, "report.html"];
  const clash = (await readdir(path)).find((name) => ours.includes(name));
  if (clash) throw new InputError("bad-option", `${path} holds ${clash} but is no run folder. Choose another --out.`);
  const content: Header = { format: RUN_FORMAT, version: RUN_VERSION, settings };
  try {
    await writeAtomically(join(path, HEADER), `${JSON.stringify(content, null, 2)}\n`);
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}

/** Opens or makes a run folder for `work` alone. Settings that would change its samples are refused. */
export function withRunFolder<Value>(
  path: string,
  settings: Settings,
  signal: AbortSignal | undefined,
  work: (folder: RunFolder) => Promise<Value>,
): Promise<Value> {
  return asSoleWriter({ folder: path, name: LOCK }, path, signal, async () => {
    const found = await readHeader(path);
    if (found && found.settings.replay !== settings.replay) {
      const maker = found.settings.replay ? "a replay" : "an eval";
      throw new InputError("bad-option", `${path} holds the results of ${maker}. Choose another --out.`);
    }
    if (found && found.settings.asIs !== settings.asIs) {
      const how = found.settings.asIs
        ? "as they are, as --match sends them"
        : "with an instruction, which --match drops";
      throw new InputError("bad-option", `The questions of ${path} were sent ${how}. Choose another --out.`);
    }
    if (found) refuseChanges(found.settings, settings, path);
    else await create(path, settings);
    await mkdir(join(path, POOLS), { recursive: true });
    const cache = await ResultCache.open(join(path, RESULT_CACHE_FILE));
    const stored = await indexMeasurements(path);
    const [evaluations, measurements] = [new Journal(join(path, EVALUATIONS)), new Journal(join(path, MEASUREMENTS))];
    let waiting: Evaluation | undefined;
    try {
      return await work({
        path,
        cache,
        async begin(asked) {
          const last = await lastEvaluation(path);
          if (digest(last ?? null) === digest(evaluation.parse(asked))) return;
          // A command that ends before its first question must not hide the last one's results from `report`.
          if (last && asked.cells.some(({ ids }) => ids.length > 0)) waiting = asked;
          else evaluations.append(asked);
        },
        add(measured) {
          if (waiting) evaluations.append(waiting);
          waiting = undefined;
          const known = stored.get(measurementName(measured.key, measured.id));
          if (known?.digest !== digest(JSON.stringify(measured))) measurements.append(measured);
        },
      });
    } finally {
      for (const file of [cache, evaluations, measurements]) file.close();
    }
  });
}
