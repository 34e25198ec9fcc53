/** The fields of a message or a tool call that we do not read. Some servers refuse a later turn that lacks them. */
import type { ToolCall } from "../../../runtime/prompt.js";
import { fieldsOf, listOf, type RequestFields } from "../fields.js";

/** Where an earlier turn's thought is. A protocol that needs it back has its own signed copy among these. */
export const THOUGHT_FIELDS = ["reasoning_content", "reasoning", "extra_content"];

/** Undefined where there are none, as in nearly every chunk. */
export function unknownIn(fields: RequestFields, known: ReadonlySet<string>): RequestFields | undefined {
  let unknown: RequestFields | undefined;
  for (const name in fields) {
    if (known.has(name) || fields[name] === null || name === "__proto__") continue;
    unknown ??= {};
    unknown[name] = fields[name];
  }
  return unknown;
}

/** OpenRouter streams each of its `reasoning_details` in parts, which share a type and an index. */
function addItem(items: unknown[], item: unknown): void {
  const [last, part] = [fieldsOf(items.at(-1)), fieldsOf(item)];
  const text = part.type === "reasoning.text" ? "text" : part.type === "reasoning.summary" ? "summary" : undefined;
  if (text === undefined || last.type !== part.type || last.index !== part.index) {
    items.push(item);
    return;
  }
  const signature = part.signature || last.signature;
  items[items.length - 1] = { ...last, ...part, signature, [text]: `${last[text] ?? ""}${part[text] ?? ""}` };
}

/** Adds a chunk's fields to those of the chunks before it. A list grows, and any other value is replaced. */
export function gather(gathered: RequestFields, more: RequestFields): RequestFields {
  for (const [name, value] of Object.entries(more)) {
    const items = listOf(gathered[name]) as unknown[];
    for (const item of listOf(value)) addItem(items, item);
    gathered[name] = Array.isArray(value) ? items : value;
  }
  return gathered;
}

/** A turn's thoughts travel on its first call, in the field that clients already keep for Gemini's signature. */
export function withThoughts(call: ToolCall, thoughts: readonly RequestFields[]): ToolCall {
  return thoughts.length === 0
    ? call
    : { ...call, extra: { ...call.extra, extra_content: { thinkfold: { thoughts } } } };
}

/** Only those of these types, as a conversation may have begun on another provider. */
export function thoughtsIn(calls: readonly ToolCall[], types: readonly unknown[]): RequestFields[] {
  const thoughts = calls.flatMap(({ extra }) => listOf(fieldsOf(fieldsOf(extra?.extra_content).thinkfold).thoughts));
  return thoughts.map(fieldsOf).filter(({ type }) => types.includes(type));
}
