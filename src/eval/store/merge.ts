/** Reads run folders as one evaluation: the shards of a run, runs of other models or data, or both. */
import { join } from "node:path";
import { ResultCache } from "../../storage/result-cache.js";
import { differences } from "../../storage/settings.js";
import { digest } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { parseShard } from "../plan/subset.js";
import { lastingPart } from "./cell-key.js";
import { fingerprintIn } from "./fingerprints.js";
import type { Cell, Evaluation, Header } from "./records.js";
import { ANSWER_RULES } from "./reread.js";
import { lastEvaluation, RESULT_CACHE_FILE, readHeader } from "./run-folder.js";

export interface StoredRun extends Pick<Header, "settings"> {
  path: string;
  evaluation: Evaluation;
}

/** One model on one dataset, and the folders that hold its questions. */
export interface MergedCell {
  cell: Cell;
  parts: { run: StoredRun; cell: Cell }[];
}

const refuse = (message: string): InputError => new InputError("bad-option", message);

export async function readRun(path: string): Promise<StoredRun> {
  const header = await readHeader(path);
  const evaluation = header && (await lastEvaluation(path));
  if (!evaluation)
    throw new InputError("bad-file", `${path} is not a run folder. Name the --out of an eval or a replay.`);
  return { path, settings: header.settings, evaluation };
}

/** Refuses a shard that is given twice, one that is missing, and shards that were not run alike. */
export function checkShards({ cell, parts }: MergedCell): void {
  const [first, second] = parts as [MergedCell["parts"][number], MergedCell["parts"][number]?];
  const shards = parts.map(({ run }) =>
    typeof run.settings.shard === "string" ? parseShard(run.settings.shard) : undefined,
  );
  if (shards.includes(undefined)) {
    if (!second) return;
    throw refuse(
      `${first.run.path} and ${second.run.path} both hold ${cell.model} on ${cell.dataset}, and are not shards of one run. Give one.`,
    );
  }
  const comparable = ({ run, cell: own }: MergedCell["parts"][number], index: number): Record<string, unknown> => ({
    ...run.settings,
    shard: `I/${shards[index]?.of}`,
    limit: run.evaluation.limit,
    shuffles: run.evaluation.shuffles,
    scorer: own.scorer,
    strategy: own.strategies.map(({ strategy }) => strategy).join(" "),
  });
  for (const [index, part] of parts.entries()) {
    const changed = differences(comparable(first, 0), comparable(part, index));
    if (changed)
      throw refuse(
        `${part.run.path} differs from ${first.run.path} in ${changed}. Run the shards with the same options.`,
      );
    if (lastingPart(part.cell.key) !== lastingPart(first.cell.key))
      throw refuse(
        `${part.run.path} and ${first.run.path} had different versions of the scorer, of a strategy or of thinkfold. Run one again.`,
      );
    const earlier = shards.findIndex((shard) => shard?.index === shards[index]?.index);
    if (earlier < index)
      throw refuse(
        `Shard ${part.run.settings.shard} is given twice: ${parts[earlier]?.run.path} and ${part.run.path}. Give it once.`,
      );
  }
  const of = shards[0]?.of as number;
  const missing = Array.from({ length: of }, (_, index) => index + 1).filter(
    (index) => !shards.some((shard) => shard?.index === index),
  );
  if (missing.length > 0)
    throw refuse(`Shard ${missing.map((index) => `${index}/${of}`).join(", ")} is missing. Add its folder.`);
  if (new Set(cell.ids).size < cell.ids.length)
    throw refuse(`The shards of ${cell.dataset} overlap, so their data differed. Run them on the same file.`);
}

function outdated({ path, evaluation }: StoredRun): string[] {
  if (evaluation.rules === ANSWER_RULES) return [];
  const fix = "Run its command again to mark the stored samples by today's.";
  return [`${path} was marked by another release's rules for answers and confidences. ${fix}`];
}

export function mergeRuns(runs: readonly StoredRun[]): { evaluation: Evaluation; cells: MergedCell[] } {
  const [first] = runs as [StoredRun];
  const cells = new Map<string, MergedCell>();
  for (const run of runs) {
    if (digest(run.evaluation.match ?? null) !== digest(first.evaluation.match ?? null)) {
      throw refuse(
        `${run.path} and ${first.path} differ in their --match, or in having gold answers. Report each alone.`,
      );
    }
    if (run.evaluation.baseline !== first.evaluation.baseline) {
      throw refuse(
        `${run.path} and ${first.path} have different baselines. Run one again with the other's --baseline.`,
      );
    }
    for (const cell of run.evaluation.cells) {
      const name = digest([cell.model, cell.dataset]);
      const known = cells.get(name);
      cells.set(name, {
        cell: { ...cell, ids: [...(known?.cell.ids ?? []), ...cell.ids] },
        parts: [...(known?.parts ?? []), { run, cell }],
      });
    }
  }
  const datasets = [...new Set([...cells.values()].map(({ cell }) => cell.dataset))];
  const merged = [...cells.values()];
  if (runs.length > 1) merged.sort((a, b) => datasets.indexOf(a.cell.dataset) - datasets.indexOf(b.cell.dataset));
  const warnings = [...new Set(runs.flatMap((run) => [...outdated(run), ...run.evaluation.warnings]))];
  return { evaluation: { ...first.evaluation, cells: merged.map(({ cell }) => cell), warnings }, cells: merged };
}

/** Only a warning, since another kind of machine may convert the same model to other weights. */
export async function unlikeShards(cells: readonly MergedCell[]): Promise<string[]> {
  const warnings = new Set<string>();
  for (const { cell, parts } of cells.filter(({ parts }) => parts.length > 1)) {
    const found = new Set<string | undefined>([undefined]);
    for (const { run } of parts)
      found.add(fingerprintIn(await ResultCache.open(join(run.path, RESULT_CACHE_FILE)), cell.model));
    if (found.size > 2)
      warnings.add(`The shards of ${cell.model} were made with different weights, sampling or prompts.`);
  }
  return [...warnings];
}
