/** Which labellers a training run uses, and how much they may spend. */

import type { ResultCache } from "../storage/result-cache.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import type { ProbeTarget } from "../verifiers/probe/probe-file.js";
import { DEFAULT_LABELS, type Selection } from "./defaults.js";
import { openLabeller } from "./labellers/open.js";
import { parseLabeller } from "./labellers/spec.js";
import { type Item, isWorked } from "./material.js";
import { labelCount, POOL_OPTIONS, type Settled, type Workshop } from "./options.js";
import { remembering } from "./purchases.js";
import type { Labeller, Worked } from "./worked.js";

export interface Teacher {
  spec: string;
  labeller: Labeller;
  target: ProbeTarget;
}

/** A question stands for the solutions that it will have. */
const asWorked = (item: Item): Worked =>
  isWorked(item)
    ? item
    : {
        ...pick(item, ["format"]),
        id: item.id,
        question: item.question,
        steps: [],
        delimiter: "\n",
        gold: item.answer,
        golds: item.golds,
      };

function freeLabeller(solutions: readonly Worked[]): string {
  if (solutions.every(({ label, correct, gold }) => (label ?? correct ?? gold) !== undefined)) {
    const labelled = solutions.filter(({ label }) => label !== undefined).length;
    return labelled === 0 ? "outcome" : labelled < solutions.length ? "mixed" : "existing";
  }
  throw new InputError(
    "bad-file",
    "Some solutions have no label and no answer. Add one of the two, or --labeller judge:MODEL.",
  );
}

/** What a labeller lacks is found here, before anything is sampled, read or bought. */
export async function teachersFor(
  items: readonly Item[],
  options: Settled,
  { models, generator, signal }: Workshop,
  memory: ResultCache,
): Promise<Teacher[]> {
  const solutions = items.map(asWorked);
  const settings = { models, generator, memory, signal, seed: options.seed, solveOptions: pick(options, POOL_OPTIONS) };
  const teachers: Teacher[] = [];
  for (const spec of new Set(options.labeller ?? [freeLabeller(solutions)])) {
    const labeller = remembering(await openLabeller(spec, settings), memory);
    for (const worked of solutions) labeller.check(worked);
    teachers.push({ spec, labeller, target: parseLabeller(spec).kind === "outcome" ? "outcome" : "step" });
  }
  const [first] = teachers;
  if (options.labelTokens !== undefined && first?.labeller.unit === "labels") {
    throw new InputError(
      "bad-option",
      `The labeller ${first.spec} spends no tokens. Give --labels, not --label-tokens.`,
    );
  }
  return teachers;
}

/** Unless told otherwise, it takes every label that is free, and half of those that are not. */
export function labelBudgetOf(
  { labeller }: Teacher,
  options: Settled,
  solutions: number,
): { selection: Selection; labels: number } {
  const { labels, labelTokens, compare } = options;
  const isFree = labeller.unit === "labels" && labels === undefined;
  const selection = options.selection ?? (isFree && !compare ? "all" : "active");
  const isUnbounded = isFree || compare || selection === "all" || labelTokens !== undefined;
  return { selection, labels: labelCount(labels ?? (isUnbounded ? "100%" : DEFAULT_LABELS), solutions) };
}
