import type { ProgressEvent } from "../../../runtime/events.js";
import type { Written } from "../../../runtime/text/live-text.js";
import type { HttpExchange } from "../../http/exchange.js";
import type { CompletionChoice, ReplyStream } from "../../run-plans.js";
import type { ProtocolCall } from "../protocol.js";
import { details } from "../reply-parts.js";
import { envelopeFor, wireCall, wireUsage } from "./completion.js";
import type { ChatRequest } from "./request.js";

/** Progress comes for every token of every branch, so it is sent in batches. */
const EVENT_BATCH_MS = 40;

/** A streamed completion. It begins with its first token or keep-alive, so that an early failure keeps its status. */
export class ChunkStream implements ReplyStream {
  private events: ProgressEvent[] = [];
  private readonly exchange: HttpExchange;
  private readonly request: ChatRequest;
  private readonly envelope: object;

  constructor(call: ProtocolCall<ChatRequest>) {
    const { exchange, request, settings } = call;
    this.exchange = exchange;
    this.request = request;
    this.envelope = envelopeFor(call);
    exchange.keepAlive(settings.keepAlive, () => {
      this.begin();
      exchange.write(": keep-alive\n\n");
    });
  }

  begin(): void {
    if (this.exchange.streaming) return;
    const { n = 1 } = this.request;
    for (let index = 0; index < n; index++) this.delta(index, { role: "assistant", content: "" });
  }

  text(index: number, { thinking, reply }: Written): void {
    this.begin();
    if (thinking !== "") this.delta(index, { reasoning_content: thinking });
    if (reply !== "") this.delta(index, { content: reply });
  }

  progress(event: ProgressEvent): void {
    if (this.events.push(event) === 1) setTimeout(() => this.flushEvents(), EVENT_BATCH_MS);
  }

  end(choices: readonly CompletionChoice[]): void {
    const { stream_options: wishes, thinkfold: own } = this.request;
    this.begin();
    this.flushEvents();
    for (const [index, choice] of choices.entries()) {
      const { result, isStreamed, toolCalls = [], refusal, annotations, extra, finish } = choice;
      if (!isStreamed) this.text(index, { thinking: result.thinking ?? "", reply: result.text });
      if (refusal || annotations || extra) this.delta(index, { ...extra, refusal, annotations });
      for (const [position, call] of toolCalls.entries()) {
        this.delta(index, { tool_calls: [{ index: position, ...wireCall(call) }] });
      }
      const thinkfold = index === choices.length - 1 ? details(choices, own.candidates) : undefined;
      this.chunk({ choices: [{ index, delta: {}, logprobs: null, finish_reason: finish }], thinkfold });
    }
    if (wishes?.include_usage) this.chunk({ choices: [], usage: wireUsage(choices) });
    if (!this.exchange.isOver) this.exchange.response.end("data: [DONE]\n\n");
  }

  private flushEvents(): void {
    if (this.events.length === 0) return;
    this.begin();
    this.chunk({ choices: [], thinkfold: { events: this.events } });
    this.events = [];
  }

  private delta(index: number, delta: object): void {
    this.chunk({ choices: [{ index, delta, logprobs: null, finish_reason: null }] });
  }

  private chunk(fields: object): void {
    const usage = this.request.stream_options?.include_usage ? null : undefined;
    const chunk = { ...this.envelope, object: "chat.completion.chunk", usage, ...fields };
    this.exchange.write(`data: ${JSON.stringify(chunk)}\n\n`);
  }
}
