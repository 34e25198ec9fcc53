/** Reads `name[@n][:key=value,...]`, in any letter case, and mixtures `a+b` of those. */
import type { Run } from "../runtime/branch.js";
import type { Ability } from "../runtime/model.js";
import type { Outcome } from "../runtime/result.js";
import { InputError } from "../support/errors.js";
import { quote, suggestion } from "../support/suggest.js";
import { DEFAULT_POLICY, DEFAULT_REMOTE_SAMPLES, type Fit, type Policy } from "./auto/policy.js";
import type { NumberOption, OptionValues, StrategyDefinition } from "./definition.js";
import { STRATEGIES } from "./registry.js";

/** What a tunable method must know of the model, which a spec does not say. */
export interface RunContext {
  /** Each sample is billed its prompt again. */
  isRemote: boolean;
  fit: Fit;
}

export interface ChosenStrategy {
  /** Absent for a user's own function. */
  definition?: StrategyDefinition<never>;
  /** As typed, in lower case. */
  spec: string;
  options: OptionValues;
  /** What a tunable method follows. */
  policy?: Policy;
  /** A tunable method that was given no `@n`. */
  elastic?: boolean;
  /** For a correction: what writes its draft. `definition` and `options` are those of a mixture's last part. */
  drafter?: ChosenStrategy;
  /** With `draft`, a correction goes on from there and does not run its drafter. */
  run(run: Run, draft?: Outcome, context?: RunContext): Promise<Outcome>;
}

const MAX_SPEC_LENGTH = 500;
const MAX_PARTS = 8;
/** What writes the draft where a spec names nothing before its first correction. */
export const DEFAULT_DRAFTER = "single";

const badOption = (message: string): InputError => new InputError("bad-option", message);

/** The size and the options are each in range, but do not go together. */
export class Conflict extends InputError {}

function describeRange({ min, max, whole, aboveMin, belowMax }: NumberOption): string {
  const range = aboveMin ? `above ${min} and ${belowMax ? "below" : "at most"} ${max}` : `from ${min} to ${max}`;
  return `a ${whole ? "whole " : ""}number ${range}`;
}

function readNumber(text: string, option: NumberOption, label: string): number {
  const value = /^-?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : Number.NaN;
  const inRange =
    (option.aboveMin ? value > option.min : value >= option.min) &&
    (option.belowMax ? value < option.max : value <= option.max);
  if (inRange && (!option.whole || Number.isInteger(value))) return value;
  throw badOption(`${label} must be ${describeRange(option)}, not ${quote(text)}.`);
}

function readOptions(text: string | undefined, { name, options }: StrategyDefinition<never>): OptionValues {
  const known = Object.keys(options);
  const given: OptionValues = {};
  for (const pair of text?.split(",") ?? []) {
    const [key = "", value, ...extra] = pair.split("=").map((part) => part.trim());
    const option = known.includes(key) ? options[key] : undefined;
    if (!option) {
      const fix = known.length === 0 ? "It takes none." : suggestion(key, known);
      throw badOption(`${name} has no option ${quote(key)}. ${fix}`);
    }
    if (value === undefined || extra.length > 0) throw badOption(`Write ${name}'s option as ${key}=VALUE.`);
    if (key in given) throw badOption(`${name}'s option ${key} is given twice. Keep one.`);
    if ("words" in option && !option.words.includes(value)) {
      throw badOption(`${name}'s option ${key} cannot be ${quote(value)}. ${suggestion(value, option.words)}`);
    }
    given[key] = "words" in option ? value : readNumber(value, option, `${name}'s option ${key}`);
  }
  return given;
}

function readSize(text: string | undefined, { name, size }: StrategyDefinition<never>): OptionValues {
  if (text === undefined) return size ? { n: size.default } : {};
  if (size) return { n: readNumber(text.trim(), size, `The number of ${size.summary} in ${name}@n`) };
  if (text.trim() === "1") return {};
  throw badOption(`${name} makes one sample and takes no @n. Use cons@n to vote over several.`);
}

type Part = Required<Pick<ChosenStrategy, "definition" | "options">> & Pick<ChosenStrategy, "policy" | "elastic">;

function parsePart(spec: string, policy: Policy): Part {
  const [, name = "", size, optionText] = /^([^@:]*)(?:@([^:]*))?(?::(.*))?$/s.exec(spec) ?? [];
  const definition = STRATEGIES.find((strategy) => strategy.name === name.trim());
  if (!definition) {
    const names = STRATEGIES.map((strategy) => strategy.name);
    throw new InputError("unknown-strategy", `There is no strategy ${quote(name)}. ${suggestion(name, names)}`);
  }
  const sized = readSize(size, definition);
  const given = readOptions(optionText, definition);
  const defaults = Object.entries(definition.options).map(([key, option]) => [key, option.default]);
  const options: OptionValues = { ...sized, ...Object.fromEntries(defaults), ...given };
  const conflict = definition.conflict?.(options as never, Object.keys(given));
  if (conflict) throw new Conflict("bad-option", `${definition.name}'s option ${conflict}`);
  if (!definition.tunable) return { definition, options };
  const elastic = size === undefined;
  const preset = { ...(elastic && { n: policy.samples }), effort: given.effort ?? policy.effort };
  return { definition, options: { ...options, ...preset }, policy, elastic };
}

