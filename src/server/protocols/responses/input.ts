/** The items of a Responses request's `input`, as messages. */
import * as z from "zod/mini";
import { unknownIn } from "../../../models/remote/wire/unknown-fields.js";
import type { Message, ToolCall } from "../../../runtime/prompt.js";
import { quote } from "../../../support/suggest.js";
import { badField } from "../../api-error.js";
import { nonEmptyText, parsePart, record } from "../fields.js";
import { type PackedExtras, unpackExtras, withExtras } from "../packed-extras.js";
import type { Recipient } from "../protocol.js";
import { type ChatPart, cannotHonour, contentOfParts, dropFields } from "../request-parts.js";
import type { RecentItems } from "./recent-items.js";

const text = z.nullish(z.string());
const content = z.union([z.string(), z.array(record)]);
const texts = z.nullish(z.array(z.object({ text: z.string() })));

const message = z.object({ role: z.enum(["system", "developer", "user", "assistant"]), content });
const call = z.object({ call_id: nonEmptyText, name: nonEmptyText, arguments: z.string() });
const output = z.object({ call_id: nonEmptyText, output: content });
const reasoning = z.object({ summary: texts, content: texts, encrypted_content: text });
const reference = z.object({ id: z.string() });
const part = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["input_text", "output_text", "text"]), text: z.string() }),
  z.object({ type: z.literal("refusal"), refusal: z.string() }),
  z.object({ type: z.literal("input_image"), image_url: z.string(), detail: text }),
  z.object({ type: z.literal("input_file"), file_data: z.string(), filename: text }),
]);

const WANTED = {
  message: "A message has the role system, developer, user or assistant, and text or parts as its content.",
  call: "A function_call has call_id, name and arguments.",
  output: "A function_call_output has call_id, and text or parts as its output.",
  reasoning: "A reasoning item has a summary of { type, text } objects.",
  reference: "An item_reference has an id.",
  part: "A part is input_text, output_text, refusal, input_image with image_url, or input_file with file_data.",
};

/** Those that are read, and those that only describe an item that a client sends back. */
const KNOWN_FIELDS = new Set([
  ...[message, call, output, reasoning, ...part.def.options].flatMap(({ shape }) => Object.keys(shape)),
  ...["id", "status", "phase", "annotations", "logprobs", "parsed", "parsed_arguments"],
]);

/** A reference is a few bytes, so without a bound a small body could stand for a vast prompt. */
const MAX_REFERENCED_CHARACTERS = 2 ** 23;

export const itemType = ({ type, role }: Record<string, unknown>): unknown =>
  type ?? (role ? "message" : "item_reference");

/** What a model wrote in one turn is several items here, and one message to the core. */
interface ModelTurn {
  texts: string[];
  thoughts: string[];
  toolCalls: ToolCall[];
  packs: PackedExtras[];
}

export class InputReader {
  private readonly messages: Message[] = [];
  private openTurn: ModelTurn | undefined;
  private referenced = 0;

  constructor(
    private readonly recent: RecentItems,
    private readonly recipient: Recipient,
    private readonly dropped: Set<string>,
  ) {}

  read(items: readonly Record<string, unknown>[]): Message[] {
    for (const [index, item] of items.entries()) this.readItem(item, `input[${index}]`);
    this.closeTurn();
    return this.messages;
  }

  private get turn(): ModelTurn {
    this.openTurn ??= { texts: [], thoughts: [], toolCalls: [], packs: [] };
    return this.openTurn;
  }

  private closeTurn(): void {
    if (!this.openTurn) return;
    const { texts, thoughts, toolCalls, packs } = this.openTurn;
    this.openTurn = undefined;
    if (texts.length === 0 && toolCalls.length === 0) return;
    const turn: Message = { role: "assistant", content: texts.join("\n"), ...(toolCalls.length > 0 && { toolCalls }) };
    this.messages.push(withExtras(turn, thoughts.join("\n\n"), packs));
  }

  private add(message: Message): void {
    this.closeTurn();
    this.messages.push(message);
  }

  private readItem(item: Record<string, unknown>, at: string): void {
    const type = itemType(item);
    dropFields(this.dropped, unknownIn(item, KNOWN_FIELDS) ?? {}, "input[].");
    if (type === "message") this.readMessage(item, at);
    else if (type === "reasoning") this.readReasoning(item, at);
    else if (type === "item_reference") this.readReference(item, at);
    else if (type === "function_call") {
      const { call_id: id, ...called } = parsePart(call, item, at, WANTED.call);
      this.turn.toolCalls.push({ id, ...called });
    } else if (type === "function_call_output") {
      const given = parsePart(output, item, at, WANTED.output);
      this.add({ role: "tool", toolCallId: given.call_id, ...this.contentOf(given.output, `${at}.output`) });
    } else {
      const what = `does not read an item of type ${typeof type === "string" ? quote(type) : "other than a string"}`;
      throw cannotHonour(`${at}.type`, what, "Send messages, reasoning, function calls and their outputs.");
    }
  }

  private readMessage(item: Record<string, unknown>, at: string): void {
    const { role, content } = parsePart(message, item, at, WANTED.message);
    const read = this.contentOf(content, `${at}.content`);
    if (role !== "assistant") this.add({ role: role === "developer" ? "system" : role, ...read });
    else if (read.attachments) throw badField(`${at}.content`, `${at} is the assistant's, so it can hold only text.`);
    else this.turn.texts.push(read.content);
  }

  private readReasoning(item: Record<string, unknown>, at: string): void {
    const { summary, content, encrypted_content: opaque } = parsePart(reasoning, item, at, WANTED.reasoning);
    this.turn.thoughts.push(...((content?.length ? content : summary) ?? []).map((each) => each.text));
    const pack = opaque ? unpackExtras(opaque) : undefined;
    if (pack) this.turn.packs.push(pack);
    else if (opaque) this.dropped.add("input[].encrypted_content");
  }

  private readReference(item: Record<string, unknown>, at: string): void {
    const found = this.recent.find(parsePart(reference, item, at, WANTED.reference).id);
    if (found === undefined) {
      const what = "keeps only the items that it wrote lately, and this item_reference names none of them";
      throw cannotHonour(`${at}.id`, what, "Send the item itself, as clients do under store: false.");
    }
    this.referenced += found.length;
    if (this.referenced > MAX_REFERENCED_CHARACTERS)
      throw badField("input", "The items that input refers to are too long in all. Send fewer.", "over_limit");
    this.readItem(JSON.parse(found), at);
  }

  private contentOf(given: z.infer<typeof content>, at: string): Pick<Message, "content" | "attachments"> {
    if (typeof given === "string") return { content: given };
    const parts = given.map((each, index) => this.readPart(each, `${at}[${index}]`));
    return contentOfParts(parts, at, this.recipient);
  }

  private readPart(given: Record<string, unknown>, at: string): ChatPart {
    const stored = ["file_id", "file_url"].find((name) => given[name] != null);
    if (stored) throw cannotHonour(`${at}.${stored}`, "fetches no file", "Send its data.");
    const read = parsePart(part, given, at, WANTED.part);
    dropFields(this.dropped, unknownIn(given, KNOWN_FIELDS) ?? {}, "input[].content[].");
    if (read.type === "input_image")
      return { type: "image_url", image_url: { url: read.image_url, detail: read.detail ?? undefined } };
    if (read.type === "input_file")
      return { type: "file", file: { file_data: read.file_data, filename: read.filename ?? undefined } };
    return { type: "text", text: read.type === "refusal" ? read.refusal : read.text };
  }
}
