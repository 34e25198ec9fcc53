/** Pools of several models on one dataset, joined by the ids of their questions. */

import { badOption, InputError } from "../../support/errors.js";
import { whole } from "../../support/format.js";
import { quote } from "../../support/suggest.js";
import type { Recorded } from "./recorded.js";

/** Those of `own`'s questions that all the others hold. A warning for the rest is added to `warnings`. */
export function sharedIds(own: Recorded, others: readonly Recorded[], warnings: string[]): string[] {
  let ids = own.ids;
  for (const { file } of others) {
    const shared = ids.filter((id) => file.questions.get(id)?.samples);
    if (shared.length === 0) {
      const problem = `${own.file.path} and ${file.path} share no questions`;
      throw new InputError("bad-file", `${problem}. Pools are joined by id, so record each model on the same ones.`);
    }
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
