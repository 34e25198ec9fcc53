/** A result as a response of OpenAI's Responses API. */
import { fieldsOf } from "../../../models/remote/fields.js";
import type { CompletionChoice } from "../../run-plans.js";
import type { ProtocolCall } from "../protocol.js";
import { billOf, details, modelNameOf, newId, nowInSeconds, type ReplyPart } from "../reply-parts.js";
import type { RecentItems } from "./recent-items.js";
import type { ResponsesRequest } from "./request.js";

export type OutputItem = { id: string } & Record<string, unknown>;

const ID_PREFIXES = { thinking: "rs_", text: "msg_", refusal: "msg_", call: "fc_" };
const INCOMPLETE: Record<string, string> = { length: "max_output_tokens", content_filter: "content_filter" };

export const newItemId = ({ kind }: ReplyPart): string => newId(ID_PREFIXES[kind]);

/** In the chat format a citation's fields are one level down. */
function citationsOf(annotations: readonly unknown[] = []): object[] {
  return annotations
    .map(fieldsOf)
    .flatMap(({ type, url_citation }) => (type === "url_citation" ? [{ type, ...fieldsOf(url_citation) }] : []));
}

/** A thought goes in its item's summary, as that is where clients look. */
export function innerPartOf(part: Exclude<ReplyPart, { kind: "call" }>): object {
  const { text } = part;
  if (part.kind === "thinking") return { type: "summary_text", text };
  if (part.kind === "refusal") return { type: "refusal", refusal: text };
  return { type: "output_text", text, annotations: citationsOf(part.annotations), logprobs: [] };
}

/** An item that is in progress has no text yet. */
export function itemOf(part: ReplyPart, id: string, status: "in_progress" | "completed" | "incomplete"): OutputItem {
  const isDone = status !== "in_progress";
  if (part.kind === "call")
    return { id, type: "function_call", status, call_id: part.id, name: part.name, arguments: isDone ? part.text : "" };
  if (part.kind !== "thinking")
    return { id, type: "message", status, role: "assistant", content: isDone ? [innerPartOf(part)] : [] };
  const summary = isDone && part.text !== "" ? [innerPartOf(part)] : [];
  return { id, type: "reasoning", summary, encrypted_content: part.packed };
}

/** One response, from its start to its end. */
export class ResponseDraft {
  readonly output: OutputItem[] = [];
  private readonly id = newId("resp_");
  private readonly createdAt = nowInSeconds();

  constructor(
    private readonly call: ProtocolCall<ResponsesRequest>,
    private readonly recent: RecentItems,
  ) {}

  add(part: ReplyPart, id = newItemId(part)): OutputItem {
    const item = itemOf(part, id, part.isCut ? "incomplete" : "completed");
    this.output.push(item);
    if (this.call.request.store !== false) this.recent.keep(item);
    return item;
  }

  begun(): object {
    const { request } = this.call;
    return {
      id: this.id,
      object: "response",
      created_at: this.createdAt,
      status: "in_progress",
      model: modelNameOf(this.call),
      output: [],
      error: null,
      incomplete_details: null,
      instructions: request.instructions ?? null,
      max_output_tokens: request.max_output_tokens ?? null,
      metadata: request.metadata ?? {},
      parallel_tool_calls: request.parallel_tool_calls ?? true,
      temperature: request.temperature ?? null,
      top_p: request.top_p ?? null,
      text: { format: { type: "text" }, ...request.text },
      tool_choice: request.tool_choice ?? "auto",
      tools: request.tools?.map((tool) => ({ parameters: null, strict: null, ...tool })) ?? [],
      // It cannot be fetched or continued by its id.
      store: false,
    };
  }

  ended(choice: CompletionChoice): { status: string } & Record<string, unknown> {
    const { promptTokens, generatedTokens, cachedTokens, cacheWriteTokens, reasoningTokens } = billOf([choice]);
    const reason = INCOMPLETE[choice.finish];
    return {
      ...this.begun(),
      status: reason ? "incomplete" : "completed",
      incomplete_details: reason ? { reason } : null,
      output: this.output,
      usage: {
        input_tokens: promptTokens,
        input_tokens_details: { cached_tokens: cachedTokens, cache_write_tokens: cacheWriteTokens },
        output_tokens: generatedTokens,
        output_tokens_details: { reasoning_tokens: reasoningTokens },
        total_tokens: promptTokens + generatedTokens,
      },
      thinkfold: details([choice], this.call.request.thinkfold.candidates),
    };
  }
}
