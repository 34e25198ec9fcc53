/** The operator's ceilings on the work that one request can ask for. */
import { InputError } from "../core/errors.js";
import { asFlag } from "../core/suggest.js";
import { MOST_TOKENS, type NumberOption } from "../strategies/definition.js";
import { budgetOf, type ChosenStrategy, parseStrategy } from "../strategies/spec.js";
import { badField } from "./api-error.js";
import type { ServeSettings } from "./settings.js";

type Caps = Pick<ServeSettings, "maxN" | "options" | "verifiers">;
export type Limit = "maxTokens" | "maxTotalTokens" | "maxCost" | "maxSeconds";

/** Samples, beams, rounds and the like, as against tokens and shares. */
const isCount = (option: NumberOption): boolean => option.whole === true && option.max !== MOST_TOKENS;

export function samplesOf({ definition, options }: ChosenStrategy): number {
  return definition?.size && isCount(definition.size) ? (options.n as number) : 1;
}

/** Reads a spec, and refuses one that this server may not run. */
export function allowedStrategy(spec: string, { maxN, options: { maxTokens }, verifiers }: Caps): ChosenStrategy {
  const strategy = parseStrategy(spec);
  const { name, options, mark, verified } = strategy.definition as NonNullable<ChosenStrategy["definition"]>;
  const refuse = (message: string): InputError => new InputError("bad-option", message);
  if (mark) throw refuse(`${name} needs gold answers, so it runs only in eval. Use cons.`);
  const samples = samplesOf(strategy);
  if (samples > maxN) throw refuse(`n is ${samples} in ${strategy.spec}, and --max-n is ${maxN}. Use ${name}@${maxN}.`);
  for (const [key, option] of Object.entries(options)) {
    if ("words" in option || !isCount(option)) continue;
    const most = Math.max(maxN, option.default ?? 0);
    if ((strategy.options[key] as number) > most) throw refuse(`${name}'s option ${key} may be ${most} at most here.`);
  }
  const budget = budgetOf(strategy);
  if (budget !== undefined && maxTokens !== undefined && budget > maxTokens) {
    throw refuse(`The budget is ${budget} tokens in ${strategy.spec}, and --max-tokens is ${maxTokens}. Lower it.`);
  }
  if (verified && !verifiers?.size) {
    throw refuse(`${name} needs a verifier, and this server has none. Use cons, or start it with --verifier.`);
  }
  return strategy;
}

/** `n` choices of `each` samples. */
export function checkChoices(param: string, n: number, each: number, { maxN }: Caps): void {
  if (n * each <= maxN) return;
  const asked = each === 1 ? `${param} is ${n}` : `${param} asks for ${n} runs of ${each} samples`;
  throw badField(param, `${asked}, and --max-n is ${maxN}. Lower it.`, "over_limit");
}

/** What the request asked for, or else the operator's ceiling. */
export function limitOf(limit: Limit, param: string, asked: number | undefined, { options }: Caps): number | undefined {
  const most = options[limit];
  if (asked === undefined || most === undefined || asked <= most) return asked ?? most;
  throw badField(param, `${param} is ${asked}, and ${asFlag(limit)} is ${most}. Lower it.`, "over_limit");
}
