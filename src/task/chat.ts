/** A conversation that is sent as it is: its replies are tool calls, JSON in a response format, or plain text. */
import type { AnswerFormat } from "../answers/answer-type.js";
import { answerKey } from "../answers/equivalence.js";
import { statedAnswer } from "../answers/extract.js";
import { extractJson } from "../answers/extractors/json.js";
import { isRefusal } from "../answers/extractors/reply.js";
import { CallVote, callsSpelledIn, readCalls, spellCalls } from "../answers/schema/call-vote.js";
import type { FieldRules } from "../answers/schema/field-rules.js";
import { jsonReader } from "../answers/schema/json-reply.js";
import { recordVote } from "../answers/schema/record-vote.js";
import type { Check } from "../answers/schema/validator.js";
import type { JsonSchema, Message, Reply, ReplySettings, Task, ToolCall } from "../runtime/prompt.js";
import { parseJson } from "../support/json-value.js";
import { memoize } from "../support/memoize.js";
import { type CallRules, faultInCalls, prepareCalls } from "./calls.js";
import { type ChatVote, decideChat, type ReplyReading } from "./chat-vote.js";

/** What a reply must satisfy in order to vote. */
export interface ReplyRules extends CallRules {
  /** Of the JSON, where there is a response format. */
  json?: (Check & { schema: JsonSchema }) | undefined;
}

export interface ChatSettings {
  format: AnswerFormat;
  reply: ReplySettings;
  rules: ReplyRules;
  extract?: Task["extract"] | undefined;
  fields?: FieldRules | undefined;
}

const MAX_STATED_LENGTH = 500;

export const lastQuestion = (messages: readonly Message[]): string =>
  messages.findLast(({ role }) => role === "user")?.content ?? "";

/** An instruction is only for an answer type that somebody named, after a user's message, with no tool or format. */
export function isInstructed(messages: readonly Message[], reply: ReplySettings, format: AnswerFormat): boolean {
  const isNamed = !format.guessed && format.type !== "free";
  return isNamed && !reply.tools?.length && !reply.responseFormat && messages.at(-1)?.role === "user";
}

/** The object or array that is all of a reply, bare or in one fenced block. */
function wholeJson(text: string): string | null {
  const bare = text.startsWith("```") && text.endsWith("```") ? text.slice(3, -3).replace(/^json/i, "").trim() : text;
  return /^[[{]/.test(bare) && parseJson(bare) !== undefined ? bare : null;
}

/** Nothing asked the model to state its answer, so a reply that states none is its own answer. */
function readWords(reply: string, format: AnswerFormat, question: string): [answer: string, reading: ReplyReading] {
  const text = reply.trim();
  if (format.type === "free" && !format.guessed) return [text, "prose"];
  const json = format.type === "json" ? extractJson(text) : wholeJson(text);
  // Where JSON was only guessed to be wanted, an essay that shows a little is still an essay.
  if (json !== null && !(format.guessed && format.type === "json" && 3 * json.length < text.length))
    return [json, "json"];
  const stated = format.type === "json" ? null : statedAnswer(text, format, question);
  return stated === null ? [text, "prose"] : [stated, "stated"];
}

export function chatTask(messages: readonly Message[], settings: ChatSettings): Task {
  const { reply, rules, fields } = settings;
  const question = lastQuestion(messages);
  const json = rules.json && jsonReader(rules.json);
  const format: AnswerFormat = json ? { type: "json" } : settings.format;
  const mustCall = reply.toolChoice === "required" || typeof reply.toolChoice === "object";
  const readings = new Map<string, ReplyReading>();
  const noted = (answer: string, reading: ReplyReading): string => {
    readings.set(answer, reading);
    return answer;
  };
  const readingOfCalls = (toolCalls: readonly ToolCall[]): Exclude<ReplyReading, string> | undefined => {
    const fault = faultInCalls(toolCalls, rules);
    return fault && !fault.isTolerated ? undefined : { calls: readCalls(toolCalls), isMisfit: fault !== undefined };
  };
  /** From the answer alone, so that one that was stored, or that another model gave, has the key that it has here. */
  const reread = memoize((answer: string): ReplyReading => {
    const spelled = rules.tools.size > 0 && callsSpelledIn(answer);
    const called = spelled && readingOfCalls(spelled);
    if (called) return called;
    if (json || settings.extract) return format.type === "json" ? "json" : "stated";
    return readWords(answer, format, question)[1];
  });
  /** Some answers, such as a long title, are told from prose only by the words that announced them. */
  const couldBeStated = (answer: string): boolean =>
    answer.length <= MAX_STATED_LENGTH && readWords(`The answer is: ${answer}`, format, question)[0] === answer;
  const key = memoize((answer: string): string => {
    const reading = reread(answer);
    if (reading === "json") return `json ${vote.records.key(answer)}`;
    if (typeof reading !== "string") return `calls ${vote.calls.key(reading.calls)}`;
    if (reading === "stated" || couldBeStated(answer)) return `stated ${answerKey(answer, format, question)}`;
    return `prose ${answerKey(answer, { type: "free" })}`;
  });
  const vote: ChatVote = {
    readingOf: (answer) => readings.get(answer) ?? reread(answer),
    key,
    calls: new CallVote((tool) => ({ json: rules.tools.get(tool)?.schema() ?? {}, rules: fields, tool })),
    records: recordVote({ json: rules.json?.schema ?? {}, rules: fields }),
    ways: rules.tools.size + Number(!mustCall),
    choices: format.choices?.length,
  };
  const extract: Task["extract"] = (text) => {
    if (mustCall) return null;
    if (json || settings.extract) return (json?.extract ?? settings.extract)?.(text) ?? null;
    return text.trim() === "" ? null : noted(...readWords(text, format, question));
  };
  const prepareReply = async ({ text, toolCalls }: Reply): Promise<void> =>
    toolCalls?.length ? prepareCalls(toolCalls, rules) : json?.prepare(text);
  return {
    question,
    prompt: { messages, ...reply },
    directPrompt: { messages, ...reply, thinking: false },
    // A reply that is cut off may have been about to call a tool, or halfway through an answer.
    wholeReply: format.type === "free" && !format.guessed && !settings.extract && rules.tools.size === 0,
    isProse:
      json || mustCall || settings.extract ? undefined : (text) => readWords(text, format, question)[1] === "prose",
    prepareReply: json || rules.tools.size > 0 ? prepareReply : undefined,
    extract,
    extractCalls(toolCalls) {
      const reading = readingOfCalls(toolCalls);
      return reading ? noted(spellCalls(reading.calls), reading) : null;
    },
    faultOf({ text, toolCalls }) {
      // With no tool to call, no repair could be a call.
      if (toolCalls) return rules.tools.size > 0 ? faultInCalls(toolCalls, rules)?.message : undefined;
      if (mustCall) return isRefusal(text) ? undefined : "A tool must be called.";
      return json?.faultOf(text);
    },
    key: vote.key,
    decide: (ballots, shareOf) => decideChat(ballots, vote, shareOf),
  };
}
