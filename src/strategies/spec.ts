/** Reads `name[@n][:key=value,...]`, in any letter case, and mixtures `a+b` of those. */

import { CRITIC, type Run } from "../runtime/branch.js";
import type { Ability } from "../runtime/model.js";
import type { Outcome } from "../runtime/result.js";
import { badOption, InputError } from "../support/errors.js";
import { quote, suggestion } from "../support/suggest.js";
import { DEFAULT_POLICY, DEFAULT_REMOTE_SAMPLES, forAuto, type Policy, type PolicyFit } from "./auto/policy.js";
import type { ReadyStage } from "./cascade/cascade.js";
import type { NumberOption, OptionValues, StrategyDefinition } from "./definition.js";
import type { Needs } from "./needs.js";
import { STRATEGIES } from "./registry.js";

/** What a tunable method must know of the model, which a spec does not say. */
export interface ModelContext {
  /** Each sample is billed its prompt again. */
  isRemote: boolean;
  fit: PolicyFit;
}

export interface ChosenStrategy {
  /** Absent for a user's own function. */
  definition?: StrategyDefinition<never>;
  /** As typed, in lower case. */
  spec: string;
  options: OptionValues;
  /** Of this part alone. */
  needs: Needs;
  /** What a tunable method follows. */
  policy?: Policy;
  /** A cascade's. */
  stages?: readonly ReadyStage[];
  /** A tunable method that was given no `@n`. */
  elastic?: boolean;
  /** For a correction: what writes its draft. `definition` and `options` are those of a mixture's last part. */
  drafter?: ChosenStrategy;
  /** With `draft`, a correction goes on from there and does not run its drafter. */
  run(run: Run, draft?: Outcome, context?: ModelContext): Promise<Outcome>;
}

const MAX_SPEC_LENGTH = 500;
const MAX_PARTS = 8;
/** What writes the draft where a spec names nothing before its first correction. */
export const DEFAULT_DRAFTER = "single";

const badSpec = (message: string): InputError => badOption("strategy", message);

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
  throw badSpec(`${label} must be ${describeRange(option)}, not ${quote(text)}.`);
}

function readOptions(text: string | undefined, { name, options }: StrategyDefinition<never>): OptionValues {
  const known = Object.keys(options);
  const given: OptionValues = {};
  for (const pair of text?.split(",") ?? []) {
    const [key = "", value, ...extra] = pair.split("=").map((part) => part.trim());
    const option = known.includes(key) ? options[key] : undefined;
    if (!option) {
      const fix = known.length === 0 ? "It takes none." : suggestion(key, known);
      throw badSpec(`${name} has no option ${quote(key)}. ${fix}`);
    }
    if (value === undefined || extra.length > 0) throw badSpec(`Write ${name}'s option as ${key}=VALUE.`);
    if (key in given) throw badSpec(`${name}'s option ${key} is given twice. Keep one.`);
    if ("words" in option && !option.words.includes(value)) {
      throw badSpec(`${name}'s option ${key} cannot be ${quote(value)}. ${suggestion(value, option.words)}`);
    }
    given[key] = "words" in option ? value : readNumber(value, option, `${name}'s option ${key}`);
  }
  return given;
}

function readSize(text: string | undefined, { name, size }: StrategyDefinition<never>): OptionValues {
  if (text === undefined) return size ? { n: size.default } : {};
  if (size) return { n: readNumber(text.trim(), size, `The number of ${size.summary} in ${name}@n`) };
  if (text.trim() === "1") return {};
  throw badSpec(`${name} makes one sample and takes no @n. Use cons@n to vote over several.`);
}

type Part = Required<Pick<ChosenStrategy, "definition" | "options">> & Pick<ChosenStrategy, "policy" | "elastic">;

function parsePart(spec: string, file: Policy): Part {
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
  if (definition.staged || (definition.correctsLabels && file.labels)) return { definition, options, policy: file };
  if (!definition.tunable) return { definition, options };
  const policy = forAuto(file);
  const elastic = size === undefined;
  const preset = { ...(elastic && { n: policy.samples }), effort: given.effort ?? policy.effort };
  return { definition, options: { ...options, ...preset }, policy, elastic };
}

function mostSamplesOf({ options, policy, elastic }: Omit<Part, "definition">, isRemote: boolean): number {
  return isRemote && elastic && policy === DEFAULT_POLICY ? DEFAULT_REMOTE_SAMPLES : ((options.n ?? 1) as number);
}

