/** Anthropic's turns and their blocks, as messages. */
import * as z from "zod/mini";
import { unknownIn } from "../../../models/remote/wire/unknown-fields.js";
import type { Message, ToolCall } from "../../../runtime/prompt.js";
import { quote } from "../../../support/suggest.js";
import { badField } from "../../api-error.js";
import { nonEmptyText, parsePart, record } from "../fields.js";
import { type PackedExtras, unpackExtras, withExtras } from "../packed-extras.js";
import type { Recipient } from "../protocol.js";
import { type ChatPart, cannotHonour, contentOfParts, dropFields } from "../request-parts.js";

const content = z.union([z.string(), z.array(record)]);
const turn = z.object({ role: z.enum(["user", "assistant", "system"]), content });
const source = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["base64", "text"]), media_type: z.string(), data: z.string() }),
  z.object({ type: z.literal("url"), url: z.string() }),
]);
const block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), source }),
  z.object({ type: z.literal("document"), source, title: z.nullish(z.string()) }),
  z.object({ type: z.literal("thinking"), thinking: z.string(), signature: z.nullish(z.string()) }),
  z.object({ type: z.literal("redacted_thinking"), data: z.string() }),
  z.object({ type: z.literal("tool_use"), id: nonEmptyText, name: nonEmptyText, input: record }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: nonEmptyText,
    content: z.nullish(content),
    is_error: z.nullish(z.boolean()),
  }),
]);

type Content = z.infer<typeof content>;
type Block = z.infer<typeof block> & { at: string; cacheMark: unknown };

const WANTED = {
  turn: "A message has the role user or assistant, and text or blocks as its content.",
  block:
    "thinkfold reads the blocks text, thinking, redacted_thinking, tool_use and tool_result, and an image or a " +
    "document whose source is base64, text or url.",
};

/** Those that are read, and those that only describe a block that a client sends back. */
const KNOWN_FIELDS = new Set([
  ...block.def.options.flatMap(({ shape }) => Object.keys(shape)),
  ...["cache_control", "caller", "parsed_output"],
]);

/** As a part in OpenAI's chat format. */
function chatPartOf(read: Block): ChatPart {
  if (read.type === "text") return { type: "text", text: read.text };
  if (read.type !== "image" && read.type !== "document")
    throw badField(`${read.at}.type`, `${read.at} is a ${quote(read.type)} block, which this role cannot have.`);
  const { source } = read;
  if (source.type === "text") return { type: "text", text: source.data };
  const url = source.type === "url" ? source.url : `data:${source.media_type};base64,${source.data}`;
  if (read.type === "image") return { type: "image_url", image_url: { url } };
  if (source.type === "url") throw cannotHonour(`${read.at}.source`, "fetches no file", "Send its data.");
  return { type: "file", file: { file_data: url, filename: read.title ?? "document.pdf" } };
}

export class TurnReader {
  constructor(
    private readonly recipient: Recipient,
    private readonly dropped: Set<string>,
  ) {}

  system(given: Content, at: string): Message {
    return this.message("system", this.blocksOf(given, at), at);
  }

  read(given: Record<string, unknown>, at: string): Message[] {
    const { role, content } = parsePart(turn, given, at, WANTED.turn);
    const blocks = this.blocksOf(content, `${at}.content`);
    if (role === "assistant") return [this.modelTurn(blocks, `${at}.content`)];
    // Each result is a message of its own, and comes before whatever else the user says.
    const results = blocks.flatMap((each) => (each.type === "tool_result" ? this.toolResult(each) : []));
    const rest = blocks.filter(({ type }) => type !== "tool_result");
    return rest.length === 0 && results.length > 0 ? results : [...results, this.message(role, rest, `${at}.content`)];
  }

  private blocksOf(given: Content, at: string): Block[] {
    return (typeof given === "string" ? [{ type: "text", text: given }] : given).map((each, index) => {
      const read = parsePart(block, each, `${at}[${index}]`, WANTED.block);
      dropFields(this.dropped, unknownIn(each, KNOWN_FIELDS) ?? {}, "content[].");
      return { ...read, at: `${at}[${index}]`, cacheMark: "cache_control" in each ? each.cache_control : undefined };
    });
  }

  /** Only Anthropic's API needs telling what to cache, and other servers may refuse the field. */
  private marked(message: Message, blocks: readonly Block[]): Message {
    const mark = blocks.findLast(({ cacheMark }) => cacheMark)?.cacheMark;
    if (!mark || !this.recipient.isNative) return message;
    return { ...message, extra: { ...message.extra, cache_control: mark } };
  }

  private message(role: Message["role"], blocks: readonly Block[], at: string): Message {
    return this.marked({ role, ...contentOfParts(blocks.map(chatPartOf), at, this.recipient) }, blocks);
  }

  private toolResult(result: Extract<Block, { type: "tool_result" }>): Message {
    const at = `${result.at}.content`;
    const read = this.message("tool", this.blocksOf(result.content ?? [], at), at);
    // No other format has a flag for it.
    const content = result.is_error ? `Error: ${read.content}` : read.content;
    return this.marked({ ...read, content, toolCallId: result.tool_use_id }, [result]);
  }

  private modelTurn(blocks: readonly Block[], at: string): Message {
    const thoughts: string[] = [];
    const packs: PackedExtras[] = [];
    const toolCalls: ToolCall[] = [];
    const rest: Block[] = [];
    for (const each of blocks) {
      if (each.type === "tool_use") {
        toolCalls.push({ id: each.id, name: each.name, arguments: JSON.stringify(each.input) });
      } else if (each.type === "thinking" || each.type === "redacted_thinking") {
        if (each.type === "thinking") thoughts.push(each.thinking);
        const opaque = each.type === "thinking" ? each.signature : each.data;
        const pack = opaque ? unpackExtras(opaque) : undefined;
        if (pack) packs.push(pack);
        else if (opaque) this.dropped.add(`content[].${each.type === "thinking" ? "signature" : "data"}`);
      } else rest.push(each);
    }
    const written: Message = { ...this.message("assistant", rest, at), ...(toolCalls.length > 0 && { toolCalls }) };
    return this.marked(withExtras(written, thoughts.join("\n\n"), packs), blocks);
  }
}
