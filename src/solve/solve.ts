import { randomInt } from "node:crypto";
import type { AnswerFormat } from "../answers/answer-type.js";
import { guessAnswerFormat } from "../answers/guess.js";
import { InputError } from "../core/errors.js";
import { type ModelTraits, withOverrides } from "../core/model.js";
import type { Message, Task } from "../core/prompt.js";
import type { Result } from "../core/result.js";
import { performRun, type RunSettings } from "../core/run.js";
import { type ChosenStrategy, parseStrategy } from "../strategies/spec.js";
import { buildTask, hasShortAnswer } from "../task/task.js";
import { checkOutcome, checkQuestion, checkSolveOptions } from "./check.js";
import {
  DEFAULT_LONG_REPLY_STRATEGY,
  DEFAULT_SAMPLING,
  DEFAULT_STRATEGY,
  defaultMaxTokens,
  wantsExamples,
} from "./defaults.js";
import { modelFor } from "./models.js";
import type { SolveOptions } from "./options.js";
import { sampleWarnings } from "./warnings.js";

function formatOf(question: string, { answerType, choices, extract }: SolveOptions): AnswerFormat {
  const guessed = guessAnswerFormat(question);
  const type = answerType ?? (choices ? "choice" : extract ? "free" : guessed.type);
  return { ...(guessed.type === type ? guessed : { type }), ...(choices ? { choices } : {}) };
}

function chooseStrategy({ strategy }: SolveOptions, longReplies: boolean): ChosenStrategy {
  if (typeof strategy !== "function") {
    return parseStrategy(strategy ?? (longReplies ? DEFAULT_LONG_REPLY_STRATEGY : DEFAULT_STRATEGY));
  }
  // A function that is written in place takes the name of its property.
  const name = strategy.name === "" || strategy.name === "strategy" ? "custom" : strategy.name;
  return { name, spec: name, options: {}, needs: [], run: async (run) => checkOutcome(await strategy(run, {})) };
}

function ownExtractor(extract: NonNullable<SolveOptions["extract"]>): Task["extract"] {
  return (reply) => {
    const answer: unknown = extract(reply) ?? null;
    if (answer === null || typeof answer === "string") return answer?.trim() || null;
    throw new InputError("bad-option", `extract must return a string or null, not a value of type ${typeof answer}.`);
  };
}

function settingsFor(
  messages: Message[],
  format: AnswerFormat,
  traits: ModelTraits,
  options: SolveOptions,
): RunSettings {
  // Examples before an ongoing conversation would read as part of it.
  const isOneQuestion = messages.every(({ role }) => role !== "assistant");
  const examples = hasShortAnswer(format) && (options.examples ?? (isOneQuestion && wantsExamples(traits)));
  const thinks = traits.thinking !== undefined && options.thinking !== false;
  return {
    ...options,
    task: buildTask(messages, { format, examples, extract: options.extract && ownExtractor(options.extract) }),
    sampling: withOverrides(withOverrides(DEFAULT_SAMPLING, traits.sampling), options),
    seed: options.seed ?? randomInt(2 ** 31),
    maxTokens: options.maxTokens ?? defaultMaxTokens(thinks, examples && format.type !== "math"),
  };
}

/** Everything that can be checked without a model, so that a wrong call never waits for a download. */
export function plan(
  question: string | readonly Message[],
  options: SolveOptions,
): { messages: Message[]; format: AnswerFormat; strategy: ChosenStrategy } {
  checkSolveOptions(options);
  const messages = checkQuestion(question, options.system);
  const format = formatOf(messages.at(-1)?.content ?? "", options);
  const longReplies = !options.extract && (format.type === "free" || format.type === "code");
  return { messages, format, strategy: chooseStrategy(options, longReplies) };
}

/** Answers a question, or the last message of a conversation. Calls that overlap share the model's batches. */
export async function solve(question: string | readonly Message[], options: SolveOptions = {}): Promise<Result> {
  const { messages, format, strategy } = plan(question, options);
  const { signal, onEvent } = options;
  signal?.throwIfAborted();
  const connection = await (await modelFor(options.model)).connect({ signal, onEvent });
  const started = performance.now();
  const { traits } = connection;
  const settings = settingsFor(messages, format, traits, options);

  const { outcome, usage, limited } = await performRun(connection, settings, (run) => {
    onEvent?.({ type: "start", strategy: strategy.spec, seed: settings.seed });
    return strategy.run(run);
  });

  const { answer, text, thinking, confidence = null, tally = [], candidates = [] } = outcome;
  const warnings = [...traits.warnings, ...(outcome.warnings ?? []), ...sampleWarnings(candidates, settings.maxTokens)];
  if (options.thinking && !traits.thinking) warnings.push(`${traits.name} has no thinking mode, so it did not think.`);
  if (limited) warnings.push(`The cap of ${options.maxTotalTokens} tokens in all ended the run early.`);
  if (format.type === "free" && !options.extract && tally.length > 1 && tally.every(({ count }) => count === 1)) {
    warnings.push("No two free-form replies matched, so the vote chose nothing. Set an answer type.");
  }
  return {
    answer,
    text,
    ...(thinking ? { thinking } : {}),
    confidence,
    confidenceKind: "share",
    tally,
    candidates,
    usage,
    stopReason: outcome.stopReason ?? (limited ? "token-limit" : "done"),
    warnings,
    strategy: strategy.spec,
    seed: settings.seed,
    seconds: (performance.now() - started) / 1000,
  };
}
