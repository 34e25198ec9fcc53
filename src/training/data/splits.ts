/** Reads the training and test splits, and keeps each problem in only one of them. */

import { stat } from "node:fs/promises";
import type { Question } from "../../datasets/dataset.js";
import { loadDataset } from "../../datasets/load.js";
import { contextHash } from "../../datasets/posed.js";
import { subsetOf } from "../../eval/plan/subset.js";
import { openPools } from "../../eval/pools/sources.js";
import { seedFor } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import { printable } from "../../support/printable.js";
import type { ResolvedTrainingOptions } from "../options.js";
import { duplicateKey, problemKey } from "../problem-key.js";
import { dataFilesIn, holdsPools } from "./data-files.js";
import { readPoolSolutions } from "./pool-solutions.js";
import { readIfSolutions, type SolutionReadOptions } from "./read-solutions.js";
import type { SolutionRecord } from "./solution.js";

export type UnsolvedQuestion = Question & Pick<SolutionRecord, "dataset">;
export type DataItem = SolutionRecord | UnsolvedQuestion;
export const isSolution = (item: DataItem): item is SolutionRecord => "steps" in item;

export interface Split {
  name: string;
  items: DataItem[];
}

export interface DataSplits {
  train: Split;
  test: Split;
  warnings: string[];
}

const canBeGraded = (item: DataItem): boolean =>
  !isSolution(item) || (item.label ?? item.correct ?? item.gold) !== undefined;

/** A run folder may hold several pools. */
async function readPools(source: string, warnings: string[], { encoding }: SolutionReadOptions): Promise<Split[]> {
  return (await openPools([source], { encoding })).map((pool) => {
    const read = readPoolSolutions(pool, { seed: 0 });
    warnings.push(...read.warnings);
    return { name: read.name, items: read.questions.flat().filter(({ steps }) => steps.length > 0) };
  });
}

async function readSource(
  source: string,
  warnings: string[],
  reading: SolutionReadOptions,
  signal?: AbortSignal,
): Promise<Split> {
  const isFile = (await stat(source).catch(() => undefined))?.isFile();
  const solution = isFile ? await readIfSolutions(source, reading) : undefined;
  const read = solution ?? (await loadDataset(source, { ...reading, signal }));
  warnings.push(...read.warnings);
  if ("rows" in read) return { name: read.name, items: read.rows };
  if (read.questions.some(({ format }) => format?.type === "code" || format?.type === "free")) {
    const problem = `${source} has code or free text for answers, which training cannot mark.`;
    throw new InputError("unsupported", printable(`${problem} Give solutions with a correct or a label column.`));
  }
  if (read.questions.some(contextHash)) {
    const problem = `${source} has system messages, earlier turns or images, which a probe does not read.`;
    throw new InputError("unsupported", printable(`${problem} Give each question as one text.`));
  }
  return { name: read.name, items: read.questions };
}

function joined(parts: readonly Split[]): Split {
  const items = parts.flatMap(({ name, items }, place) => {
    // Files of one name, such as train.jsonl in two folders, are still two datasets.
    const dataset = parts.findIndex((part) => part.name === name) === place ? name : `${name} (${place + 1})`;
    return items.map((item): DataItem => ({ ...item, dataset }));
  });
  const distinct = new Map(items.map((item) => [isSolution(item) ? item.id : duplicateKey(item.question), item]));
  return { name: parts.map(({ name }) => name).join(" + "), items: [...distinct.values()] };
}

/** `limit` counts problems, and a higher one only adds to them. */
function limited({ name, items }: Split, { seed, limit }: ResolvedTrainingOptions): Split {
  const problems = new Map(items.map(({ id, question }) => [problemKey(question), { id, key: problemKey(question) }]));
  const kept = new Set(subsetOf([...problems.values()], { seed, limit }).map(({ key }) => key));
  return { name, items: items.filter(({ question }) => kept.has(problemKey(question))) };
}

export async function readSplits(
  data: readonly string[],
  options: ResolvedTrainingOptions,
  signal?: AbortSignal,
): Promise<DataSplits> {
  const warnings: string[] = [];
  const read = async (sources: readonly string[]): Promise<Split[]> => {
    const parts: Split[] = [];
    const files = await Promise.all(sources.map(async (source) => (await dataFilesIn(source)) ?? source));
    const reading = pick(options, ["encoding", "goldLists"]);
    for (const source of new Set(files.flat())) {
      if (await holdsPools(source)) parts.push(...(await readPools(source, warnings, reading)));
      else parts.push(await readSource(source, warnings, reading, signal));
    }
    return parts;
  };
  const all = joined((await read(data)).map((part) => limited(part, options)));
  const isHeldOut = (item: DataItem): boolean =>
    canBeGraded(item) &&
    (seedFor(options.seed, "holdout", problemKey(item.question)) % 10_000) / 10_000 < options.holdout;
  const test = options.test
    ? joined(await read(options.test))
    : { name: `${all.name}, held out`, items: all.items.filter(isHeldOut) };
  if (!test.items.every(canBeGraded)) {
    throw new InputError(
      "bad-file",
      "Some solutions of --test have no label and no answer. Add one of the two columns.",
    );
  }

  const tested = new Set(test.items.map(({ question }) => problemKey(question)));
  const items = all.items.filter(({ question }) => !tested.has(problemKey(question)));
  if (items.length === 0) {
    const fix = options.test ? "Give --test other problems." : "Add data, or pass --holdout 0.";
    throw new InputError("bad-file", `Every problem is among those for testing, so none is left to train on. ${fix}`);
  }
  const shared = all.items.length - items.length;
  if (options.test && shared > 0) warnings.push(`${shared} training rows have a problem of --test, and were left out.`);
  return { train: { name: all.name, items }, test, warnings };
}
