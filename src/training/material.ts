/** Reads the files for training and testing, and keeps every problem on one side only. */
import { stat } from "node:fs/promises";
import type { Question } from "../datasets/dataset.js";
import { loadDataset } from "../datasets/load.js";
import { subsetOf } from "../eval/plan/subset.js";
import { openPools } from "../eval/pools/sources.js";
import { seedFor } from "../support/digest.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { printable } from "../support/printable.js";
import { dataFilesIn, holdsPools } from "./data-files.js";
import type { Settled } from "./options.js";
import { readPoolSolutions } from "./pool-solutions.js";
import { problemKey, twinKey } from "./problem-key.js";
import { readIfWorked, type SolutionReadOptions } from "./read-worked.js";
import type { Worked } from "./worked.js";

export type Unsolved = Question & Pick<Worked, "dataset">;
export type Item = Worked | Unsolved;
export const isWorked = (item: Item): item is Worked => "steps" in item;

export interface Side {
  name: string;
  items: Item[];
}

export interface Material {
  train: Side;
  test: Side;
  warnings: string[];
}

const canBeMarked = (item: Item): boolean => !isWorked(item) || (item.label ?? item.correct ?? item.gold) !== undefined;

/** A run folder may hold several pools. */
async function readPools(source: string, warnings: string[], { encoding }: SolutionReadOptions): Promise<Side[]> {
  return (await openPools([source], encoding)).map((pool) => {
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
): Promise<Side> {
  const isFile = (await stat(source).catch(() => undefined))?.isFile();
  const worked = isFile ? await readIfWorked(source, reading) : undefined;
  const read = worked ?? (await loadDataset(source, { ...reading, signal }));
  warnings.push(...read.warnings);
  if ("rows" in read) return { name: read.name, items: read.rows };
  if (read.questions.some(({ format }) => format?.type === "code" || format?.type === "free")) {
    const problem = `${source} has code or free text for answers, which training cannot mark.`;
    throw new InputError("unsupported", printable(`${problem} Give solutions with a correct or a label column.`));
  }
  return { name: read.name, items: read.questions };
}

function joined(sides: readonly Side[]): Side {
  const items = sides.flatMap(({ name, items }, place) => {
    // Files of one name, such as train.jsonl in two folders, are still two datasets.
    const dataset = sides.findIndex((side) => side.name === name) === place ? name : `${name} (${place + 1})`;
    return items.map((item): Item => ({ ...item, dataset }));
  });
  const distinct = new Map(items.map((item) => [isWorked(item) ? item.id : twinKey(item.question), item]));
  return { name: sides.map(({ name }) => name).join(" + "), items: [...distinct.values()] };
}

/** `limit` counts problems, and a higher one only adds to them. */
function limited({ name, items }: Side, { seed, limit }: Settled): Side {
  const problems = new Map(items.map(({ id, question }) => [problemKey(question), { id, key: problemKey(question) }]));
  const kept = new Set(subsetOf([...problems.values()], { seed, limit }).map(({ key }) => key));
  return { name, items: items.filter(({ question }) => kept.has(problemKey(question))) };
}

export async function readMaterial(data: readonly string[], options: Settled, signal?: AbortSignal): Promise<Material> {
  const warnings: string[] = [];
  const read = async (sources: readonly string[]): Promise<Side[]> => {
    const sides: Side[] = [];
    const files = await Promise.all(sources.map(async (source) => (await dataFilesIn(source)) ?? source));
    const reading = pick(options, ["encoding", "goldLists"]);
    for (const source of new Set(files.flat())) {
      if (await holdsPools(source)) sides.push(...(await readPools(source, warnings, reading)));
      else sides.push(await readSource(source, warnings, reading, signal));
    }
    return sides;
  };
  const all = joined((await read(data)).map((side) => limited(side, options)));
  const isHeldOut = (item: Item): boolean =>
    canBeMarked(item) &&
    (seedFor(options.seed, "holdout", problemKey(item.question)) % 10_000) / 10_000 < options.holdout;
  const test = options.test
    ? joined(await read(options.test))
    : { name: `${all.name}, held out`, items: all.items.filter(isHeldOut) };
  if (!test.items.every(canBeMarked)) {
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
