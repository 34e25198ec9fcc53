/** One streamed request with `n`, whose choices are the replies of several samples. They end together. */

import { sum } from "../../stats/mean.js";
import type { HttpHandler, HttpHeaders } from "../../support/http.js";
import { isObject } from "../../support/json-value.js";
import { AT_LIMIT, type Exchange, type Transport } from "./exchange.js";
import { countOf, fieldsOf, listOf, type RequestFields } from "./fields.js";
import type { HttpCall } from "./http/call.js";
import type { HttpFailure } from "./http/failure.js";
import { EventReader } from "./wire/event-reader.js";
import { countsIn } from "./wire/openai.js";
import type { Counts, WireReply } from "./wire/reply.js";

/** Whole numbers in proportion to the weights, which add up to the total. */
function sharesOf(total: number, weights: readonly number[]): number[] {
  const upTo = (count: number): number => Math.round((total * sum(weights.slice(0, count))) / sum(weights));
  return weights.map((_, index) => upTo(index + 1) - upTo(index));
}

/** The same, with none above `most`. A share that passed its sample's grant would be paid after others had spent it. */
function sharesWithin(most: number, total: number, weights: readonly number[]): number[] {
  const shares = sharesOf(total, weights);
  const over = shares.findIndex((share) => share > most);
  if (over < 0 || total > most * weights.length) return shares;
  return sharesWithin(most, total - most, weights.toSpliced(over, 1)).toSpliced(over, 0, most);
}

export class SharedRequest implements HttpHandler<HttpFailure> {
  private readonly call: HttpCall;
  private readonly replies: WireReply[];
  private readonly first: Exchange;
  /** Each chunk's usage is that of its own choice. */
  private readonly hasRunningCounts: boolean;
  private events: EventReader | undefined;
  private total: Counts | undefined;
  private lastIndex = 0;
  private hasLaterChoice = false;
  private error: unknown;
  private readonly retries = new Set<() => void>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly exchanges: readonly Exchange[],
    send: (handler: HttpHandler<HttpFailure>) => HttpCall,
    private readonly changed: () => void,
  ) {
    this.first = exchanges[0] as Exchange;
    this.replies = exchanges.map(({ reply }) => reply);
    this.hasRunningCounts = fieldsOf(this.first.composed.body.stream_options).continuous_usage_stats === true;
    this.call = send(this);
  }

  /** The server took `n`, and closed its stream after one reply. */
  get isIgnored(): boolean {
    const isClosed = this.events?.isDone === true || this.total !== undefined;
    return isClosed && !this.hasLaterChoice && this.first.reply.finish !== undefined;
  }

  /** It goes on for as long as any of its samples is wanted. */
  get isOpen(): boolean {
    return this.exchanges.some(({ outcome }) => !outcome);
  }

  /** After a failure its samples wait on one timer, so that they are sent together again. Gives a way to withdraw. */
  retryAfter(waitMs: number, retry: () => void): () => void {
    const { retries } = this;
    retries.add(retry);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const one of retries) one();
      retries.clear();
    }, waitMs);
    return () => {
      retries.delete(retry);
      if (retries.size === 0) clearTimeout(this.timer);
    };
  }

  transportFor(exchange: Exchange): Transport {
    const isFirst = exchange === this.first;
    return {
      shared: this,
      paysPrompt: isFirst,
      isBillable: () => this.call.billable && (isFirst || !this.isIgnored),
      cancel: () => {
        if (!this.isOpen) this.call.cancel();
      },
    };
  }

  head(_status: number, headers: HttpHeaders): void {
    this.events = new EventReader(headers, "events", (event) => this.read(event));
    for (const exchange of this.exchanges) exchange.opened(headers, this.events);
  }

  data(chunk: Buffer): boolean {
    const { events, replies } = this;
    if (!events || !this.isOpen) return true;
    const received = (): number => sum(replies.map((reply) => reply.received));
    const before = received();
    events.feed(chunk);
    const isCutShort = replies.some(({ cut, finish }) => cut && !finish);
    const isOver = replies.every(({ cut, finish }) => cut ?? finish);
    if (events.isDone || (isOver && this.total)) this.call.drain();
    // A choice that reasons unseen has until the first token's timeout, however soon the others begin.
    else if (received() > before && replies.every((one) => one.received > 0 || one.finish)) this.call.progress();
    if (events.isDone) this.conclude();
    else if (this.error || events.isGarbled || (isOver && isCutShort)) {
      this.conclude();
      this.call.cancel();
    } else this.changed();
    return true;
  }

  end(): void {
    this.events?.end();
    this.conclude();
  }

  fail(failure: HttpFailure): void {
    this.conclude(failure);
  }

  private read(event: RequestFields): void {
    const choices = listOf(event.choices);
    // llama.cpp's counts, which come with timings, are those of the choice that it spoke of last.
    const isOwnCount = isObject(event.timings) || (this.hasRunningCounts && choices.length === 1);
    if (!isOwnCount && isObject(event.usage)) {
      this.total = countsIn(event.usage);
      event.usage = undefined;
    }
    if (choices.length <= 1) this.readChoice(event, choices[0] ?? event);
    else for (const choice of choices) this.readChoice({ ...event, choices: [choice] }, choice);
  }

  private readChoice(event: RequestFields, choice: unknown): void {
    this.lastIndex = countOf(fieldsOf(choice).index) ?? this.lastIndex;
    this.hasLaterChoice ||= this.lastIndex > 0;
    const reply = this.replies[this.lastIndex];
    if (!reply || this.error) return;
    this.first.composed.route.read(event, reply);
    this.error = reply.error;
  }

  private conclude(broken?: HttpFailure): void {
    if (this.total) this.shareOut(this.total);
    for (const exchange of this.exchanges) {
      // An error spoils only the replies that were not whole.
      exchange.reply.error = exchange.reply.finish === undefined ? this.error : undefined;
      if (!exchange.outcome) exchange.conclude(broken);
    }
  }

  /** OpenAI counts only the total. A reply that met its limit is that long, and the rest goes by what each showed. */
  private shareOut({ generated, reasoning, ...prompt }: Counts): void {
    const { maxTokens } = this.first.composed;
    const replies = this.isIgnored ? this.replies.slice(0, 1) : this.replies;
    for (const reply of replies) reply.count(prompt);
    if (generated === undefined) return;
    const atLimit = replies.filter(({ finish = "", isCounted }) => AT_LIMIT.includes(finish) && !isCounted);
    const full = atLimit.length < replies.length && atLimit.length * maxTokens < generated ? atLimit : [];
    const rest = replies.filter((reply) => !full.includes(reply));
    // The end of text is a token too.
    const shown = rest.map(({ isCounted, tokens, received }) => (isCounted && tokens) || received + 1);
    const shares = sharesWithin(maxTokens, generated - full.length * maxTokens, shown);
    for (const reply of replies) reply.count({ generated: shares[rest.indexOf(reply)] ?? maxTokens });
    if (reasoning === undefined) return;
    const thoughts = sharesOf(
      reasoning,
      replies.map(({ tokens }) => tokens + 1),
    );
    for (const [index, reply] of replies.entries()) reply.count({ reasoning: thoughts[index] });
  }
}
