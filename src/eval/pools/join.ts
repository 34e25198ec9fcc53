/** Pools of several models on one dataset, joined by the ids of their questions. */

import { badOption, InputError } from "../../support/errors.js";
import { whole } from "../../support/format.js";
import { quote } from "../../support/suggest.js";
import type { PoolFile } from "./pool-file.js";
import type { Recorded } from "./recorded.js";

/** Enough to find ids that are only row numbers, without reading both pools twice. */
const MAX_COMPARED = 50;

function checkSameQuestions(one: PoolFile, other: PoolFile, ids: readonly string[]): void {
  const step = Math.ceil(ids.length / MAX_COMPARED);
  const unlike = ids.find((id, index) => {
    if (index % step !== 0) return false;
    const [first, second] = [one, other].map((file) => file.read(id).question.trim());
    return first && second && first !== second;
  });
  if (unlike === undefined) return;
  const problem = `${one.path} and ${other.path} hold different questions under the id ${quote(unlike)}`;
  throw new InputError("bad-file", `${problem}. Pools are joined by id, so record each model on the same ones.`);
}

/** Those of `own`'s questions that all the others hold. A warning for the rest is added to `warnings`. */
export function sharedIds(own: Recorded, others: readonly Recorded[], warnings: string[]): string[] {
  let ids = own.ids;
  for (const { file } of others) {
    const least = file.isUnsampled ? 0 : 1;
    const shared = ids.filter((id) => (file.questions.get(id)?.samples ?? -1) >= least);
    if (shared.length === 0) {
      const problem = `${own.file.path} and ${file.path} share no questions`;
      throw new InputError("bad-file", `${problem}. Pools are joined by id, so record each model on the same ones.`);
    }
    checkSameQuestions(own.file, file, shared);
    if (shared.length < ids.length)
      warnings.push(`${file.path} lacks ${whole(ids.length - shared.length)} of the questions, which are left out.`);
    ids = shared;
  }
  return ids;
}

export function noPrices(models: readonly string[], why: string): InputError {
  const lack = `${models.map((model) => quote(model)).join(", ")} ${models.length === 1 ? "has" : "have"} none`;
  const fix = 'Add "prices": { "prompt": P, "generated": G } in thinkfold.json, in any one unit; nothing is run again.';
  return badOption("prices", `${why}, and ${lack}. ${fix}`);
}
