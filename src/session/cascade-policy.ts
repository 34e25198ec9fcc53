/** What a cascade's policy means for a question: its models, and whether it was tuned on the like. */

import { existsSync } from "node:fs";
import { type Cascade, isStageModel } from "../strategies/cascade/stages.js";
import type { ChosenStrategy } from "../strategies/spec.js";
import { badOption } from "../support/errors.js";
import { quote } from "../support/suggest.js";
import type { OpenModel } from "./models.js";
import type { Plan } from "./plan.js";
import { taskNameOf } from "./policy-fit.js";
import { otherModelsFor, type Session } from "./session.js";

/** Each stage's. What would fail only once a later stage is reached is refused now. */
export function stageModelsOf(strategy: ChosenStrategy, session: Session): OpenModel[] {
  const cascade = strategy.policy?.cascade as Cascade;
  const { generator } = session;
  if (!cascade.stages.some((stage) => isStageModel(cascade, stage, generator.name))) {
    const names = [...new Set(cascade.stages.map(({ model }) => quote(model as string)))].join(", ");
    throw badOption("model", `The cascade's models are ${names}, and not ${quote(generator.name)}. Name its last one.`);
  }
  const others = otherModelsFor(strategy, session);
  return cascade.stages.map((stage) => {
    const model = others.get(stage.model ?? "") ?? generator;
    checkPlaced(model);
    if (session.maxCost !== undefined && !(model.prices ?? session.prices))
      throw badOption("maxCost", `A cap on cost needs the prices of ${quote(model.name)}, a stage of the cascade.`);
    return model;
  });
}

/** A policy has a run's names for its models, and neither their addresses nor their keys. */
export function checkPlaced({ name, identity, isEmbedded }: Pick<OpenModel, "name" | "identity" | "isEmbedded">): void {
  if (!isEmbedded || /[/\\]/.test(identity) || existsSync(identity)) return;
  const fix = "Define it in thinkfold.json or in the option models, or give its server's URL.";
  throw badOption("policy", `The policy names the model ${quote(name)}, and nothing says where that is. ${fix}`);
}

/** Present where the cascade was tuned on other kinds of answer, so that only its last stage can be trusted. */
export function scopeWarning({ strategy, format, reply = {}, schema }: Plan): string | undefined {
  const tasks = strategy.policy?.cascade?.tasks;
  const task = taskNameOf(format, schema ? { responseFormat: { schema: schema.json } } : reply);
  if (!tasks || tasks.includes(task)) return undefined;
  const kinds = `${tasks.map((one) => quote(one)).join(", ")}, not ${quote(task)}`;
  return `The cascade was tuned on answers of another kind (${kinds}), so its last stage answered.`;
}
