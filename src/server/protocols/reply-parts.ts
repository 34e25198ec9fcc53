/** What the protocols write alike. */
import { randomUUID } from "node:crypto";
import type { ToolCall } from "../../runtime/prompt.js";
import { type ModelUsage, sumUsage } from "../../runtime/usage.js";
import { callIdOf } from "../../session/chat-ending.js";
import type { CompletionChoice } from "../run-plans.js";
import { packExtras } from "./packed-extras.js";
import type { ProtocolCall } from "./protocol.js";

/** One piece of a reply, for a protocol whose reply is a list of them. */
export type ReplyPart = {
  /** The reply was cut off in it. */
  isCut?: boolean;
} & (
  | { kind: "thinking"; text: string; packed?: string | undefined }
  | { kind: "text"; text: string; annotations?: readonly unknown[] | undefined }
  | { kind: "refusal"; text: string }
  | { kind: "call"; text: string; id: string; name: string }
);

export const newId = (prefix: string): string => prefix + randomUUID().replaceAll("-", "");

export const nowInSeconds = (): number => Math.floor(Date.now() / 1000);

export const modelNameOf = ({ request, target }: ProtocolCall): string => request.model || target.served.name;

/** What a verifier read is prompt to whoever pays for it. */
export function billOf(choices: readonly CompletionChoice[]): ModelUsage {
  const usage = sumUsage(choices.map(({ result }) => result.usage));
  return { ...usage, promptTokens: usage.promptTokens + usage.verifierTokens };
}

/** The `thinkfold` field: the first choice's result without what the message holds, and any other choices' under it. */
export function details(choices: readonly CompletionChoice[], withCandidates = false): object {
  const [first, ...others] = choices.map(({ result: { text, thinking, toolCalls, candidates, ...rest }, code }) => ({
    ...rest,
    ...(withCandidates && { candidates }),
    code,
  }));
  return others.length > 0 ? { ...first, others } : { ...first };
}

export const isCutOff = ({ finish }: CompletionChoice): boolean => finish === "length" || finish === "content_filter";

/** The parts that have not been streamed. A reply with nothing else has an empty text. */
export function partsOfReply(choice: CompletionChoice): ReplyPart[] {
  const { result, isStreamed, toolCalls = [], refusal, annotations, extra } = choice;
  const { thinking = "", text } = isStreamed ? { text: "" } : result;
  const calls = toolCalls.map((call): ToolCall & { id: string } => ({ ...call, id: callIdOf(call) }));
  const packed = packExtras(extra, calls);
  const parts: ReplyPart[] = [];
  if (thinking !== "" || packed) parts.push({ kind: "thinking", text: thinking, packed });
  if (text !== "" || (result.text === "" && !refusal && calls.length === 0))
    parts.push({ kind: "text", text, annotations });
  if (refusal) parts.push({ kind: "refusal", text: refusal });
  for (const { id, name, arguments: written } of calls) parts.push({ kind: "call", id, name, text: written });
  return parts.map((part, index) => (index === parts.length - 1 ? { ...part, isCut: isCutOff(choice) } : part));
}
