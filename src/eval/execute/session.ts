/** A session that many questions share: those of an evaluation, or the rows of `ask --input`. */

import { namesIn, rowsAt } from "../../options/row.js";
import { CRITIC, GENERATOR } from "../../runtime/branch.js";
import { CostBudget } from "../../runtime/limits/cost-budget.js";
import { onFixedDate } from "../../runtime/prompt.js";
import type { Verifier } from "../../runtime/verifier.js";
import type { ModelNames } from "../../session/named-model.js";
import { OPTIONS } from "../../session/options/table.js";
import { openSession, otherModelsFor, type Session } from "../../session/session.js";
import { type ChosenStrategy, partsOf } from "../../strategies/spec.js";
import { digest } from "../../support/digest.js";
import { pick } from "../../support/pick.js";
import { EVAL_DEFAULTS, type EvaluateOptions } from "../option-rows.js";

export interface SharedSession extends Session, Pick<EvaluateOptions, "concurrency"> {
  /** Each question's own seed is derived from it. */
  seed: number;
  /** Open already, since stored work is kept under its id. */
  openVerifier: Verifier | undefined;
}

/** Here `maxCost` is for all the questions together. */
export async function shareSession(
  session: Session,
  { maxCost, maxQuestionCost, concurrency }: Pick<EvaluateOptions, "maxCost" | "maxQuestionCost" | "concurrency">,
): Promise<SharedSession> {
  return {
    ...session,
    seed: session.seed ?? EVAL_DEFAULTS.seed,
    maxCost: maxQuestionCost,
    sharedBudget: maxCost === undefined ? undefined : new CostBudget(maxCost),
    openVerifier: await session.verifier?.(session),
    concurrency,
    // Cut-off and blank samples are counted over all questions instead.
    muted: ["samples"],
  };
}

/** An evaluation's session, with no generator of its own: each model under test takes that place in turn. */
export function evalSession(options: EvaluateOptions, names?: ModelNames): Session {
  const onEvent = options.onEvent as Session["onEvent"];
  // A model under test may have any name, without taking that role in the others' runs.
  const models = options.models?.filter(
    (model) => ![CRITIC, GENERATOR].includes(typeof model === "string" ? model : model.name),
  );
  const session = openSession(
    { ...pick(options, namesIn(rowsAt(OPTIONS, "eval"))), maxCost: undefined, models, onEvent },
    String,
    names,
  );
  // tune can then choose a stage by how likely its answers were.
  return onFixedDate(options.match === undefined ? session : { ...session, measures: { optionalLogprobs: true } });
}

/** For a stored key: the other models that a strategy's first part calls. Empty where it calls none. */
export function otherModelsKey(strategy: ChosenStrategy, session: Session): string[] {
  const [first] = partsOf(strategy);
  const others = first.definition ? [...otherModelsFor(first, session)] : [];
  return others.map(([name, { identity, sampling }]) => digest([name, identity, sampling]));
}
