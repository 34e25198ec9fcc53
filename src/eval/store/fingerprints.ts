/** Holds a model's name in a run folder to what it first stood for, so that unlike samples never mix. */

import * as z from "zod/mini";
import type { ModelTraits } from "../../runtime/model.js";
import { checkQuestion } from "../../session/check.js";
import { identityOf, type NamedModel } from "../../session/named-model.js";
import { runModelFor } from "../../session/plan.js";
import type { Session } from "../../session/session.js";
import type { ResultCache } from "../../storage/result-cache.js";
import { parseStrategy } from "../../strategies/spec.js";
import { digest } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";

const NAMING = "model or sampling";
const MAKING = "weights, default sampling or prompts";

/** Equal for run folders whose samples of a model were made alike. Undefined where it never loaded. */
export const fingerprintIn = (cache: ResultCache, name: string): string | undefined =>
  cache.recall(["fingerprint", MAKING, name], z.string());

export const isNamedIn = (cache: ResultCache, name: string): boolean =>
  cache.recall(["fingerprint", NAMING, name], z.string()) !== undefined;

async function holdTo(cache: ResultCache, what: string, value: unknown, name: string): Promise<void> {
  const stored = await cache.once(["fingerprint", what, name], z.string(), async () => digest(value));
  if (stored === digest(value)) return;
  throw new InputError(
    "bad-option",
    `This run's samples of ${name} were made with other ${what}. Choose another --out.`,
  );
}

export function holdToNaming(cache: ResultCache, named: NamedModel): Promise<void> {
  return holdTo(cache, NAMING, [identityOf(named), named.sampling ?? {}], named.name);
}

/** A file can be replaced, and a release can improve the prompts. */
export function holdToMaking(cache: ResultCache, session: Session, traits: ModelTraits): Promise<void> {
  const { generator, schema } = session;
  const types = ["number", "math", "choice", "text", "code", "json"] as const;
  // The stored digest was taken of this question.
  const asked = { messages: checkQuestion("?", session.system), strategy: parseStrategy("single"), session, schema };
  const settings = types.map((type) => {
    const { task, sampling, maxTokens } = runModelFor({ ...asked, format: { type } }, generator, traits);
    return [task.prompt, task.cue, sampling, maxTokens];
  });
  return holdTo(cache, MAKING, [traits.parameters, traits.weightBytes, settings], generator.name);
}
