/** What the protocols read alike. */
import {
  type JsonSchema,
  REASONING_EFFORTS,
  type ReplySettings,
  type ResponseFormat,
  type Tool,
  type ToolChoice,
} from "../../runtime/prompt.js";
import { quote, suggestion } from "../../support/suggest.js";
import { type ApiError, badField } from "../api-error.js";
import type { Recipient } from "./protocol.js";

const MAX_STOPS = 16;
const MAX_STOP_LENGTH = 1000;

export type ChatPart = Record<string, unknown>;

/** For what only a protocol's own service could do. */
export function cannotHonour(param: string, what: string, fix: string): ApiError {
  return badField(param, `${param} is refused: thinkfold ${what}. ${fix}`, "unsupported");
}

export function unbounded(param: string): ApiError {
  return badField(param, `${param} would get round this server's cap on cost. Leave it out.`, "field_not_allowed");
}

export const isKnownEffort = (effort: string | undefined): boolean =>
  effort === undefined || effort === "none" || REASONING_EFFORTS.some((known) => known === effort);

/** A message's text and attachments, from parts in the shapes of OpenAI's chat format. */
export function contentOfParts(
  parts: readonly ChatPart[],
  at: string,
  { isRemote }: Pick<Recipient, "isRemote">,
): { content: string; attachments?: ChatPart[] } {
  const texts = parts.filter(({ type }) => type === "text");
  if (texts.some(({ text }) => text == null)) throw badField(at, `A text part of ${at} has no text.`);
  const content = texts.map(({ text }) => text).join("\n");
  const attachments = parts.filter(({ type }) => type !== "text");
  if (!attachments[0]) return { content };
  if (isRemote) return { content, attachments };
  const problem = `${at} has a part of type ${quote(String(attachments[0].type))}, and an embedded model reads only text.`;
  throw badField(at, `${problem} Leave it out.`, "unsupported");
}

/** Adds to `dropped` the names of those fields that ask for something. */
export function dropFields(dropped: Set<string>, fields: object, prefix: string): void {
  for (const [name, value] of Object.entries(fields)) if (value != null && value !== false) dropped.add(prefix + name);
}

/** OpenAI's two protocols send null for a field that is absent. */
interface Described {
  description?: string | null | undefined;
  strict?: boolean | null | undefined;
}

export function functionToolOf(
  {
    name,
    description,
    parameters,
    strict,
    ...rest
  }: Described & { name: string; parameters?: JsonSchema | null | undefined },
  dropped: Set<string>,
  prefix: string,
): Tool {
  dropFields(dropped, rest, prefix);
  return {
    name,
    description: description ?? undefined,
    parameters: parameters ?? undefined,
    strict: strict ?? undefined,
  };
}

export function schemaFormatOf({
  name,
  description,
  schema,
  strict,
}: Described & { name?: string | null | undefined; schema?: JsonSchema | null | undefined }): ResponseFormat {
  const described = schema && description ? { description, ...schema } : schema;
  return { schema: described ?? undefined, name: name ?? undefined, strict: strict ?? undefined };
}

function checkToolChoice(choice: ToolChoice, offered: readonly string[]): void {
  if (choice === "auto" || choice === "none") return;
  if (offered.length === 0)
    throw badField("tool_choice", "tool_choice asks for a call, and there are no tools. Add some.");
  if (choice === "required" || offered.includes(choice.name)) return;
  const { name } = choice;
  throw badField("tool_choice", `tool_choice names ${quote(name)}, which is not a tool. ${suggestion(name, offered)}`);
}

export function toolSettings(
  tools: readonly Tool[],
  toolChoice: ToolChoice | undefined,
  parallelToolCalls: boolean | undefined,
): ReplySettings {
  checkToolChoice(
    toolChoice ?? "auto",
    tools.map(({ name }) => name),
  );
  return tools.length > 0 ? { tools, parallelToolCalls, ...(toolChoice && { toolChoice }) } : {};
}

export function stopSettings(given: string | string[] | undefined, field: string): ReplySettings {
  const stop = [given ?? []].flat().filter((each) => each !== "");
  if (stop.length > MAX_STOPS || stop.some((each) => each.length > MAX_STOP_LENGTH))
    throw badField(field, `${field} may have ${MAX_STOPS} strings of ${MAX_STOP_LENGTH} characters at most.`);
  return stop.length > 0 ? { stop } : {};
}
