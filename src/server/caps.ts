/** The operator's ceilings on the work that one request can ask for. */

import { chooseStrategy } from "../session/session.js";
import { MAX_TOKENS, type NumberOption } from "../strategies/definition.js";
import { budgetOf, type ChosenStrategy, heldTo, mostSamplesOn, partsOf, verifierNeeder } from "../strategies/spec.js";
import { badOption, type InputError } from "../support/errors.js";
import { needsFlag, overCap } from "./api-error.js";
import { checkMayEverRun } from "./correction-options.js";
import type { OpenSettings } from "./settings.js";

type Caps = Pick<OpenSettings, "maxN" | "session" | "verifiers" | "allowCode">;

/** Samples, beams, rounds and the like, as against tokens and shares. */
const isCount = (option: NumberOption): boolean => option.whole === true && option.max !== MAX_TOKENS;

function repliesOf({ needs }: ChosenStrategy): number {
  return Object.values(needs.models ?? {}).reduce((sum, samples) => sum + samples, needs.samples);
}

/** Each reply that a correction's rounds may ask for counts as a sample. */
export function samplesOf(strategy: ChosenStrategy): number {
  return partsOf(strategy).reduce((sum, part) => sum + repliesOf(part), 0);
}

/** A bare `auto` is not refused for its usual number: it takes what is left of `most` samples, and never more than usual. */
function withinShare(strategy: ChosenStrategy, most: number, isRemote: boolean): ChosenStrategy {
  if (samplesOf(strategy) <= most) return strategy;
  const corrections = samplesOf(strategy) - repliesOf(partsOf(strategy)[0]);
  return heldTo(strategy, Math.max(1, Math.min(Math.floor(most) - corrections, mostSamplesOn(strategy, isRemote))));
}

const tooLarge = (problem: string, cap = "maxN"): InputError => overCap("strategy", problem, cap, "bad-option");

function checkCounts({ definition, options }: ChosenStrategy, maxN: number): void {
  for (const [key, option] of Object.entries(definition?.options ?? {})) {
    if ("words" in option || !isCount(option)) continue;
    const most = Math.max(maxN, option.default ?? 0);
    if ((options[key] as number) > most)
      throw tooLarge(`${definition?.name}'s option ${key} may be ${most} at most here.`);
  }
}

/** Reads a spec for each of a request's choices, and refuses one that this server may not run. */
export function allowedStrategy(spec: string, caps: Caps, choices = 1, isRemote = false): ChosenStrategy {
  const { maxN, session, verifiers } = caps;
  const { maxTokens, policy } = session;
  const strategy = withinShare(chooseStrategy(spec, policy), maxN / choices, isRemote);
  const { name, mark } = strategy.definition as NonNullable<ChosenStrategy["definition"]>;
  if (mark) throw badOption("strategy", `${name} needs gold answers, so it runs only in eval. Use cons.`);
  const samples = samplesOf(strategy);
  if (samples > maxN) {
    throw tooLarge(
      strategy.drafter
        ? `${strategy.spec} may write ${samples} replies, and this server allows ${maxN}. Use fewer samples or rounds.`
        : `n is ${samples} in ${strategy.spec}, and this server allows ${maxN}. Use ${name}@${maxN}.`,
    );
  }
  for (const part of partsOf(strategy)) checkCounts(part, maxN);
  const budget = budgetOf(strategy);
  if (budget !== undefined && maxTokens !== undefined && budget > maxTokens) {
    const problem = `The budget is ${budget} tokens in ${strategy.spec}, and this server allows ${maxTokens}. Lower it.`;
    throw tooLarge(problem, "maxTokens");
  }
  const needer = verifierNeeder(strategy);
  if (needer && verifiers.size === 0) {
    const problem = `${needer} needs a verifier, and this server has none. Use cons.`;
    throw needsFlag("strategy", problem, "To add one, start the server with --verifier.", "bad-option");
  }
  checkMayEverRun(strategy, caps);
  return strategy;
}

/** `n` choices of `each` samples. */
export function checkChoices(option: string, n: number, each: number, { maxN }: Caps): void {
  if (n * each <= maxN) return;
  const asked = each === 1 ? `${option} is ${n}` : `${option} asks for ${n} runs of ${each} samples`;
  throw overCap(option, `${asked}, and this server allows ${maxN} samples. Lower it.`, "maxN");
}
