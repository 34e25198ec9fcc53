import type { Written } from "../../runtime/text/live-text.js";
import type { HttpExchange } from "../http/exchange.js";
import type { CompletionChoice, ReplyStream } from "../run-plans.js";
import { isCutOff, partsOfReply, type ReplyPart } from "./reply-parts.js";

/** A protocol's events for a reply that is a list of parts. One part is open at a time. */
export interface PartEvents {
  begin(): void;
  open(part: ReplyPart): void;
  add(part: ReplyPart, more: string): void;
  /** `part` has all its text by now. */
  close(part: ReplyPart): void;
  end(choice: CompletionChoice): void;
}

/** It begins with its first token or keep-alive, so that an early failure keeps its status. */
export class PartStream implements ReplyStream {
  private current: ReplyPart | undefined;

  constructor(
    private readonly exchange: HttpExchange,
    private readonly events: PartEvents,
    keepAliveSeconds: number,
  ) {
    exchange.keepAlive(keepAliveSeconds, () => {
      this.begin();
      exchange.write(": keep-alive\n\n");
    });
  }

  text(_choice: number, { thinking, reply }: Written): void {
    if (thinking !== "") this.extend("thinking", thinking);
    if (reply !== "") this.extend("text", reply);
  }

  end([choice]: readonly [CompletionChoice]): void {
    const { exchange, events } = this;
    if (this.current?.kind === "text") {
      this.current.annotations = choice.annotations;
      this.current.isCut = isCutOff(choice);
    }
    for (const part of partsOfReply(choice)) {
      this.switchTo(part);
      if (part.text !== "") events.add(part, part.text);
    }
    this.switchTo(undefined);
    events.end(choice);
    if (!exchange.isOver) exchange.response.end();
  }

  private begin(): void {
    if (!this.exchange.streaming) this.events.begin();
  }

  private extend(kind: "thinking" | "text", more: string): void {
    const part: ReplyPart = this.current?.kind === kind ? this.current : { kind, text: "" };
    if (part !== this.current) this.switchTo(part);
    part.text += more;
    this.events.add(part, more);
  }

  private switchTo(part: ReplyPart | undefined): void {
    this.begin();
    if (this.current) this.events.close(this.current);
    this.current = part;
    if (part) this.events.open(part);
  }
}
