/** A column of chat messages, as logs and fine-tuning files have: OpenAI's and Anthropic's, or ShareGPT's. */
import * as z from "zod/mini";
import { afterThinkTags } from "../../runtime/text/thinking.js";
import { isObject, parseJson } from "../../support/json-value.js";
import { defined } from "../../support/pick.js";
import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { normalName } from "../../tables/columns.js";
import { cleanText, nameAt, rawCell, type Table, type TableRow } from "../../tables/table.js";
import type { DatasetImage, DatasetTurn } from "../dataset.js";
import type { ImageReader } from "./images.js";
import { orAbsent } from "./requests.js";

export const CONVERSATION_NAMES = ["messages", "conversations", "conversation"];

const ROLES = new Map<unknown, DatasetTurn["role"]>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["gpt", "assistant"],
  ["tool", "tool"],
]);

const optionalText = orAbsent(z.string());
/** What a request's message may hold besides its content. */
const MESSAGE_FIELDS = z.object({
  name: optionalText,
  tool_call_id: optionalText,
  tool_calls: orAbsent(
    z.array(z.object({ id: optionalText, function: z.object({ name: z.string(), arguments: z.string() }) })),
  ),
});

export interface TurnReading {
  readImage: ImageReader;
  hasImageColumn: boolean;
  /** Tools' calls and results are kept, and no text is tidied. */
  asRequests?: boolean | undefined;
}

interface Conversation {
  earlier: DatasetTurn[];
  /** The last user message. */
  question: DatasetTurn;
  /** Of a request: the turns between that and the reply. */
  later: DatasetTurn[];
  /** What the assistant said after it, without any thought. */
  reply: string | undefined;
}

const roleIn = (message: unknown): unknown => (isObject(message) ? (message.role ?? message.from) : undefined);

/** By the first row that has the cell, so that a broken later row is reported as such. */
export function holdsConversations(table: Table, position: number): boolean {
  const cell = table.rows.find(({ fields }) => fields[position]?.trim())?.fields[position];
  const value = parseJson(cell ?? "");
  return Array.isArray(value) && typeof roleIn(value[0]) === "string";
}

/** Where a part of each API keeps its image. Undefined for a part that is no image, and null for one that holds none. */
function imageIn(part: Record<string, unknown>): unknown {
  if (!["image", "image_url", "input_image"].includes(String(part.type))) return undefined;
  const { image_url: url, source } = part;
  if (isObject(source)) return source.data ?? source.url;
  return (isObject(url) ? url.url : url) ?? part.image ?? part.url ?? part.path ?? null;
}

function requestFieldsOf(message: unknown, fault: (problem: string) => FileFault): Partial<DatasetTurn> {
  const { data } = MESSAGE_FIELDS.safeParse(message);
  if (!data)
    throw fault("needs its name and ids as text, and each call as { function: { name, arguments } }. Correct it.");
  const calls = data.tool_calls?.map(({ id, function: called }) => ({ id, ...called }));
  return defined({ name: data.name, toolCallId: data.tool_call_id, toolCalls: calls?.length ? calls : undefined });
}

function turnOf(
  message: unknown,
  name: string,
  line: number,
  { readImage, hasImageColumn, asRequests }: TurnReading,
): DatasetTurn {
  const fault = (problem: string): FileFault => new FileFault(`${name} ${problem}`, line);
  const written = normalName(String(roleIn(message) ?? ""));
  const { content, value, tool_calls: calls, function_call: call } = isObject(message) ? message : {};
  if (written === "function" || call)
    throw fault("is a function's call or result. Write it as a tool's, or remove the row.");
  if (!asRequests && (written === "tool" || (Array.isArray(calls) && calls.length > 0))) {
    throw fault("is a tool's call or result, which only eval --match reads. Remove the row.");
  }
  const role = ROLES.get(written);
  if (!role) throw fault(`needs the role system, user or assistant, not ${quote(written)}. Correct it.`);
  const texts: string[] = [];
  const images: DatasetImage[] = [];
  const fields = asRequests ? requestFieldsOf(message, fault) : {};
  for (const part of [content ?? value ?? (fields.toolCalls && [])].flat()) {
    const text = isObject(part) && /^(?:input_|output_)?text$/.test(String(part.type)) ? part.text : part;
    const image = isObject(part) && role === "user" ? imageIn(part) : undefined;
    if (typeof text === "string" || typeof text === "number") texts.push(String(text));
    else if (image === null) {
      if (!hasImageColumn)
        throw fault("only marks the place of an image. Name the images' column with --image-column.");
    } else if (image !== undefined) {
      const detail = asRequests && isObject(part) && isObject(part.image_url) && part.image_url.detail;
      images.push({ ...readImage(image, line), ...(typeof detail === "string" && { detail }) });
    } else if (!isObject(part)) throw fault("has no text as its content. Fill it in, or remove it.");
    else if (part.type !== "thinking")
      throw fault(`has a part of type ${quote(String(part.type))}. Give only text, and a user's images.`);
  }
  const joined = texts.join("\n");
  return { role, content: asRequests ? joined : cleanText(joined), images, ...fields };
}

function turnsIn(table: Table, row: TableRow, position: number, sources: TurnReading): DatasetTurn[] {
  const { line } = row;
  const messages = parseJson(rawCell(table, row, position));
  if (!Array.isArray(messages)) {
    throw new FileFault(`${quote(nameAt(table, position))} holds no array of messages in this row. Correct it.`, line);
  }
  return messages.map((message, index) => turnOf(message, `Message ${index + 1}`, line, sources));
}

/** A string, or Anthropic's array of text blocks. */
export function systemIn(row: TableRow, position: number, sources: TurnReading): string {
  const cell = row.fields[position] ?? "";
  const content = row.nested?.includes(position) ? parseJson(cell) : cell;
  return turnOf({ role: "system", content }, 'The column "system"', row.line, sources).content;
}

/** The last message that calls for a reply: a user's, or a tool's result. */
const lastPrompting = (turns: readonly DatasetTurn[]): number =>
  turns.findLastIndex(({ role }) => role === "user" || role === "tool");

/** What the assistant said after that, without any thought. Words beside a call are no answer. */
function replyOf(turns: readonly DatasetTurn[]): string | undefined {
  const after = turns.slice(lastPrompting(turns) + 1);
  if (after.some(({ toolCalls }) => toolCalls)) return undefined;
  const texts = after.flatMap(({ role, content }) => (role === "assistant" ? afterThinkTags(content).trim() : []));
  return texts.length > 0 ? texts.join("\n").trim() : undefined;
}

/** The reply is taken from the column `replies`, which may be the conversation's own. */
export function conversationIn(
  table: Table,
  row: TableRow,
  { column, replies }: { column: number; replies: number },
  sources: TurnReading,
): Conversation {
  const turns = turnsIn(table, row, column, sources);
  const last = turns.findLastIndex(({ role }) => role === "user");
  const question = turns[last];
  if (!question || !(question.content || sources.asRequests))
    throw new FileFault("The conversation needs a last user message with text: the question.", row.line);
  // What the system noted once the reply was written may give it away.
  const prompting = lastPrompting(turns);
  const end = turns.findIndex(({ role }, index) => index > prompting && role === "assistant");
  const sent = turns.slice(0, end < 0 ? undefined : end);
  const reply = replyOf(replies === column ? turns : turnsIn(table, row, replies, sources));
  if (sources.asRequests) return { earlier: sent.slice(0, last), question, later: sent.slice(last + 1), reply };
  const earlier = sent.toSpliced(last, 1).filter(({ role, content }) => role !== "system" || content !== "");
  return { earlier, question, later: [], reply };
}
