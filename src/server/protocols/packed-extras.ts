/**
 * Some upstreams refuse a turn that lacks fields of their last reply, such as a thought's signature. Clients of the
 * Responses and Messages APIs drop fields that they do not know, but return one opaque string with a thought.
 */
import * as z from "zod/mini";
import type { Message, ToolCall } from "../../runtime/prompt.js";
import { isDeeperThan, parseJson } from "../../support/json-value.js";
import { MAX_BODY_DEPTH } from "../http/body.js";
import { record } from "./fields.js";

const PREFIX = "thinkfold:";

const extras = z.object({ message: z.optional(record), calls: z.array(z.tuple([z.string(), record])) });
export type PackedExtras = z.infer<typeof extras>;

/** Undefined where there is nothing to carry. */
export function packExtras(message: Message["extra"], toolCalls: readonly ToolCall[]): string | undefined {
  const calls = toolCalls.flatMap(({ id, extra }) => (extra ? [[id, extra]] : []));
  if (!message && calls.length === 0) return undefined;
  return PREFIX + Buffer.from(JSON.stringify({ message, calls })).toString("base64url");
}

/** Undefined for a string that is not one of ours. */
export function unpackExtras(packed: string): PackedExtras | undefined {
  if (!packed.startsWith(PREFIX)) return undefined;
  const value = parseJson(Buffer.from(packed.slice(PREFIX.length), "base64url").toString());
  return isDeeperThan(MAX_BODY_DEPTH, value) ? undefined : extras.safeParse(value).data;
}

/** The model's turn with its thinking and its fields back in their places. */
export function withExtras(turn: Message, thinking: string, packs: readonly PackedExtras[]): Message {
  if (thinking === "" && packs.length === 0) return turn;
  const ofCalls = new Map(packs.flatMap(({ calls }) => calls));
  const fields = packs.flatMap(({ message = {} }) => Object.entries(message));
  return {
    ...turn,
    extra: { ...(thinking !== "" && { reasoning_content: thinking }), ...Object.fromEntries(fields) },
    toolCalls: turn.toolCalls?.map((call) => ({ ...call, extra: ofCalls.get(call.id ?? "") })),
  };
}
