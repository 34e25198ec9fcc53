/** From a question and options to what a run needs. */

import type { AnswerFormat } from "../answers/answer-type.js";
import { guessAnswerFormat } from "../answers/guess.js";
import { checkFieldRules } from "../answers/schema/check-rules.js";
import type { AnswerSchema } from "../answers/schema/read.js";
import { noVerifier } from "../runtime/live/scoring.js";
import type { RunModel } from "../runtime/live/settings.js";
import { type ModelTraits, willThink, withOverrides } from "../runtime/model.js";
import type { Message, ReplySettings, Task } from "../runtime/prompt.js";
import type { QuestionMessage } from "../runtime/question.js";
import type { Outcome } from "../runtime/result.js";
import { budgetOf, type ChosenStrategy, parseStrategy, verifierNeeder } from "../strategies/spec.js";
import { badOption, checking, InputError } from "../support/errors.js";
import { chatTask, isInstructed, lastQuestion, type ReplyRules } from "../task/chat.js";
import { kindOfTask } from "../task/kind.js";
import { buildTask, hasShortAnswer } from "../task/task.js";
import { typedTask } from "../task/typed.js";
import type { CodeTask } from "../tools/code/task.js";
import { underCascade } from "./cascade-settings.js";
import { checkQuestion, checkReadImages } from "./check.js";
import {
  DEFAULT_LONG_REPLY_STRATEGY,
  DEFAULT_SAMPLING,
  DEFAULT_STRATEGY,
  defaultMaxTokens,
  strategyUnder,
  wantsExamples,
} from "./defaults.js";
import type { NamedModel } from "./named-model.js";
import type { SolveOptions } from "./options/table.js";
import { rulesOf } from "./reply-rules.js";
import { otherModelsFor, type Session } from "./session.js";

/** A draft that was made earlier, and what it took of the question's limits. */
export interface StoredDraft {
  outcome: Outcome;
  tokens: number;
  seconds: number;
  cost: number;
}

/** One question, checked and ready to execute. */
export interface Plan {
  messages: Message[];
  format: AnswerFormat;
  strategy: ChosenStrategy;
  session: Session;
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
  /** Replaces parts of the task, such as how answers are compared. */
  keys?: Partial<Task> | undefined;
  /** The strategy's last part alone is run, on this. */
  draft?: StoredDraft | undefined;
}

/** `system` is what the conversation's own system messages say, which may make a guess unsafe. */
export function formatOf(
  question: string,
  options: Pick<Session, "answerType" | "choices" | "extract">,
  system?: string,
): AnswerFormat {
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

function ownExtractor(extract: NonNullable<SolveOptions["extract"]>): Task["extract"] {
  return (reply) => {
    const answer: unknown = extract(reply) ?? null;
    if (answer === null || typeof answer === "string") return answer?.trim() || null;
    throw new InputError("bad-option", `extract must return a string or null, not a value of type ${typeof answer}.`);
  };
}

export function taskOf(planned: Plan, examples: boolean): Task {
  const { messages, format, session, reply = {}, rules, schema, verbatim, isRelayed, keys } = planned;
  const { choices, fields, prompts } = session;
  const extract = session.extract && ownExtractor(session.extract);
  const build = (): Task => {
    if (schema) return typedTask(messages, schema, fields);
    if (rules) return chatTask(messages, { format, reply, rules, extract, fields });
    return buildTask(messages, { format, examples, reply, extract, fields, holdsToChoices: choices && !extract });
  };
  const asked = messages.findLastIndex(({ role }) => role === "user");
  return {
    ...build(),
    ...(isRelayed && { faultOf: undefined }),
    ...kindOfTask(format),
    earlier: messages.slice(0, Math.max(0, asked)),
    verbatim,
    prompts,
    ...keys,
  };
}

/** Each model gets the prompt, the sampling and the length that suit it. The caller's own settings come first. */
export function runModelFor(
  planned: Plan,
  model: Pick<NamedModel, "name" | "sampling" | "prices">,
  traits: ModelTraits,
): RunModel {
  const { messages, format, strategy, session, rules, schema } = planned;
  // Examples before an ongoing conversation would read as part of it.
  const isOneQuestion = messages.every(({ role }) => role !== "assistant");
  const isShort = !rules && !schema && hasShortAnswer(format);
  const examples = isShort && (session.examples ?? (isOneQuestion && wantsExamples(traits)));
  const lengthIf = (thinks: boolean): number =>
    session.maxTokens ??
    (rules
      ? Number.POSITIVE_INFINITY
      : defaultMaxTokens(thinks, examples && format.type !== "math", budgetOf(strategy)));
  return {
    name: model.name,
    task: taskOf(planned, examples),
    sampling: [traits.sampling, model.sampling, session].reduce(withOverrides, DEFAULT_SAMPLING),
    maxTokens: lengthIf(willThink(traits, session)),
    maxThinkingTokens: lengthIf(true),
    prices: model.prices,
  };
}

export function strategyOf(format: AnswerFormat, session: Session): ChosenStrategy {
  // A question that only looks open may still get a short answer, and `auto` stops at one sample of prose.
  const longReplies = !session.extract && (format.type === "code" || (format.type === "free" && !format.guessed));
  const untuned = longReplies ? DEFAULT_LONG_REPLY_STRATEGY : DEFAULT_STRATEGY;
  const usual = session.policy ? strategyUnder(session.policy) : untuned;
  const strategy = session.strategy ?? parseStrategy(usual, session.policy);
  if (strategy.definition?.mark) {
    throw badOption("strategy", `${strategy.definition.name} needs gold answers. Use it in eval, or use cons.`);
  }
  const needer = verifierNeeder(strategy);
  if (needer && session.verifier === undefined) throw noVerifier(needer);
  return strategy;
}

/** Everything that can be checked without a model. `known` is what a dataset says of the question. */
export function plan(
  question: string | readonly QuestionMessage[],
  given: Session,
  known: Partial<Pick<Plan, "format" | "code">> = {},
): Plan {
  const session = underCascade(given);
  const { schema, fields } = session;
  const messages = checkQuestion(question, session.system);
  const format =
    known.format ?? (schema ? { type: "json" } : formatOf(lastQuestion(messages), session, systemOf(messages)));
  const json = schema?.json ?? (format.type === "json" ? {} : undefined);
  checking("fields", () => checkFieldRules(fields, { json }));
  const strategy = strategyOf(format, session);
  if (messages.some(({ attachments }) => attachments)) {
    checkReadImages([session.generator, ...otherModelsFor(strategy, session).values()]);
  }
  const rules = session.asIs && !isInstructed(messages, {}, format) ? rulesOf({}) : undefined;
  return { messages, format, strategy, session, schema, rules, code: known.code };
}
