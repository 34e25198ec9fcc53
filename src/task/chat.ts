/** A conversation that is sent as it is: its replies are tool calls, JSON in a response format, or plain text. */
import type { AnswerFormat } from "../answers/answer-type.js";
import { answerKey } from "../answers/equivalence.js";
import { statedAnswer } from "../answers/extract.js";
import { extractJson } from "../answers/extractors/json.js";
import { isRefusal } from "../answers/extractors/reply.js";
import { CallVote, readCalls, spellCalls } from "../answers/schema/call-vote.js";
import type { FieldRules } from "../answers/schema/field-rules.js";
import { jsonReader } from "../answers/schema/json-reply.js";
import { recordVote } from "../answers/schema/record-vote.js";
import type { Check } from "../answers/schema/validator.js";
import type { JsonSchema, Message, Reply, ReplySettings, Task } from "../runtime/prompt.js";
import { parseJson } from "../support/json-value.js";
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

export const lastQuestion = (messages: readonly Message[]): string =>
  messages.findLast(({ role }) => role === "user")?.content ?? "";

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
  const vote: ChatVote = {
    readingOf: (answer) => readings.get(answer) ?? (format.type === "json" ? "json" : "stated"),
    key(answer) {
      const reading = vote.readingOf(answer);
      if (reading === "prose") return `prose ${answerKey(answer, { type: "free" })}`;
      if (reading === "stated") return `stated ${answerKey(answer, format, question)}`;
      return reading === "json" ? `json ${vote.records.key(answer)}` : `calls ${vote.calls.key(reading.calls)}`;
    },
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
      const fault = faultInCalls(toolCalls, rules);
      if (fault && !fault.isTolerated) return null;
      const calls = readCalls(toolCalls);
      return noted(spellCalls(calls), { calls, isMisfit: fault !== undefined });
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
