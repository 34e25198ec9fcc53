/** Options that are each valid, but do not go together. */
import { SERVER_OPTIONS, type ServerOptions } from "../../models/remote/options.js";
import type { Spell } from "../../options/row.js";
import { badOption } from "../../support/errors.js";
import { type AnyOptions, CEILINGS, type Ceiling } from "./table.js";

/** Refuses a server's setting that has no server to apply to. */
export function checkHasServer(options: ServerOptions, spell: Spell = String): void {
  const stray = options.baseUrl === undefined && SERVER_OPTIONS.find((name) => options[name] !== undefined);
  if (stray) throw badOption(stray, `${spell(stray)} is for a remote model. Add ${spell("baseUrl")}.`);
}

export function checkHasPrices({ maxCost, prices }: Pick<AnyOptions, "maxCost" | "prices">, spell: Spell): void {
  if (maxCost === undefined || prices !== undefined) return;
  const fix = `Give ${spell("prices")} for a million tokens, or the model's prices in thinkfold.json.`;
  throw badOption("maxCost", `${spell("maxCost")} needs to know what tokens cost. ${fix}`);
}

/** A schema, choices, an answer type and an extractor each say what an answer is. */
export function checkAnswerOptions(
  options: Pick<AnyOptions, "choices" | "extract" | "answerType"> & { schema?: unknown },
  spell: Spell,
): void {
  const { schema, choices, answerType = "choice" } = options;
  const rival = (["choices", "extract", "answerType"] as const).find((name) => (options[name] ?? "json") !== "json");
  if (schema !== undefined && rival) {
    throw badOption("schema", `${spell("schema")} does not go with ${spell(rival)}. Drop one.`);
  }
  if (choices && answerType !== "choice") {
    throw badOption("choices", `${spell("choices")} needs the answer type choice, not ${answerType}. Drop one.`);
  }
}

/** The first cap that `asked` would raise above the one in `most`. */
export function raisedCeiling(asked: AnyOptions, most: Pick<AnyOptions, Ceiling>): Ceiling | undefined {
  return CEILINGS.find((name) => (asked[name] ?? 0) > (most[name] ?? Number.POSITIVE_INFINITY));
}
