/** A question whose answer is a JSON value that fits a schema. */

import type { FieldRules } from "../answers/schema/field-rules.js";
import { jsonReader } from "../answers/schema/json-reply.js";
import type { AnswerSchema } from "../answers/schema/read.js";
import { recordVote } from "../answers/schema/record-vote.js";
import type { Message, Prompt, Task } from "../runtime/prompt.js";
import { parseJson } from "../support/json-value.js";
import { withExamples } from "./task.js";

export function typedTask(messages: readonly Message[], schema: AnswerSchema, fields?: FieldRules): Task {
  // A grammar shapes the reply, but only the prompt can tell the model what the fields mean.
  const instruction = `Reply with JSON only. It must fit this JSON Schema:\n${JSON.stringify(schema.json)}`;
  const prompt: Prompt = {
    messages: withExamples(messages, instruction, []),
    responseFormat: { schema: schema.json, name: "answer" },
  };
  const reader = jsonReader(schema);
  const vote = recordVote({ json: schema.json, strips: schema.strips, rules: fields });
  return {
    question: messages.at(-1)?.content ?? "",
    prompt,
    directPrompt: { ...prompt, thinking: false },
    prepareReply: schema.prepare && (({ text }) => reader.prepare(text)),
    extract: reader.extract,
    faultOf: ({ text }) => reader.faultOf(text),
    key: vote.key,
    decide(ballots, shareOf) {
      // A strategy of the caller's own may hand in any text.
      const checked = ballots.map((ballot) => (fitsAsText(schema, ballot.answer) ? ballot : { answer: null }));
      return vote.decide(checked, shareOf);
    },
  };
}

export function fitsAsText(schema: AnswerSchema, text: string | null): boolean {
  const value = text === null ? undefined : parseJson(text);
  return value !== undefined && schema.fits(value);
}
