import { setMaxListeners } from "node:events";
import type { AnswerOf, Schema } from "../answers/schema/types.js";
import { checkAbilities } from "../runtime/extend-options.js";
import { performRun, type RunSettings } from "../runtime/live/run.js";
import type { Message } from "../runtime/prompt.js";
import type { Result } from "../runtime/result.js";
import { verifierWeightOf } from "../strategies/search/verifier-weight.js";
import { abilitiesFor, partsOf, usesVerifier } from "../strategies/spec.js";
import { pick } from "../support/pick.js";
import { fitsAsText } from "../task/typed.js";
import { aidWarnings, criticFor, toolsFor } from "./correction-tools.js";
import { modelFor } from "./models.js";
import { bareNames, modelSource } from "./named-model.js";
import type { AnyOptions, SchemaOptions, SolveOptions } from "./options.js";
import { type Plan, plan, settingsFor } from "./plan.js";
import { type Fitting, fitOf, taskNameOf } from "./policy-fit.js";
import { sampleWarnings } from "./sample-warnings.js";
import { verifierFor } from "./verifiers.js";
import { samplesAlike, warningsOf } from "./warnings.js";

/**
 * Runs a plan. With a schema, the answer is still JSON text. `adjust` is for settings that are not options of `solve()`.
 * A caller that counts the cut-off and blank samples of many questions turns `warnsOfSamples` off.
 */
export async function execute(
  planned: Plan,
  adjust?: (settings: RunSettings) => RunSettings,
  { warnsOfSamples = true } = {},
): Promise<Result> {
  const { strategy, options } = planned;
  const { signal, onEvent } = options;
  signal?.throwIfAborted();
  // One signal may serve many calls at once, which Node would report as a leak.
  if (signal) setMaxListeners(0, signal);
  const chosen = usesVerifier(strategy) ? options.verifier : undefined;
  const verifier =
    chosen === undefined ? undefined : await verifierFor(chosen, modelSource(bareNames(options)), { signal, onEvent });
  const tools = await toolsFor(planned);
  const connection = await (await modelFor(options.model, options)).connect({ signal, onEvent });
  const critic = await criticFor(planned, { signal, onEvent }).catch((error: unknown) => {
    connection.close();
    throw error;
  });
  const started = performance.now();
  const { traits } = connection;
  const usual = { ...settingsFor(planned, traits), verifier, tools, critic };
  const settings = adjust?.(usual) ?? usual;
  const names = [traits.name, ...(typeof options.model === "object" ? [options.model.name] : [])];
  let fitting: Fitting | undefined;

  const finished = await performRun(connection, settings, (run) => {
    checkAbilities(abilitiesFor(strategy), traits);
    fitting = fitOf(partsOf(strategy)[0].policy, names, taskNameOf(planned.format, settings.task.prompt));
    onEvent?.({ type: "start", strategy: strategy.spec, seed: settings.seed });
    return strategy.run(run, undefined, { isRemote: traits.billsEachRequest === true, fit: fitting.fit });
  });

  const { outcome, usage, limited, costLimited, timedOut } = finished;
  const { text, thinking, toolCalls, fields, trace, tally = [], candidates = [] } = outcome;
  // A chance of being right takes the samples to be drawn apart.
  const isVoid = (outcome.confidenceKind ?? "share") !== "share" && samplesAlike(strategy, settings);
  const confidence = isVoid ? null : (outcome.confidence ?? null);
  const { schema, rules } = planned;
  const answer = schema && !fitsAsText(schema, outcome.answer) ? null : outcome.answer;
  // Agreement among the few samples that a cap let through is not the rule's confidence.
  const claimed = (limited || isVoid) && outcome.stopReason === "confident" ? undefined : outcome.stopReason;
  const reason = timedOut ? "time-limit" : (claimed ?? (limited ? "token-limit" : "done"));
  // To a strategy the two caps look alike.
  const byCost = costLimited || (settings.maxCost !== undefined && settings.maxTotalTokens === undefined);
  const stopReason = reason === "token-limit" && byCost ? "cost-limit" : reason;
  const warnings = [...finished.warnings, ...(outcome.warnings ?? [])];
  if (options.verifier !== undefined && !verifier) warnings.push(`${strategy.spec} uses no verifier. Try weighted.`);
  if (!planned.isOneOfMany) warnings.push(...aidWarnings([strategy], options, options.prices !== undefined));
  if (options.policy !== undefined && !partsOf(strategy)[0].policy) {
    warnings.push(`${strategy.spec} follows no policy. Try auto.`);
  }
  if (fitting?.warning && confidence !== null) warnings.push(fitting.warning);
  if (answer !== outcome.answer) warnings.push(`The answer of ${strategy.spec} does not fit the schema.`);
  // A run that goes on from a stored draft has what is left of the caps, but the caller knows them whole.
  const caps = { ...settings, ...pick(usual, ["maxTotalTokens", "maxSeconds", "maxCost"]) };
  if (warnsOfSamples) warnings.push(...sampleWarnings({ ...outcome, stopReason }, caps, strategy));
  const verifierWeight = verifierWeightOf(candidates);
  return {
    answer,
    text: (schema || rules?.json) && answer !== null && !toolCalls ? answer : text,
    ...(thinking ? { thinking } : {}),
    ...(toolCalls ? { toolCalls } : {}),
    confidence,
    confidenceKind: (confidence !== null && outcome.confidenceKind) || "share",
    ...(verifierWeight < 1 ? { verifierWeight } : {}),
    tally,
    ...(fields ? { fields } : {}),
    candidates,
    ...(trace ? { trace } : {}),
    usage,
    stopReason,
    warnings: warningsOf({ ...outcome, stopReason, warnings }, caps, strategy, traits),
    strategy: strategy.spec,
    seed: settings.seed,
    seconds: (performance.now() - started) / 1000,
  };
}

/** Turns the answer's JSON text into the schema's value. */
export function withValue(result: Result, { schema }: Pick<Plan, "schema">): Result<unknown> {
  return schema && result.answer !== null ? { ...result, answer: schema.output(JSON.parse(result.answer)) } : result;
}

type Question = string | readonly Message[];

/** No object has this key, so only `any` is taken to. */
declare const UNTYPED: unique symbol;

/** Options of the type `any` are not taken to hold a schema, so the answer is a string. */
export function solve(question: Question, options: SolveOptions & { [UNTYPED]: never }): Promise<Result>;
/** Answers with a value that fits the schema, voted on field by field. */
export function solve<const S extends Schema>(
  question: Question,
  options: SchemaOptions<S>,
): Promise<Result<AnswerOf<S>>>;
/** Answers with one of the choices. */
export function solve<const Choice extends string>(
  question: Question,
  options: Omit<SolveOptions, "choices"> & {
    choices: readonly Choice[];
    extract?: undefined;
    strategy?: string | undefined;
  },
): Promise<Result<Choice>>;
/** Answers a question, or the last message of a conversation. Calls that overlap share the model's batches. */
export function solve(question: Question, options?: SolveOptions): Promise<Result>;
export async function solve(question: Question, options: AnyOptions = {}): Promise<Result<unknown>> {
  const planned = plan(question, options);
  return withValue(await execute(planned), planned);
}
