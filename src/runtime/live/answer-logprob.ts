/** How likely the model found the tokens that spell a sample's answer. */

import type { Task } from "../prompt.js";
import type { Candidate } from "../result.js";
import { answerSpan, type TextSpan } from "../text/answer-span.js";
import type { Token } from "../text/token.js";
import type { History } from "./history.js";

const MAX_SHORT_ANSWER = 200;

type Sample = Pick<Candidate, "answer" | "text" | "toolCalls">;

/** Where the answer is in the branch's raw text. A long answer is all of the reply. */
export function answerPlace({ raw }: History, { answer, text }: Sample, task: Task): TextSpan | undefined {
  const reply = text.trim();
  const offset = raw.lastIndexOf(reply);
  if (answer === null || offset < 0) return undefined;
  const isLong = task.fence !== undefined || task.prompt.responseFormat || answer.length > MAX_SHORT_ANSWER;
  const span = isLong || answer === reply ? { start: 0, end: reply.length } : answerSpan(reply, answer);
  return span && { start: offset + span.start, end: offset + span.end };
}

function tokensIn({ raw, tokens }: History, { start, end }: TextSpan): readonly Token[] {
  // A stop string's tokens are placed on the last character that was kept, which they do not spell.
  const spells = ({ text, at = 0 }: Token): boolean => at < end && at + text.length > start && raw[at] === text[0];
  let first = tokens.findIndex(spells);
  if (first < 0) return [];
  // A character's first bytes are tokens with no text.
  const isFirstBytes = (token: Token | undefined): boolean => token?.text === "" && token.id !== undefined;
  while (isFirstBytes(tokens[first - 1]) && (tokens[first - 1]?.at ?? 0) >= start) first--;
  return tokens.slice(first, tokens.findLastIndex(spells) + 1);
}

/** Undefined unless each of those tokens has a logprob of its own. The end of text is not one of them. */
export function answerLogprobOf(history: History, sample: Sample, task: Task, thinkingTokens = 0): number | undefined {
  let tokens: readonly Token[] = [];
  if (sample.toolCalls) tokens = history.tokens.slice(thinkingTokens, history.last?.finish === "end" ? -1 : undefined);
  else {
    const place = answerPlace(history, sample, task);
    if (place) tokens = tokensIn(history, place);
  }
  if (sample.answer === null || tokens.length === 0) return undefined;
  let sum = 0;
  for (const { signals } of tokens) {
    if (signals.logprob === undefined || signals.estimated) return undefined;
    sum += signals.logprob;
  }
  return sum;
}
