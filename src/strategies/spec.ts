/** Reads `name[@n][:key=value,...]`, in any letter case. */
import type { Run } from "../core/branch.js";
import { InputError } from "../core/errors.js";
import type { Ability } from "../core/model.js";
import type { Outcome } from "../core/result.js";
import { quote, suggestion } from "../core/suggest.js";
import type { NumberOption, OptionValues, StrategyDefinition } from "./definition.js";
import { STRATEGIES } from "./registry.js";

export interface ChosenStrategy {
  /** Absent for a user's own function. */
  definition?: StrategyDefinition<never>;
  /** As typed, in lower case. */
  spec: string;
  options: OptionValues;
  run(run: Run): Promise<Outcome>;
}

const LONGEST_SPEC = 500;

const badOption = (message: string): InputError => new InputError("bad-option", message);

/** The size and the options are each in range, but do not go together. */
export class Conflict extends InputError {}

export function describeRange({ min, max, whole, aboveMin, belowMax }: NumberOption): string {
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

export function parseStrategy(typed: string): ChosenStrategy {
  if (typed.length > LONGEST_SPEC) throw badOption(`A strategy may have at most ${LONGEST_SPEC} characters.`);
  const spec = typed.trim().toLowerCase();
  if (spec.includes("+")) {
    throw badOption(`${quote(spec)} hands a draft from one strategy to the next, and none takes a draft. Name one.`);
  }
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
  const run = (on: Run): Promise<Outcome> => definition.run(on, options as never);
  return { definition, spec, options, run };
}

/** What a model must offer, or be refused before a token is spent. */
export function abilitiesFor(strategy: ChosenStrategy): Ability[] {
  const { definition, options } = strategy;
  const continues = budgetOf(strategy) !== undefined || definition?.continues?.(options as never);
  return [...(definition?.needs ?? []), ...(continues ? (["continuation"] as const) : [])];
}

/** The tokens that each sample may think for, where the strategy caps them. */
export function budgetOf({ definition, options }: ChosenStrategy): number | undefined {
  return (definition?.family === "budget" ? options.n : options.budget) as number | undefined;
}
