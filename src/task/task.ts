/** Turns a conversation and an answer type into prompts, an extractor and an equivalence. */
import type { AnswerFormat, AnswerType } from "../answers/answer-type.js";
import { answerKey } from "../answers/equivalence.js";
import { extractAnswer, statedAnswer } from "../answers/extract.js";
import type { FieldRules } from "../answers/schema/field-rules.js";
import { recordVote } from "../answers/schema/record-vote.js";
import { builtIn } from "../runtime/built-in.js";
import { ANSWER_CUE, type Message, type Prompt, type ReplySettings, type Task } from "../runtime/prompt.js";
import { EXAMPLES, type ExampleKind } from "./examples.js";

/** In a box, a model writes a result and not the way to it. */
const RESULT_CUE = { text: `${ANSWER_CUE} \\boxed{`, tokens: 6 };

/** What follows the cue, and the most tokens that takes. Some tokenisers spend one on every digit. */
const SHORT_ANSWERS: Record<ExampleKind, { wanted: string; tokens: number }> = {
  number: { wanted: "the number", tokens: 16 },
  math: { wanted: "the result", tokens: 48 },
  letter: { wanted: "the letter of the right option", tokens: 12 },
  label: { wanted: "your choice", tokens: 16 },
  text: { wanted: "the answer in a few words", tokens: 24 },
};

const LONG_ANSWERS: Partial<Record<AnswerType, string>> = {
  code: "Put the complete code in one fenced code block at the end of your reply.",
  json: "End your reply with the JSON value, in one fenced code block.",
};

export interface TaskSettings {
  format: AnswerFormat;
  /** Whether to show worked examples first. */
  examples: boolean;
  extract?: Task["extract"] | undefined;
  reply?: ReplySettings | undefined;
  fields?: FieldRules | undefined;
  /** Whether the answer must be one of the format's choices. */
  holdsToChoices?: boolean | undefined;
}

function kindOf({ type, choices }: AnswerFormat): ExampleKind | undefined {
  if (type === "choice") return choices?.some((choice) => !/^[A-Z]$/i.test(choice)) ? "label" : "letter";
  return type === "number" || type === "math" || type === "text" ? type : undefined;
}

export function hasShortAnswer(format: AnswerFormat): boolean {
  return kindOf(format) !== undefined;
}

function withLastLine(messages: readonly Message[], addition: string): Message[] {
  return messages.map((message, index) =>
    index === messages.length - 1 ? { ...message, content: message.content + addition } : message,
  );
}

/** The instruction and the examples come first, so that every question shares them in the cache. */
export function withExamples(messages: readonly Message[], instruction: string, turns: [string, string][]): Message[] {
  const system = messages.filter(({ role }) => role === "system").map(({ content }) => content);
  return [
    { role: "system", content: [...system, instruction].join("\n\n") },
    ...turns.flatMap(([question, reply]): Message[] => [
      { role: "user", content: question },
      { role: "assistant", content: reply },
    ]),
    ...messages.filter(({ role }) => role !== "system"),
  ];
}

function shortAnswerPrompt(
  conversation: readonly Message[],
  kind: ExampleKind,
  settings: TaskSettings,
  reasons: boolean,
): Prompt {
  const closing = `"${ANSWER_CUE}" and ${SHORT_ANSWERS[kind].wanted}`;
  const instruction = reasons
    ? `Work in short steps, one on each line. End with ${closing}.`
    : `Do not explain. Reply only with ${closing}.`;
  const choices = kind === "label" ? `\nChoose one of: ${settings.format.choices?.join(", ")}.` : "";
  const messages = withLastLine(conversation, choices);
  if (!settings.examples) return { messages: withLastLine(messages, `\n\n${instruction}`) };
  const turns = EXAMPLES[kind].map(({ question, reasoning, answer }): [string, string] => [
    builtIn(question),
    builtIn(`${reasons ? `${reasoning}\n` : ""}${ANSWER_CUE} ${answer}`),
  ]);
  return { messages: withExamples(messages, builtIn(instruction), turns) };
}

export function buildTask(messages: readonly Message[], settings: TaskSettings): Task {
  const question = messages.at(-1)?.content ?? "";
  const { format, extract = (reply) => extractAnswer(reply, format, question) } = settings;
  const kind = kindOf(format);
  const { choices, options } = format;
  const promptFor = (reasons: boolean): Prompt => {
    if (kind) return shortAnswerPrompt(messages, kind, settings, reasons);
    const instruction = LONG_ANSWERS[format.type];
    if (!instruction) return { messages };
    return { messages: withLastLine(messages, `\n\n${reasons ? "" : "Do not explain. "}${instruction}`) };
  };
  return {
    question,
    prompt: { ...promptFor(true), ...settings.reply },
    directPrompt: { ...promptFor(false), ...settings.reply, thinking: false },
    cue: kind && { text: ANSWER_CUE, tokens: SHORT_ANSWERS[kind].tokens },
    resultCue: kind === "number" && !settings.extract ? RESULT_CUE : undefined,
    ...(settings.holdsToChoices && choices && { choosing: { cue: ANSWER_CUE, choices, options } }),
    ...(format.type === "choice" && choices && !settings.extract && { labels: { choices, options } }),
    fence: format.type in LONG_ANSWERS ? "```" : undefined,
    stepEnd: kind && settings.examples ? "\n" : undefined,
    wholeReply: format.type === "free" && !settings.extract,
    isProse: format.type === "free" && !settings.extract ? (reply) => statedAnswer(reply, format) === null : undefined,
    extract,
    key: (answer) => answerKey(answer, format, question),
    ...(format.type === "json" && recordVote({ json: {}, rules: settings.fields })),
  };
}
