/** Changes a prompt into one that asks for the same, and that this server takes. */
import type { Message, Prompt, ResponseFormat } from "../../runtime/prompt.js";
import type { Dialect } from "./dialect.js";
import type { RequestFields } from "./fields.js";
import type { Profile } from "./profile.js";
import type { RefusedFields } from "./refused-fields.js";
import { closedSchemaOf } from "./wire/closed-schema.js";

/** What the server can hold a reply to. Without a schema it is any object. */
function formatFor(format: ResponseFormat, json: Dialect["json"]): ResponseFormat | undefined {
  const { schema, strict } = format;
  if (!schema) return json === "closed" ? undefined : json === "schema-only" ? { schema: { type: "object" } } : format;
  if (json === "object") return schema.type === "object" ? {} : undefined;
  const closed = json === "closed" || (json === "strict" && strict === undefined) ? closedSchemaOf(schema) : undefined;
  if (json === "closed") return closed && { ...format, schema: closed.schema };
  return closed?.isStrict ? { ...format, schema: closed.schema, strict: true } : format;
}

/** Asks in words for what the server will not enforce, unless the prompt does already. */
function withInstruction(messages: readonly Message[], { schema }: ResponseFormat): readonly Message[] {
  const written = schema && JSON.stringify(schema);
  if (messages.some(({ content }) => content.includes("JSON") && content.includes(written ?? ""))) return messages;
  const instruction = written
    ? `Reply with JSON only. It must fit this JSON Schema:\n${written}`
    : "Reply with one JSON object only.";
  const [first, ...rest] = messages;
  // Some chat templates take only one system message.
  if (first?.role === "system") return [{ ...first, content: `${first.content}\n\n${instruction}` }, ...rest];
  return [{ role: "system", content: instruction }, ...messages];
}

function turnFor(message: Message, { turnFields, callFields }: Dialect, refused: RefusedFields): Message {
  const { extra, toolCalls } = message;
  if (!extra && !toolCalls?.length) return message;
  const taken = (fields: RequestFields): RequestFields =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => !refused.hasInMessages(name)));
  return {
    ...message,
    extra: taken({ ...(toolCalls?.length ? turnFields : {}), ...extra }),
    toolCalls: toolCalls?.map((call, index) => ({
      ...call,
      extra: taken({ ...(index === 0 ? callFields : {}), ...call.extra }),
    })),
  };
}

/** The names of the unknown fields of a prompt's messages and calls. */
export function extraNamesIn({ messages }: Prompt): string[] {
  return messages.flatMap(({ extra = {}, toolCalls = [] }) =>
    [extra, ...toolCalls.map((call) => call.extra ?? {})].flatMap(Object.keys),
  );
}

export function adaptPrompt(prompt: Prompt, { kind: { dialect }, refused }: Profile): Prompt {
  const messages = prompt.messages.map((message) => turnFor(message, dialect, refused));
  const { responseFormat: asked } = prompt;
  if (!asked) return { ...prompt, messages };
  const isRefused = refused.has("response_format", asked);
  const sent = isRefused ? undefined : formatFor(asked, dialect.json);
  // DeepSeek refuses to write any JSON that the prompt does not ask for.
  const isEnforced = sent !== undefined && dialect.json !== "object";
  return { ...prompt, messages: isEnforced ? messages : withInstruction(messages, asked), responseFormat: sent };
}
