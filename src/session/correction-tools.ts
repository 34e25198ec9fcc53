/** What a correction may call on besides the generator: tools, a critic, and the user's own prompts. */

import type { EngineOptions } from "../models/embedded/launch.js";
import type { RunModel } from "../runtime/live/model-slot.js";
import { type ConnectOptions, willThink, withOverrides } from "../runtime/model.js";
import type { RunTool, ToolName } from "../runtime/tools.js";
import type { Situation } from "../strategies/definition.js";
import { type ChosenStrategy, partsOf } from "../strategies/spec.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { lastQuestion } from "../task/chat.js";
import { kindOfTask } from "../task/kind.js";
import { openTools, type ToolSubject, toolsOnOffer } from "../tools/toolbox.js";
import { DEFAULT_SAMPLING, defaultMaxTokens } from "./defaults.js";
import { handleFor, modelFor } from "./models.js";
import { bareNames, type ModelNames, type NamedModel } from "./named-model.js";
import type { CorrectionOptions } from "./options.js";
import type { Plan } from "./plan.js";

type Asking = Pick<Plan, "messages" | "format" | "strategy" | "code"> & {
  options: CorrectionOptions & { verifier?: unknown };
};

const FIXES: Partial<Record<ToolName, string>> = {
  search: "has nothing to search. Give --corpus or --search, or put context paragraphs before the question",
  tests: "finds no Python function with examples in the question. Add one, or use verdict=self",
};

function subjectOf({ messages, format, code }: Asking): ToolSubject {
  const { kind } = kindOfTask(format);
  const mayHoldContext = kind === "text" || kind === "choice";
  return { question: lastQuestion(messages), code, isCode: kind === "code", mayHoldContext };
}

/** For each part of the strategy that calls tools: those that it wants, and those of them that are not on offer. */
function demandsOf(asking: Asking): { name: string; wanted: ToolName[]; lacking: ToolName[] }[] {
  const users = partsOf(asking.strategy).filter(({ definition }) => definition?.tools);
  if (users.length === 0) return [];
  const offered = toolsOnOffer(subjectOf(asking), asking.options);
  const situation: Situation = {
    ...kindOfTask(asking.format),
    offers: (what) => (what === "verifier" ? asking.options.verifier !== undefined : offered.includes(what)),
  };
  return users.map(({ definition, options }) => {
    const wanted = definition?.tools?.(options as never, situation) ?? [];
    return { name: definition?.name ?? "", wanted, lacking: wanted.filter((tool) => !offered.includes(tool)) };
  });
}

export const toolsWanted = (asking: Asking): ToolName[] => [
  ...new Set(demandsOf(asking).flatMap(({ wanted }) => wanted)),
];

/** Why the strategy cannot run on this question, where it lacks a tool. */
export function lackOf(asking: Asking): string | undefined {
  const short = demandsOf(asking).find(({ lacking }) => lacking.length > 0);
  return short && `${short.name} ${FIXES[short.lacking[0] as ToolName]}.`;
}

/** A method's tools are opened now, so that a fault comes before a token is spent. A user's function opens its own. */
export async function toolsFor(asking: Asking): Promise<Partial<Record<ToolName, RunTool>>> {
  const { strategy, options } = asking;
  if (strategy.definition && !strategy.drafter) return {};
  const subject = subjectOf(asking);
  const lack = lackOf(asking);
  if (lack) throw new InputError("bad-question", `${lack} rci, self-refine and cove need no tool.`);
  if (strategy.definition) return openTools(toolsWanted(asking), subject, options);
  const lazily = (name: ToolName): RunTool => {
    let opening: Promise<RunTool> | undefined;
    return async (input, signal) => {
      opening ??= openTools([name], subject, options).then((tools) => tools[name] as RunTool);
      return (await opening)(input, signal);
    };
  };
  return Object.fromEntries(toolsOnOffer(subject, options).map((name) => [name, lazily(name)]));
}

export function usesCritic({ definition, drafter }: ChosenStrategy): boolean {
  return definition === undefined || drafter !== undefined;
}

/** Names the aids that none of these strategies would touch, and a critic whose tokens are priced by a guess. */
export function aidWarnings(
  strategies: readonly ChosenStrategy[],
  options: CorrectionOptions,
  isPriced: boolean,
): string[] {
  const { critic, prompts, corpus, search } = options;
  const corrects = strategies.some(usesCritic);
  const searching: Situation = { kind: "text", calculable: false, offers: () => true };
  const searches = strategies
    .flatMap(partsOf)
    .some(
      ({ definition, options }) => !definition || definition.tools?.(options as never, searching).includes("search"),
    );
  const subject = strategies.length === 1 ? `${strategies[0]?.spec} uses no` : "No strategy uses the";
  const isUnpriced = critic !== undefined && !(typeof critic === "object" && "prices" in critic && critic.prices);
  return [
    critic !== undefined && !corrects && `${subject} critic. Try rci.`,
    prompts !== undefined && !corrects && `${subject} correction prompts. Try rci.`,
    (search ?? corpus) !== undefined && !searches && `${subject} ${search ? "search" : "corpus"}. Try rarr.`,
    search !== undefined && corpus !== undefined && searches && "The search replaces the corpus, which is not read.",
    corrects && isPriced && isUnpriced && "The critic has no prices of its own, so it is billed at the model's.",
  ].filter((warning) => warning !== false);
}

export function namedModel(choice: NonNullable<CorrectionOptions["critic"]>, names: ModelNames): NamedModel {
  if (typeof choice === "string") return names(choice);
  return "model" in choice ? choice : { name: choice.name, model: choice };
}

/** The critic on an engine with these settings. An embedded one loads when it is first asked. */
export async function onEngine(critic: NamedModel, engine: EngineOptions): Promise<NamedModel> {
  const { name, sampling, prices } = critic;
  return { name, sampling, prices, model: handleFor(await modelFor(critic.model, critic, engine), { name }) };
}

export async function criticFor(planned: Plan, watch: ConnectOptions): Promise<RunModel | undefined> {
  const { strategy, options } = planned;
  if (options.critic === undefined || !usesCritic(strategy)) return undefined;
  const named = namedModel(options.critic, bareNames(options));
  const connection = await (await modelFor(named.model, named)).connect(watch);
  const { traits } = connection;
  const asked = pick(planned.asked ?? options, ["temperature", "topP", "topK", "minP"]);
  return {
    connection,
    sampling: [traits.sampling, named.sampling, asked].reduce(withOverrides, DEFAULT_SAMPLING),
    maxTokens: options.maxTokens ?? defaultMaxTokens(willThink(traits, options), false),
    prices: named.prices,
  };
}
