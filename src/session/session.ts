/**
 * The one place where options are opened: the policy and the schema are read, the strategy is parsed, and names become
 * models and a verifier. Every door makes a session, and then plans and executes any number of questions with it.
 */

import { type AnswerSchema, readSchema } from "../answers/schema/read.js";
import type { Spell } from "../options/row.js";
import { CRITIC, GENERATOR, type Run, type Strategy } from "../runtime/branch.js";
import type { RunSettings } from "../runtime/live/settings.js";
import type { ConnectOptions } from "../runtime/model.js";
import type { Outcome } from "../runtime/result.js";
import type { Verifier } from "../runtime/verifier.js";
import type { Warning, WarningCode } from "../runtime/warnings.js";
import type { Policy } from "../strategies/auto/policy.js";
import { isStageModel, referenceModelOf } from "../strategies/cascade/stages.js";
import { checkPrompts, type Prompts } from "../strategies/correction/wording.js";
import { type ChosenStrategy, modelsCalledBy, parseStrategy } from "../strategies/spec.js";
import { badOption, checking } from "../support/errors.js";
import { defined } from "../support/pick.js";
import { quote } from "../support/suggest.js";
import { checkOutcome } from "./check.js";
import { verifierFor } from "./handles.js";
import { modelSource, type OpenModel, openModel } from "./models.js";
import { bareNames, libraryModel, type ModelChoice, type ModelNames, namedModel } from "./named-model.js";
import { checkAnswerOptions, checkHasPrices, checkHasServer } from "./options/conflicts.js";
import type { AnyOptions } from "./options/table.js";
import { policyOf } from "./policy-file.js";

type Opened = "model" | "models" | "critic" | "verifier" | "policy" | "schema" | "strategy";

/** Plain options pass through as they are. To change a setting for one question, spread the session. */
export interface Session
  extends Omit<AnyOptions, Opened>,
    Pick<RunSettings, "sharedBudget" | "date" | "trace" | "onSpent" | "measures" | "upstreamHeaders"> {
  generator: OpenModel;
  /** The critic and any other models, by the names that `run.on` takes. */
  others: ReadonlyMap<string, OpenModel>;
  /** For a name that a strategy calls and `others` lacks. */
  names?: ModelNames | undefined;
  /** Opens it on first use, and only once. */
  verifier?: ((watch: ConnectOptions) => Promise<Verifier>) | undefined;
  policy?: Policy | undefined;
  schema?: AnswerSchema | undefined;
  /** Default: the one that suits each question. */
  strategy?: ChosenStrategy | undefined;
  /** A question whose answer type nobody named gets no instruction or examples of ours, as in `serve`. */
  asIs?: boolean | undefined;
  /** Warnings that this door has no use for. */
  muted?: readonly WarningCode[] | undefined;
  /** Words each warning for a service's client, who is given no advice on flags. */
  forClient?: ((warning: Warning) => string) | undefined;
}

export type SessionOptions = Omit<AnyOptions, "model"> & { model?: ModelChoice | undefined };

export function chooseStrategy(strategy: string | Strategy, policy?: Policy): ChosenStrategy {
  if (typeof strategy !== "function") return checking("strategy", () => parseStrategy(strategy, policy));
  // A function that is written in place takes the name of its property.
  const name = strategy.name === "" || strategy.name === "strategy" ? "custom" : strategy.name;
  return undeclared(name, async (run) => checkOutcome(await strategy(run, {})));
}

/** A function declares nothing, so it runs live and gets whatever verifier, models and tools there are. */
export function undeclared(spec: string, run: (run: Run) => Promise<Outcome>): ChosenStrategy {
  const verifier = { isOptional: true, scorings: 0 };
  return { spec, options: {}, needs: { samples: 1, isLive: true, verifier, worstCase: [] }, run };
}

/** Only a success is shared: an opening that is under way ends with its own caller's signal. */
function once<Value>(open: (watch: ConnectOptions) => Promise<Value>): typeof open {
  let opened: Value | undefined;
  return async ({ signal, onEvent }) => (opened ??= await open({ signal, onEvent }));
}

/** The session with some plain options, or its strategy, changed. Those that are undefined change nothing. */
export function withOptions(
  session: Session,
  { strategy, ...options }: Omit<AnyOptions, Exclude<Opened, "strategy">>,
  spell: Spell = String,
): Session {
  const changed: Session = { ...session, ...defined(options) };
  if (strategy !== undefined) changed.strategy = chooseStrategy(strategy, session.policy);
  checkAnswerOptions(changed, spell);
  checkHasPrices({ maxCost: changed.maxCost, prices: changed.generator.prices ?? changed.prices }, spell);
  return changed;
}

/** Under a cascade a name may be one of `models`, and the default is the model whose answers it keeps. */
function askedModel(
  { model: given, models = [] }: SessionOptions,
  policy: Policy | undefined,
): ModelChoice | undefined {
  if (!policy?.cascade) return given;
  const name = given ?? referenceModelOf(policy.cascade);
  return models.find((model) => typeof model === "object" && model.name === name) ?? name;
}

/**
 * For options that their door has held to its rows. It loads no model, so a wrong call never waits for a download.
 * `names` are those of `thinkfold.json`.
 */
export function openSession(options: SessionOptions, spell: Spell = String, names?: ModelNames): Session {
  const { model: given, models = [], critic, verifier, policy: policyFile, schema, ...plain } = options;
  const policy = checking("policy", () => policyOf(policyFile));
  const model = askedModel(options, policy);
  checkHasServer(options, spell);
  if (options.baseUrl !== undefined && typeof given === "object") {
    throw badOption("baseUrl", "A loaded model takes no baseUrl. Give that to loadModel().");
  }
  if (options.prompts) checking("prompts", () => checkPrompts(options.prompts as Prompts));
  const nameOf = names ?? bareNames(options);
  const open = (choice: ModelChoice): OpenModel => openModel(namedModel(choice, nameOf), options);
  const others = new Map(models.map(open).map((other) => [other.name, other]));
  if (others.has(GENERATOR)) throw badOption("models", `"${GENERATOR}" stands for the option model. Use another name.`);
  if (critic !== undefined) others.set(CRITIC, open(critic));
  const opened: Session = {
    generator: typeof model === "object" ? open(model) : openModel(libraryModel(model, options), options),
    others,
    // The models of a cascade need not be listed where their names are enough.
    names: policy?.cascade ? nameOf : names,
    verifier:
      verifier === undefined ? undefined : once((watch) => verifierFor(verifier, modelSource(nameOf, options), watch)),
    policy,
    schema: schema && checking("schema", () => readSchema(schema)),
  };
  return withOptions(opened, plain, spell);
}

/** The models that a strategy calls besides the generator. Without a critic, the generator is its own. */
export function otherModelsFor(strategy: ChosenStrategy, session: Session): ReadonlyMap<string, OpenModel> {
  const { others, names } = session;
  if (!strategy.definition) return others;
  const cascade = strategy.stages && strategy.policy?.cascade;
  const isOther = (model: string): boolean =>
    cascade ? !isStageModel(cascade, { model }, session.generator.name) : model !== CRITIC || others.has(model);
  const called = modelsCalledBy(strategy).filter(isOther);
  const find = (name: string): OpenModel => {
    const model = others.get(name) ?? (names && openModel(names(name), session));
    if (model) return model;
    throw badOption("strategy", `${strategy.spec} calls a model named ${quote(name)}. Add one to the models.`);
  };
  return new Map(called.map((name) => [name, find(name)]));
}
