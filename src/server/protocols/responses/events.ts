import type { HttpExchange } from "../../http/exchange.js";
import type { CompletionChoice } from "../../run-plans.js";
import type { PartEvents } from "../part-stream.js";
import type { ReplyPart } from "../reply-parts.js";
import { innerPartOf, itemOf, newItemId, type ResponseDraft } from "./response.js";

/** For each kind of part: what its events are called, where in its item they point, and its whole text's field. */
const KINDS = {
  thinking: { text: "reasoning_summary_text", part: "reasoning_summary_part", at: { summary_index: 0 }, field: "text" },
  text: { text: "output_text", part: "content_part", at: { content_index: 0, logprobs: [] }, field: "text" },
  refusal: { text: "refusal", part: "content_part", at: { content_index: 0 }, field: "refusal" },
  call: { text: "function_call_arguments", part: "", at: {}, field: "arguments" },
};

/** The events of a streamed response. */
export class ResponseEvents implements PartEvents {
  private itemId = "";
  private hasInnerPart = false;

  constructor(
    private readonly exchange: HttpExchange,
    private readonly draft: ResponseDraft,
  ) {}

  begin(): void {
    const response = this.draft.begun();
    this.send("created", { response });
    this.send("in_progress", { response });
  }

  open(part: ReplyPart): void {
    this.itemId = newItemId(part);
    this.hasInnerPart = false;
    const item = itemOf(part, this.itemId, "in_progress");
    this.send("output_item.added", { output_index: this.draft.output.length, item });
    // A thought that only carries an upstream's fields has no summary.
    if (part.kind !== "thinking") this.openInnerPart(part);
  }

  add(part: ReplyPart, delta: string): void {
    this.openInnerPart(part);
    this.sendOf(part, `${KINDS[part.kind].text}.delta`, { delta });
  }

  close(part: ReplyPart): void {
    const names = KINDS[part.kind];
    if (part.kind === "call") this.sendOf(part, `${names.text}.done`, { name: part.name, [names.field]: part.text });
    else if (this.hasInnerPart) {
      this.sendOf(part, `${names.text}.done`, { [names.field]: part.text });
      this.sendOf(part, `${names.part}.done`, { part: innerPartOf(part), logprobs: undefined });
    }
    const output_index = this.draft.output.length;
    this.send("output_item.done", { output_index, item: this.draft.add(part, this.itemId) });
  }

  end(choice: CompletionChoice): void {
    const response = this.draft.ended(choice);
    this.send(response.status, { response });
  }

  private openInnerPart(part: ReplyPart): void {
    if (this.hasInnerPart || part.kind === "call") return;
    this.hasInnerPart = true;
    const empty = innerPartOf({ kind: part.kind, text: "" });
    this.sendOf(part, `${KINDS[part.kind].part}.added`, { part: empty, logprobs: undefined });
  }

  private sendOf({ kind }: ReplyPart, name: string, fields: object): void {
    this.send(name, { item_id: this.itemId, output_index: this.draft.output.length, ...KINDS[kind].at, ...fields });
  }

  private send(name: string, fields: object): void {
    this.exchange.event({ type: `response.${name}`, sequence_number: this.exchange.eventCount, ...fields });
  }
}
