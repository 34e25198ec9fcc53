/** A column of chat messages, as logs and fine-tuning files have: OpenAI's and Anthropic's, or ShareGPT's. */
import { afterThinkTags } from "../../runtime/text/thinking.js";
import { isObject, parseJson } from "../../support/json-value.js";
import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { normalName } from "../../tables/columns.js";
import { cleanText, nameAt, rawCell, type Table, type TableRow } from "../../tables/table.js";
import type { DatasetImage, DatasetTurn } from "../dataset.js";
import type { ImageReader } from "./images.js";

export const CONVERSATION_NAMES = ["messages", "conversations", "conversation"];

const ROLES = new Map<unknown, DatasetTurn["role"]>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["gpt", "assistant"],
]);

export interface ImageSources {
  readImage: ImageReader;
  hasImageColumn: boolean;
}

interface Conversation {
  earlier: DatasetTurn[];
  /** The last user message. */
  question: DatasetTurn;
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

function turnOf(
  message: unknown,
  name: string,
  line: number,
  { readImage, hasImageColumn }: ImageSources,
): DatasetTurn {
  const fault = (problem: string): FileFault => new FileFault(`${name} ${problem}`, line);
  const written = normalName(String(roleIn(message) ?? ""));
  const { content, value, tool_calls: calls, function_call: call } = isObject(message) ? message : {};
  if (["tool", "function"].includes(written) || (Array.isArray(calls) && calls.length > 0) || call) {
    throw fault("is a tool's call or result, which a dataset cannot hold. Remove the row.");
  }
  const role = ROLES.get(written);
  if (!role) throw fault(`needs the role system, user or assistant, not ${quote(written)}. Correct it.`);
  const texts: string[] = [];
  const images: DatasetImage[] = [];
  for (const part of [content ?? value].flat()) {
    const text = isObject(part) && /^(?:input_|output_)?text$/.test(String(part.type)) ? part.text : part;
    const image = isObject(part) && role === "user" ? imageIn(part) : undefined;
    if (typeof text === "string" || typeof text === "number") texts.push(String(text));
    else if (image === null) {
      if (!hasImageColumn)
        throw fault("only marks the place of an image. Name the images' column with --image-column.");
    } else if (image !== undefined) images.push(readImage(image, line));
    else if (!isObject(part)) throw fault("has no text as its content. Fill it in, or remove it.");
    else if (part.type !== "thinking")
      throw fault(`has a part of type ${quote(String(part.type))}. Give only text, and a user's images.`);
  }
  return { role, content: cleanText(texts.join("\n")), images };
}

function turnsIn(table: Table, row: TableRow, position: number, sources: ImageSources): DatasetTurn[] {
  const { line } = row;
  const messages = parseJson(rawCell(table, row, position));
  if (!Array.isArray(messages)) {
    throw new FileFault(`${quote(nameAt(table, position))} holds no array of messages in this row. Correct it.`, line);
  }
  return messages.map((message, index) => turnOf(message, `Message ${index + 1}`, line, sources));
}

/** A string, or Anthropic's array of text blocks. */
export function systemIn(row: TableRow, position: number, sources: ImageSources): string {
  const cell = row.fields[position] ?? "";
  const content = row.nested?.includes(position) ? parseJson(cell) : cell;
  return turnOf({ role: "system", content }, 'The column "system"', row.line, sources).content;
}

/** What the assistant said after the last user message, without any thought. */
function replyOf(turns: readonly DatasetTurn[]): string | undefined {
  const after = turns.slice(turns.findLastIndex(({ role }) => role === "user") + 1);
  const texts = after.flatMap(({ role, content }) => (role === "assistant" ? afterThinkTags(content).trim() : []));
  return texts.length > 0 ? texts.join("\n").trim() : undefined;
}

/** The reply is taken from the column `replies`, which may be the conversation's own. */
export function conversationIn(
  table: Table,
  row: TableRow,
  { column, replies }: { column: number; replies: number },
  sources: ImageSources,
): Conversation {
  const turns = turnsIn(table, row, column, sources);
  const last = turns.findLastIndex(({ role }) => role === "user");
  const question = turns[last];
  if (!question?.content)
    throw new FileFault("The conversation needs a last user message with text: the question.", row.line);
  // What the system noted once the reply was written may give it away.
  const end = turns.findIndex(({ role }, index) => index > last && role === "assistant");
  const earlier = turns.slice(0, end < 0 ? undefined : end).toSpliced(last, 1);
  return {
    earlier: earlier.filter(({ role, content }) => role !== "system" || content !== ""),
    question,
    reply: replyOf(replies === column ? turns : turnsIn(table, row, replies, sources)),
  };
}
