/** Reads `--match [STRATEGY/]MODEL`: the reference whose answers are to be kept. */

import { badOption } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";

export interface Reference {
  model: string;
  /** A spec. */
  strategy: string;
}

const PLAIN_CALL = "single";

/** A model's exact name comes first, since a hub's names hold slashes. No strategy, or `none`, is the plain call. */
export function referenceOf(text: string, models: readonly string[]): Reference {
  const name = text.trim();
  if (models.includes(name)) return { model: name, strategy: PLAIN_CALL };
  const [, spec = "", model = ""] = /^([^/]+)\/(.+)$/s.exec(name) ?? [];
  if (spec !== "" && models.includes(model)) {
    return { model, strategy: spec.toLowerCase() === "none" ? PLAIN_CALL : spec };
  }
  const fix = `Give MODEL or STRATEGY/MODEL, where the models are ${models.map(quote).join(", ")}.`;
  throw badOption("match", `The reference ${quote(name)} names no model of this run. ${fix}`);
}
