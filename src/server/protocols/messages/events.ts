import type { CompletionChoice } from "../../run-plans.js";
import type { PartEvents } from "../part-stream.js";
import type { ProtocolCall } from "../protocol.js";
import { billOf, details, type ReplyPart } from "../reply-parts.js";
import { anthropicMessage, callInput, contentBlockOf, messageCounts, messageEnding } from "./message.js";

/** The events of a streamed message. */
export class MessageEvents implements PartEvents {
  private index = 0;

  constructor(private readonly call: ProtocolCall) {}

  begin(): void {
    this.call.exchange.event({ type: "message_start", message: anthropicMessage(this.call) });
  }

  open(part: ReplyPart): void {
    // A block with no text comes whole. Any other begins empty, and its signature comes last.
    const start = part.text === "" ? part : { ...part, text: "", packed: undefined };
    this.call.exchange.event({ type: "content_block_start", index: this.index, content_block: contentBlockOf(start) });
  }

  add({ kind }: ReplyPart, more: string): void {
    if (kind === "call") this.delta({ type: "input_json_delta", partial_json: JSON.stringify(callInput(more)) });
    else if (kind === "thinking") this.delta({ type: "thinking_delta", thinking: more });
    else this.delta({ type: "text_delta", text: more });
  }

  close(part: ReplyPart): void {
    if (part.kind === "thinking" && part.text !== "" && part.packed)
      this.delta({ type: "signature_delta", signature: part.packed });
    this.call.exchange.event({ type: "content_block_stop", index: this.index++ });
  }

  end(choice: CompletionChoice): void {
    const { exchange, request } = this.call;
    const [usage, thinkfold] = [messageCounts(billOf([choice])), details([choice], request.thinkfold.candidates)];
    exchange.event({ type: "message_delta", delta: messageEnding(choice), usage, thinkfold });
    exchange.event({ type: "message_stop" });
  }

  private delta(delta: object): void {
    this.call.exchange.event({ type: "content_block_delta", index: this.index, delta });
  }
}
