/** The pools that `replay`'s arguments stand for. */
import { readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { SCORERS } from "../../datasets/scorers/names.js";
import type { Prices } from "../../runtime/usage.js";
import { badLine, recordsOf } from "../../storage/journal.js";
import { InputError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import { type Cell, evaluation, type Header } from "../store/records.js";
import { EVALUATIONS, readHeader } from "../store/run-folder.js";
import { PoolFile } from "./pool-file.js";

export interface PoolSource {
  file: PoolFile;
  /** Its folder tells it from another pool of the same name. */
  place: string;
  /** Leaves out the questions of a run that failed, or was stopped, before their first sample, and those with no gold answer. */
  ids: string[];
  /** What its run last scored it by. */
  scorer?: string | undefined;
  /** Its lines' own, or those that its run was last given. */
  prices?: Prices | undefined;
  /** Its run named no answer type. The first release did not note that in the pool. */
  isGuessed?: boolean | undefined;
}

export interface PoolReading {
  encoding?: string | undefined;
  /** False keeps the questions that have no gold answer. */
  needsGold?: boolean | undefined;
  /** False keeps a run's pool that has questions and no sample at all. */
  needsSamples?: boolean | undefined;
}

async function poolsOfRun(
  folder: string,
  { settings }: Header,
  { needsGold = true, needsSamples = true }: PoolReading,
): Promise<PoolSource[]> {
  const cells = new Map<string, Cell>();
  for await (const { record } of recordsOf(join(folder, EVALUATIONS), evaluation))
    for (const cell of record.cells) cells.set(join(folder, cell.pool), cell);
  const pools: PoolSource[] = [];
  for (const name of (await readdir(join(folder, "pools")).catch(() => [])).sort()) {
    const file = await PoolFile.open(join(folder, "pools", name));
    const keepsAll = !needsSamples && file.isUnsampled;
    const sampled = [...file.questions].filter(([, { samples }]) => samples > 0 || keepsAll);
    const ids = sampled.flatMap(([id, { hasGold }]) => (hasGold || !needsGold ? id : []));
    if (sampled.length > 0 && ids.length === 0) {
      throw new InputError("bad-file", `${folder} has no gold answers. Name a reference with --match.`);
    }
    const { scorer, prices } = cells.get(file.path) ?? {};
    const isGuessed = settings.answerType === undefined && !["numeric", "math", "f1"].includes(scorer ?? "");
    if (ids.length > 0) pools.push({ file, place: dirname(file.path), ids, scorer, prices, isGuessed });
  }
  return pools;
}

async function poolsOf(source: string, reading: PoolReading): Promise<PoolSource[]> {
  const { encoding, needsGold = true } = reading;
  if ((await stat(source).catch(() => undefined))?.isDirectory()) {
    const header = await readHeader(source);
    if (header) return poolsOfRun(source, header, reading);
    throw new InputError("bad-file", `${source} is a folder with no pools of a run. Name a pool's file.`);
  }
  const file = await PoolFile.open(source, { encoding });
  const ids = [...file.questions].flatMap(([id, { hasGold }]) => (hasGold || !needsGold ? id : []));
  if (ids.length > 0 || file.questions.size === 0) return [{ file, place: source, ids, prices: file.prices }];
  const [first] = file.questions.values();
  throw badLine(
    source,
    first?.rows[0]?.line ?? 1,
    "answer is missing, on this line and every other. Add the gold answers, or name a reference with --match.",
  );
}

export async function openPools(sources: readonly string[], reading: PoolReading = {}): Promise<PoolSource[]> {
  const pools = new Map<string, PoolSource>();
  for (const source of sources) for (const pool of await poolsOf(source, reading)) pools.set(pool.file.path, pool);
  if (pools.size > 0) return [...pools.values()];
  throw new InputError("bad-file", `${sources.join(", ")} holds no samples. Run eval with a strategy such as cons.`);
}

/** A judge needs a model, and a module the row's columns, which a pool lacks. Neither is run unasked. */
export function ownScorer({ scorer = "" }: PoolSource): string | undefined {
  return [...SCORERS, "maths"].includes(scorer.trim().toLowerCase()) ? scorer : undefined;
}

/** Whose ratings a replay uses: the latest verifier of that name, or of any. */
export function verifierOf({ verifiers, path }: PoolFile, name: string | undefined): string | undefined {
  const [key] = [...verifiers].findLast(([, own]) => name === undefined || own === name) ?? [];
  if (key !== undefined || name === undefined) return key;
  const known = [...new Set(verifiers.values())].map((own) => quote(own));
  const fix = known.length > 0 ? `Name ${known.join(" or ")}` : "Drop --verifier";
  throw new InputError("bad-option", `${path} holds no scores by ${quote(name)}. ${fix}, or use eval to add them.`);
}

export function poolWarnings(pool: PoolSource, isScorerGiven: boolean, isVerifierGiven: boolean): string[] {
  const { file, ids, scorer } = pool;
  const kept = new Set(ids);
  const unmarked = [...file.questions].filter(([id, { hasGold }]) => !hasGold && !kept.has(id)).length;
  const empty = file.questions.size - ids.length - unmarked;
  const leftOut = (count: number, what: string): string[] =>
    count > 0
      ? [`${file.path} has no ${what} for ${count} of its ${file.questions.size} questions; those are left out.`]
      : [];
  const isScorerLost = !isScorerGiven && scorer !== undefined && ownScorer(pool) === undefined;
  return [
    file.torn ? `The last line of ${file.path} is cut short and was left out.` : [],
    leftOut(empty, "samples"),
    leftOut(unmarked, "gold answer"),
    file.verifiers.size > 1 && !isVerifierGiven
      ? `${file.path} was scored by several verifiers, and the latest, ${[...file.verifiers.values()].at(-1)}, was used. --verifier names another.`
      : [],
    isScorerLost ? `${file.path} was scored by ${scorer}, which this replay did not use. Give it as --scorer.` : [],
  ].flat();
}