function mostSamplesOf({ options, policy, elastic }: Omit<Part, "definition">, isRemote: boolean): number {
  return isRemote && elastic && policy === DEFAULT_POLICY ? DEFAULT_REMOTE_SAMPLES : ((options.n ?? 1) as number);
}

function joined(before: ChosenStrategy | undefined, part: string, policy: Policy): ChosenStrategy {
  const parsed = parsePart(part, policy);
  const { definition, options } = parsed;
  const spec = before ? `${before.spec}+${part}` : part;
  if (definition.family !== "correction") {
    const tuned = ({ isRemote, fit }: RunContext = { isRemote: false, fit: "untuned" }): object => ({
      ...options,
      policy,
      fit,
      n: mostSamplesOf(parsed, isRemote),
    });
    const run: ChosenStrategy["run"] = (on, _, context) =>
      definition.run(on, (definition.tunable ? tuned(context) : options) as never);
    if (!before) return { ...parsed, spec, run };
    const names = STRATEGIES.filter(({ family }) => family === "correction").map(({ name }) => name);
    throw badOption(`${definition.name} takes no draft, so it cannot follow "+". These can: ${names.join(", ")}.`);
  }
  if (before?.definition?.mark) throw badOption(`${before.definition.name} gives no reply to correct. Use cons.`);
  const drafter = before ?? joined(undefined, DEFAULT_DRAFTER, policy);
  const run: ChosenStrategy["run"] = async (on, draft, context) =>
    definition.run(on, options as never, draft ?? (await drafter.run(on, undefined, context)));
  return { definition, spec, options, drafter, run };
}

export function parseStrategy(typed: string, policy: Policy = DEFAULT_POLICY): ChosenStrategy {
  if (typed.length > MAX_SPEC_LENGTH) throw badOption(`A strategy may have at most ${MAX_SPEC_LENGTH} characters.`);
  const parts = typed.split("+").map((part) => part.trim().toLowerCase());
  if (parts.length > MAX_PARTS) throw badOption(`A mixture may have at most ${MAX_PARTS} parts.`);
  if (parts.length > 1 && parts.includes("")) throw badOption('Name a strategy on each side of "+", as in cove+rci.');
  return parts.reduce<ChosenStrategy | undefined>(
    (before, part) => joined(before, part, policy),
    undefined,
  ) as ChosenStrategy;
}

/** The `@n` of its first part on such a model: a bare, untuned `auto` takes fewer on a remote one. */
export function mostSamplesOn(strategy: ChosenStrategy, isRemote: boolean): number {
  return mostSamplesOf(partsOf(strategy)[0], isRemote);
}

/** The strategy with `most` as its `@n`, if it leaves that open and would take more. */
export function heldTo(strategy: ChosenStrategy, most: number): ChosenStrategy {
  const [{ elastic, options, policy }] = partsOf(strategy);
  if (!elastic || (options.n as number) <= most) return strategy;
  return parseStrategy(
    strategy.spec.replace(/^[^:+]*/, (name) => `${name.trim()}@${most}`),
    policy,
  );
}

/** In the order in which they run: what writes the first draft, then each correction. */
export function partsOf(strategy: ChosenStrategy): [ChosenStrategy, ...ChosenStrategy[]] {
  return strategy.drafter ? [...partsOf(strategy.drafter), strategy] : [strategy];
}

/** What a model must offer, or be refused before a token is spent. */
export function abilitiesFor(strategy: ChosenStrategy): Ability[] {
  const [{ definition, options }] = partsOf(strategy);
  const continues = budgetOf(strategy) !== undefined || definition?.continues?.(options as never);
  return [...(definition?.needs ?? []), ...(continues ? (["continuation"] as const) : [])];
}

/** The tokens that each sample may think for, where the strategy caps them. */
export function budgetOf(strategy: ChosenStrategy): number | undefined {
  const [{ definition, options }] = partsOf(strategy);
  return (definition?.family === "budget" ? options.n : options.budget) as number | undefined;
}

/** Of this part alone. A user's own function is given the verifier if there is one. */
export function verifierWish({ definition, options }: ChosenStrategy): "always" | "if-given" | "never" {
  if (!definition) return "if-given";
  return definition.verified ? "always" : (definition.wantsVerifier?.(options as never) ?? "never");
}

export function usesVerifier(strategy: ChosenStrategy): boolean {
  return partsOf(strategy).some((part) => verifierWish(part) !== "never");
}

/** The name of a part that cannot run without a verifier. */
export function verifierNeeder(strategy: ChosenStrategy): string | undefined {
  return partsOf(strategy).find((part) => verifierWish(part) === "always")?.definition?.name;
}
