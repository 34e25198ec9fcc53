/** The part of a policy file that describes a cascade. People write it by hand too, so each slip is named. */

import * as z from "zod/mini";
import { checkOptions } from "../options/row.js";
import { BOOLEAN } from "../options/rules.js";
import { signalsRead } from "../strategies/cascade/cascade.js";
import { type Cascade, keptStage, MAX_STAGES, plainVoteSize, type Stage } from "../strategies/cascade/stages.js";
import { STAGE_SIGNALS } from "../strategies/cascade/sureness.js";
import { type ChosenStrategy, parseStrategy } from "../strategies/spec.js";
import { messageOf } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { quote } from "../support/suggest.js";
import { OPTIONS } from "./options/table.js";

/** The options that shape a question's prompt or its samples. A schema is the caller's own to give. */
export const CASCADE_SETTINGS = {
  ...pick(OPTIONS, ["answerType", "choices", "system", "thinking", "reasoningEffort", "examples", "maxTokens"]),
  ...pick(OPTIONS, ["temperature", "topP", "topK", "minP"]),
  asIs: { rule: BOOLEAN },
};

const share = z.number().check(z.gte(0), z.lte(1));
const each = (value: z.ZodMiniType<number>) =>
  Object.fromEntries(STAGE_SIGNALS.map((name) => [name, z.optional(value)]));
const weights = z.strictObject({ base: z.number(), ...each(z.number()) });
const name = z.string().check(z.minLength(1));

export const labelCorrection = z.strictObject({
  scale: z.number().check(z.gt(0)),
  bias: z.record(z.string(), z.number()),
});

const stage = z.strictObject({
  model: z.optional(name),
  strategy: z._default(name, "single"),
  labels: z.optional(labelCorrection),
  accept: z.optional(
    z.strictObject({ ...each(share), meanLogprob: z.optional(z.number().check(z.lte(0))), fitted: z.optional(share) }),
  ),
  weights: z.optional(weights),
  confidence: z.optional(weights),
});

const cascade = z.object({
  stages: z.array(stage).check(z.minLength(1), z.maxLength(MAX_STAGES)),
  reviewBelow: z.optional(share),
  models: z.optional(z.record(z.string(), name)),
  tasks: z.optional(z.array(name)),
  settings: z.optional(z.record(z.string(), z.unknown())),
});

export const CASCADE_FIELDS = Object.keys(cascade.shape);

const EXAMPLE = `A stage is like { "model": "small", "strategy": "direct", "accept": { "probability": 0.9 } }.`;

/** Why it could not work as its writer meant. */
function faultOf(
  own: Stage,
  chosen: ChosenStrategy,
  earlier: readonly Stage[],
  later: readonly Stage[],
): string | false {
  const { accept, weights, strategy } = own;
  const read = signalsRead(own);
  const keptSize = plainVoteSize(keptStage(own, earlier)?.strategy ?? "");
  const isCompared = later.some((other) => signalsRead(other).includes("earlier"));
  const faults: [unknown, string][] = [
    [chosen.drafter || chosen.definition?.mark, `is ${strategy}, which cannot be a stage`],
    [earlier.some((other) => other.model === own.model && other.strategy === strategy), "repeats an earlier one"],
    [(keptSize ?? 0) >= chosen.needs.samples, "votes over no more samples than an earlier one"],
    [accept && later.length === 0, "is the last, which always answers, so it takes no accept"],
    [!accept && later.length > 0 && !isCompared, "has no accept, so it would never answer"],
    [accept && Object.keys(accept).length === 0, "has an empty accept"],
    [accept?.fitted !== undefined && !weights, "needs weights for the signal fitted"],
    [read.includes("agreement") && chosen.needs.samples < 2, "needs two samples or more for agreement, as in cons@2"],
    [read.includes("earlier") && earlier.length === 0, "is the first, so there is no earlier one to agree with"],
    [read.includes("verifier") && !chosen.needs.verifier, "needs a strategy with a verifier, such as best-of@1"],
  ];
  return faults.find(([isSo]) => isSo)?.[1] ?? false;
}

/** `bad` makes the error from the rest of a sentence about the file. */
export function checkedCascade(file: Record<string, unknown>, bad: (problem: string) => Error): Cascade {
  const parsed = cascade.safeParse(file);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const unknown = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
    const path = quote([...(issue?.path ?? []), ...unknown].join("."));
    throw bad(`has ${unknown.length > 0 ? "the unknown field" : "a missing or wrong"} ${path}. ${EXAMPLE}`);
  }
  const within = <Value>(part: string, work: () => Value): Value => {
    try {
      return work();
    } catch (error) {
      throw bad(`has a fault in ${part}: ${messageOf(error)}`);
    }
  };
  within("its settings", () => checkOptions(CASCADE_SETTINGS, parsed.data.settings ?? {}));
  const chosen = parsed.data.stages.map((one, index) =>
    within(`stage ${index + 1}`, () => parseStrategy(one.strategy)),
  );
  const stages = parsed.data.stages.map((one, index): Stage => {
    const { spec, options } = chosen[index] as ChosenStrategy;
    return { ...one, strategy: spec === "cons" ? `cons@${options.n}` : spec };
  });
  for (const [index, one] of stages.entries()) {
    const fault = faultOf(one, chosen[index] as ChosenStrategy, stages.slice(0, index), stages.slice(index + 1));
    if (fault) throw bad(`has a fault: stage ${index + 1} ${fault}.`);
  }
  return { ...parsed.data, stages };
}
