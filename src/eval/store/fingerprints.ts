/** Refuses a model whose name stood for other weights, sampling or prompts in this run folder. */

import * as z from "zod/mini";
import type { ModelTraits } from "../../runtime/model.js";
import { THINK_TAGS } from "../../runtime/text/thinking.js";
import { checkQuestion } from "../../session/check.js";
import { identityOf, type NamedModel } from "../../session/named-model.js";
import { runModelFor } from "../../session/plan.js";
import type { Session } from "../../session/session.js";
import type { ResultCache } from "../../storage/result-cache.js";
import { parseStrategy } from "../../strategies/spec.js";
import { digest } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";

const MODEL = "model or sampling";
const SETUP = "weights, default sampling or prompts";

/** Equal for run folders whose samples of a model were made alike. Undefined where it never loaded. */
export const fingerprintIn = (cache: ResultCache, name: string): string | undefined =>
  cache.recall(["fingerprint", SETUP, name], z.string());

export const isNamedIn = (cache: ResultCache, name: string): boolean =>
  cache.recall(["fingerprint", MODEL, name], z.string()) !== undefined;

/** The first of `values` is stored, and any of them matches. */
async function checkFingerprint(cache: ResultCache, what: string, values: unknown[], name: string): Promise<void> {
  const stored = await cache.once(["fingerprint", what, name], z.string(), async () => digest(values[0]));
  if (values.some((value) => stored === digest(value))) return;
  throw new InputError(
    "bad-option",
    `This run's samples of ${name} were made with other ${what}. Choose another --out.`,
  );
}

export function checkSameModel(cache: ResultCache, named: NamedModel): Promise<void> {
  return checkFingerprint(cache, MODEL, [[identityOf(named), named.sampling ?? {}]], named.name);
}

/** A file can be replaced, and a release can improve the prompts. */
export function checkSameSetup(cache: ResultCache, session: Session, traits: ModelTraits): Promise<void> {
  const { generator, schema } = session;
  const types = ["number", "math", "choice", "text", "code", "json"] as const;
  // The stored digest was taken of this question.
  const asked = { messages: checkQuestion("?", session.system), strategy: parseStrategy("single"), session, schema };
  const setupWith = (known: ModelTraits): unknown => {
    const settings = types.map((type) => {
      const { task, sampling, maxTokens } = runModelFor({ ...asked, format: { type } }, generator, known);
      return [task.prompt, task.cue, sampling, maxTokens];
    });
    return [known.parameters, known.weightBytes, settings];
  };
  // Whether a server's model thinks is inferred, from its dialect or its replies, and may be better known than it was.
  const guesses = traits.billsEachRequest ? [THINK_TAGS, undefined] : [];
  const alike = guesses.map((thinking) => ({ ...traits, thinking, isSeenToThink: undefined }));
  return checkFingerprint(cache, SETUP, [traits, ...alike].map(setupWith), generator.name);
}