function stagesOf({ cascade }: Policy): ReadyStage[] {
  if (!cascade)
    throw badSpec("cascade takes its stages from a policy. Give one that has stages, as tune --match writes.");
  return cascade.stages.map((stage) => {
    const { needs, run } = parseStrategy(stage.strategy);
    return { ...stage, needs, run: (on, isRemote) => run(on, undefined, { isRemote, fit: "untuned" }) };
  });
}

function joined(before: ChosenStrategy | undefined, part: string, policy: Policy): ChosenStrategy {
  const parsed = parsePart(part, policy);
  const { definition, options } = parsed;
  const staged = definition.staged ? { stages: stagesOf(policy) } : {};
  const needs = definition.needs({ ...options, ...staged, policy: parsed.policy } as never);
  const spec = before ? `${before.spec}+${part}` : part;
  if (definition.family !== "correction") {
    const tuned = ({ isRemote, fit }: ModelContext = { isRemote: false, fit: "untuned" }): object => ({
      ...options,
      ...staged,
      policy: parsed.policy,
      fit,
      isRemote,
      n: mostSamplesOf(parsed, isRemote),
    });
    const run: ChosenStrategy["run"] = (on, _, context) =>
      definition.run(on, (parsed.policy ? tuned(context) : options) as never);
    if (!before) return { ...parsed, ...staged, needs, spec, run };
    const names = STRATEGIES.filter(({ family }) => family === "correction").map(({ name }) => name);
    throw badSpec(`${definition.name} takes no draft, so it cannot follow "+". These can: ${names.join(", ")}.`);
  }
  if (before?.definition?.mark) throw badSpec(`${before.definition.name} gives no reply to correct. Use cons.`);
  if (before?.stages) throw badSpec("A correction cannot follow cascade, whose answers are certified as they are.");
  const drafter = before ?? joined(undefined, DEFAULT_DRAFTER, policy);
  const run: ChosenStrategy["run"] = async (on, draft, context) =>
    definition.run(on, options as never, draft ?? (await drafter.run(on, undefined, context)));
  return { definition, spec, options, needs, drafter, run };
}

export function parseStrategy(typed: string, policy: Policy = DEFAULT_POLICY): ChosenStrategy {
  if (typed.length > MAX_SPEC_LENGTH) throw badSpec(`A strategy may have at most ${MAX_SPEC_LENGTH} characters.`);
  const parts = typed.split("+").map((part) => part.trim().toLowerCase());
  if (parts.length > MAX_PARTS) throw badSpec(`A mixture may have at most ${MAX_PARTS} parts.`);
  if (parts.length > 1 && parts.includes("")) throw badSpec('Name a strategy on each side of "+", as in cove+rci.');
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

/** The needs of each part on such a model: a bare `auto` takes fewer samples on a remote one. */
export function needsOn(strategy: ChosenStrategy, isRemote: boolean): Needs[] {
  return partsOf(strategy).map((part) => {
    const { definition, options, policy, elastic, needs } = part;
    return elastic && definition
      ? definition.needs({ ...options, policy, n: mostSamplesOf(part, isRemote) } as never)
      : needs;
  });
}

/** What the generator must offer, or be refused before a token is spent. */
export function abilitiesFor(strategy: ChosenStrategy): Ability[] {
  const [{ needs }] = partsOf(strategy);
  const signals = needs.signal && !needs.signal.isOptional ? [needs.signal.name] : [];
  return needs.continues ? [...signals, "continuation"] : signals;
}

/** The tokens that each sample may think for, where the strategy caps them. */
export function budgetOf(strategy: ChosenStrategy): number | undefined {
  return partsOf(strategy)[0].needs.budget;
}

/** The names of the models that it calls besides the generator. */
export function modelsCalledBy(strategy: ChosenStrategy): string[] {
  return [...new Set(partsOf(strategy).flatMap(({ needs }) => Object.keys(needs.models ?? {})))];
}

/** A user's own function may use anything. */
export function usesCritic(strategy: ChosenStrategy): boolean {
  return !strategy.definition || modelsCalledBy(strategy).includes(CRITIC);
}

export function usesVerifier(strategy: ChosenStrategy): boolean {
  return partsOf(strategy).some(({ needs }) => needs.verifier);
}

/** The name of a part that cannot run without a verifier. */
export function verifierNeeder(strategy: ChosenStrategy): string | undefined {
  return partsOf(strategy).find(({ needs }) => needs.verifier && !needs.verifier.isOptional)?.definition?.name;
}
