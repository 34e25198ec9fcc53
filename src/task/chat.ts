/** A conversation that is sent as it is: its replies are tool calls, JSON in a response format, or plain text. */
import type { AnswerFormat } from "../answers/answer-type.js";
import { answerKey } from "../answers/equivalence.js";
import { statedAnswer } from "../answers/extract.js";
import { extractJson } from "../answers/extractors/json.js";
import { canonical, isManageable, isObject, parseJson } from "../answers/json-value.js";
import type { FieldRules } from "../answers/schema/field-rules.js";
import { tally } from "../answers/tally.js";
import type { Message, ReplySettings, Task, ToolCall } from "../core/prompt.js";
import type { Ballot, Decision } from "../core/result.js";

type Fits = (value: unknown) => boolean;

/** What a reply must satisfy in order to vote. */
export interface ReplyRules {
  /** Of the JSON, where there is a response format. */
  json?: Fits | undefined;
  /** The tools that may be called, each with the test of its arguments. */
  tools: ReadonlyMap<string, Fits>;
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

/** Such as `add({"a":1,"b":2})`. */
function spellCall({ name, arguments: text }: ToolCall, { tools }: ReplyRules): string | null {
  const value = text.trim() === "" ? {} : parseJson(text);
  return isObject(value) && isManageable(value) && tools.get(name)?.(value) ? `${name}(${canonical(value)})` : null;
}

/** Replies in words seldom match each other, so they first stand together against the leading call. */
function callOrNot(ballots: readonly Ballot[], isCall: (answer: string) => boolean, key: Task["key"]): Decision | null {
  const [side] = tally(ballots, (answer) => (isCall(answer) ? key(answer) : "no call"));
  return tally(ballots, key).find((group) => side?.ballots.includes(group.ballots[0] as number)) ?? null;
}

export function chatTask(messages: readonly Message[], settings: ChatSettings): Task {
  const { reply, rules } = settings;
  const { json } = rules;
  const format: AnswerFormat = json ? { type: "json" } : settings.format;
  const mustCall = reply.toolChoice === "required" || typeof reply.toolChoice === "object";
  const callKeys = new Map<string, string>();
  const key: Task["key"] = (answer) => callKeys.get(answer) ?? answerKey(answer, format);
  const extract: Task["extract"] = (text) => {
    if (mustCall) return null;
    if (json) return extractJson(text, (value) => isManageable(value) && json(value));
    // Nothing asked the model to state its answer, so a reply that states none is its own answer.
    return settings.extract ? settings.extract(text) : (statedAnswer(text, format) ?? (text.trim() || null));
  };
  return {
    question: lastQuestion(messages),
    prompt: { messages, ...reply },
    directPrompt: { messages, ...reply, thinking: false },
    // A reply that is cut off may have been about to call a tool.
    wholeReply: format.type === "free" && !settings.extract && rules.tools.size === 0,
    isProse: json || mustCall || settings.extract ? undefined : (text) => statedAnswer(text, format) === null,
    extract,
    extractCalls(calls) {
      const spelt = calls.map((call) => spellCall(call, rules));
      if (spelt.includes(null) || (reply.parallelToolCalls === false && calls.length > 1)) return null;
      const answer = spelt.sort().join("\n");
      // The key of JSON text keeps the digits of long numbers, which the parsed values have lost.
      const keys = calls.map((call) => call.name + answerKey(call.arguments.trim() || "{}", { type: "json" }));
      const callKey = `\0${keys.sort().join("\0")}`;
      const distinct = (callKeys.get(answer) ?? callKey) === callKey ? answer : keys.join("\n");
      callKeys.set(distinct, callKey);
      return distinct;
    },
    key,
    decide: (ballots) => callOrNot(ballots, (answer) => callKeys.has(answer), key),
  };
}
