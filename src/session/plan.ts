/** From a question and options to what a run needs. */
import { randomInt } from "node:crypto";
import type { AnswerFormat } from "../answers/answer-type.js";
import { guessAnswerFormat } from "../answers/guess.js";
import { checkFieldRules } from "../answers/schema/check-rules.js";
import { type AnswerSchema, readSchema } from "../answers/schema/read.js";
import type { Strategy } from "../runtime/branch.js";
import type { RunSettings } from "../runtime/live/run.js";
import { noVerifier } from "../runtime/live/scoring.js";
import { type ModelTraits, type SamplingOptions, willThink, withOverrides } from "../runtime/model.js";
import type { Message, ReplySettings, Task } from "../runtime/prompt.js";
import type { Policy } from "../strategies/auto/policy.js";
import { budgetOf, type ChosenStrategy, parseStrategy, verifierNeeder } from "../strategies/spec.js";
import { InputError } from "../support/errors.js";
import { chatTask, lastQuestion, type ReplyRules } from "../task/chat.js";
import { kindOfTask } from "../task/kind.js";
import { buildTask, hasShortAnswer } from "../task/task.js";
import { typedTask } from "../task/typed.js";
import type { CodeTask } from "../tools/code/task.js";
import { checkOutcome, checkQuestion, checkSolveOptions } from "./check.js";
import {
  DEFAULT_LONG_REPLY_STRATEGY,
  DEFAULT_SAMPLING,
  DEFAULT_STRATEGY,
  defaultMaxTokens,
  wantsExamples,
} from "./defaults.js";
import type { AnyOptions, SolveOptions } from "./options.js";
import { policyOf } from "./policy-file.js";

export interface Plan {
  messages: Message[];
  format: AnswerFormat;
  strategy: ChosenStrategy;
  options: SolveOptions;
  /** Tools, a response format and the like, for every reply to the question. */
  reply?: ReplySettings | undefined;
  /** Present where the conversation is sent as it is, with no instruction or length limit of ours. */
  rules?: ReplyRules | undefined;
  /** The winning reply goes back to a client as it was written. */
  verbatim?: boolean | undefined;
  /** Its lone sample reaches the client as it is written, so no repair could take its place. */
  isRelayed?: boolean | undefined;
  schema?: AnswerSchema | undefined;
  /** The function to complete, where a dataset says which. */
  code?: CodeTask | undefined;
  /** The caller's own sampling, where `options` also hold that of a named model, which is not for a critic. */
  asked?: SamplingOptions | undefined;
  /** Other strategies share its aids, so one that it leaves unused is no slip. */
  isOneOfMany?: boolean | undefined;
}

/** `system` is what the conversation's own system messages say, which may make a guess unsafe. */
export function formatOf(question: string, options: SolveOptions, system?: string): AnswerFormat {
  const { answerType, choices, extract } = options;
  const type = answerType ?? (choices ? "choice" : extract ? "free" : undefined);
  if (type === undefined) return { ...guessAnswerFormat(question, system), guessed: true };
  // The question's own list of options serves a named choice too.
  const listed = type === "choice" ? guessAnswerFormat(question) : undefined;
  return { ...(listed?.type === type ? listed : { type }), ...(choices ? { choices } : {}) };
}

export function systemOf(messages: readonly Message[]): string | undefined {
  return messages.flatMap(({ role, content }) => (role === "system" ? content : [])).join("\n\n") || undefined;
}

export function chooseStrategy(strategy: string | Strategy, policy?: Policy): ChosenStrategy {
  if (typeof strategy !== "function") return parseStrategy(strategy, policy);
  // A function that is written in place takes the name of its property.
  const name = strategy.name === "" || strategy.name === "strategy" ? "custom" : strategy.name;
  return { spec: name, options: {}, run: async (run) => checkOutcome(await strategy(run, {})) };
}

function ownExtractor(extract: NonNullable<SolveOptions["extract"]>): Task["extract"] {
  return (reply) => {
    const answer: unknown = extract(reply) ?? null;
    if (answer === null || typeof answer === "string") return answer?.trim() || null;
    throw new InputError("bad-option", `extract must return a string or null, not a value of type ${typeof answer}.`);
  };
}

function taskOf({ messages, format, options, reply = {}, rules, schema }: Plan, examples: boolean): Task {
  if (schema) return typedTask(messages, schema, options.fields);
  const extract = options.extract && ownExtractor(options.extract);
  if (rules) return chatTask(messages, { format, reply, rules, extract, fields: options.fields });
  const { choices, fields } = options;
  return buildTask(messages, { format, examples, reply, extract, fields, holdsToChoices: choices && !extract });
}

export function settingsFor(planned: Plan, traits: ModelTraits): RunSettings {
  const { messages, format, strategy, options, rules, schema, verbatim } = planned;
  // Examples before an ongoing conversation would read as part of it.
  const isOneQuestion = messages.every(({ role }) => role !== "assistant");
  const isShort = !rules && !schema && hasShortAnswer(format);
  const examples = isShort && (options.examples ?? (isOneQuestion && wantsExamples(traits)));
  const thinks = willThink(traits, options);
  const usualLength = defaultMaxTokens(thinks, examples && format.type !== "math", budgetOf(strategy));
  const task = { ...taskOf(planned, examples), ...(planned.isRelayed && { faultOf: undefined }) };
  const earlier = messages.slice(
    0,
    Math.max(
      0,
      messages.findLastIndex(({ role }) => role === "user"),
    ),
  );
  return {
    ...options,
    verifier: undefined,
    critic: undefined,
    task: { ...task, ...kindOfTask(format), earlier, verbatim, prompts: options.prompts },
    sampling: withOverrides(withOverrides(DEFAULT_SAMPLING, traits.sampling), options),
    seed: options.seed ?? randomInt(2 ** 31),
    maxTokens: options.maxTokens ?? (rules ? Number.POSITIVE_INFINITY : usualLength),
  };
}

export function strategyOf(format: AnswerFormat, options: SolveOptions): ChosenStrategy {
  // A question that only looks open may still get a short answer, and `auto` stops at one sample of prose.
  const longReplies = !options.extract && (format.type === "code" || (format.type === "free" && !format.guessed));
  const usual = longReplies && options.policy === undefined ? DEFAULT_LONG_REPLY_STRATEGY : DEFAULT_STRATEGY;
  const strategy = chooseStrategy(options.strategy ?? usual, policyOf(options.policy));
  if (strategy.definition?.mark) {
    throw new InputError("bad-option", `${strategy.definition.name} needs gold answers. Use it in eval, or use cons.`);
  }
  const needer = verifierNeeder(strategy);
  if (needer && options.verifier === undefined) throw noVerifier(needer);
  return strategy;
}

/** Everything that can be checked without a model, so that a wrong call never waits for a download. */
export function plan(question: string | readonly Message[], options: AnyOptions): Plan {
  checkSolveOptions(options);
  const messages = checkQuestion(question, options.system);
  const schema = options.schema && readSchema(options.schema);
  const format: AnswerFormat = schema
    ? { type: "json" }
    : formatOf(lastQuestion(messages), options, systemOf(messages));
  checkFieldRules(options.fields, { json: schema?.json ?? (format.type === "json" ? {} : undefined) });
  return { messages, format, strategy: strategyOf(format, options), options, schema };
}
