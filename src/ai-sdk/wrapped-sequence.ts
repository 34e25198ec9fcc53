/** A branch of a wrapped model. It can only write a reply from its start, in one call. */
import type { LanguageModelV3Content, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { checkAbilities } from "../runtime/extend-options.js";
import { estimateTokens } from "../runtime/limits/estimate-tokens.js";
import type { Connection, GenerateListener, GenerateRequest, Sequence } from "../runtime/model.js";
import type { Prompt, ToolCall } from "../runtime/prompt.js";
import type { SdkReply } from "./reply.js";
import type { Send } from "./stream.js";

/** A chat template's own tokens, and more than any provider bills for an image. */
const MAX_TOKENS = { message: 16, attachment: 4096 };

export interface Watcher {
  /** The call has left the queue, so it will be billed. */
  sent(): void;
  part: Send;
  /** It may yet turn out to be a failed one. */
  replied(reply: SdkReply): void;
}

export interface WrappedSequenceHost {
  connection: Pick<Connection, "traits" | "usage">;
  running: Set<WrappedSequence>;
  send(prompt: Prompt, request: GenerateRequest, signal: AbortSignal, watcher: Watcher): Promise<void>;
  wake(): void;
}

interface Generation {
  request: GenerateRequest;
  listener: GenerateListener;
  abort: AbortController;
  /** The reply's text as it came. A piece of reasoning or of a tool's input is an empty one: it only takes time. */
  pieces: string[];
  passed: number;
  characters: number;
  sent: boolean;
  reply?: SdkReply;
  ended?: { error?: unknown };
}

export function toolCallsOf(content: readonly LanguageModelV3Content[]): ToolCall[] {
  return content.flatMap((part) =>
    part.type === "tool-call" && !part.providerExecuted
      ? [{ id: part.toolCallId, name: part.toolName, arguments: part.input }]
      : [],
  );
}

export function textIn(content: readonly LanguageModelV3Content[]): string {
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

const lengthOf = (part: LanguageModelV3Content): number =>
  part.type === "tool-call" ? part.input.length : "text" in part ? part.text.length : 0;

export class WrappedSequence implements Sequence {
  readonly thought = "none";
  readonly read = [];
  private generation: Generation | undefined;

  constructor(
    private readonly host: WrappedSequenceHost,
    private readonly prompt: Prompt,
    /** Shared with its forks: what the provider counted for this prompt, once one of them knows. */
    private readonly known: { promptTokens?: number | undefined } = {},
  ) {}

  generate(request: GenerateRequest, listener: GenerateListener): void {
    const { host, known } = this;
    if (request.stepEnd !== undefined) checkAbilities(["continuation"], host.connection.traits);
    const abort = new AbortController();
    const generation: Generation = { request, listener, abort, pieces: [], passed: 0, characters: 0, sent: false };
    const end = (ended: Generation["ended"]): void => {
      generation.ended = ended;
      host.wake();
    };
    this.generation = generation;
    host.running.add(this);
    host
      .send(this.prompt, request, abort.signal, {
        sent: () => {
          generation.sent = true;
        },
        part: (part) => this.take(generation, part),
        replied: (reply) => {
          known.promptTokens ??= reply.usage.inputTokens.total;
          generation.reply = reply;
          generation.characters = reply.content.reduce((sum, part) => sum + lengthOf(part), 0);
          if (generation.pieces.length === 0) generation.pieces.push(textIn(reply.content));
        },
      })
      .then(
        () => end({}),
        (error: unknown) => end({ error }),
      );
  }

  /** Passes on the next piece, or the end. False if there is neither yet. */
  step(): boolean {
    const { generation } = this;
    if (!generation) return false;
    const { listener, pieces, ended, reply } = generation;
    if (generation.passed < pieces.length) {
      listener.token(pieces[generation.passed++] as string, {});
      return true;
    }
    if (!ended) return false;
    const tokens = this.bill(generation);
    if ("error" in ended || !reply) {
      listener.lose(ended.error, tokens - generation.passed);
      return true;
    }
    const toolCalls = toolCallsOf(reply.content);
    const { unified } = reply.finishReason;
    listener.end({
      finish: unified === "length" ? "length" : "end",
      tokens,
      toolCalls: toolCalls.length > 0 ? toolCalls : undefined,
      metadata: unified === "content-filter" ? { filtered: true } : undefined,
    });
    return true;
  }

  halt(): number {
    const { generation } = this;
    return generation ? this.bill(generation) - generation.passed : 0;
  }

  /** No tokeniser makes more tokens than bytes. */
  promptBound(): number {
    const attachments = this.prompt.messages.reduce((sum, message) => sum + (message.attachments?.length ?? 0), 0);
    const framing = this.prompt.messages.length * MAX_TOKENS.message + attachments * MAX_TOKENS.attachment;
    return this.known.promptTokens ?? Buffer.byteLength(JSON.stringify(this.prompt)) + framing;
  }

  get isPromptUnsure(): boolean {
    return this.known.promptTokens === undefined;
  }

  append(): void {
    checkAbilities(["continuation"], this.host.connection.traits);
  }

  fork(): Sequence {
    return new WrappedSequence(this.host, this.prompt, this.known);
  }

  release(): void {
    this.halt();
  }

  private take(generation: Generation, part: LanguageModelV3StreamPart): void {
    if (!("delta" in part) || part.delta === "") return;
    generation.pieces.push(part.type === "text-delta" ? part.delta : "");
    generation.characters += part.delta.length;
    this.host.wake();
  }

  /** Ends the call and bills its prompt. Gives the tokens that it generated. */
  private bill({ abort, request, sent, pieces, characters, reply, ended }: Generation): number {
    const { usage } = this.host.connection;
    this.generation = undefined;
    this.host.running.delete(this);
    abort.abort();
    const wasRefused = ended !== undefined && pieces.length === 0;
    if (!sent || wasRefused) return 0;
    const { inputTokens, outputTokens } = reply?.usage ?? {};
    usage.promptTokens +=
      inputTokens?.total ?? this.known.promptTokens ?? estimateTokens(JSON.stringify(this.prompt).length);
    usage.cachedTokens += inputTokens?.cacheRead ?? 0;
    usage.estimated ||= inputTokens?.total === undefined || !outputTokens?.total;
    // A reply is at least its end-of-text token, so a count of 0 is a provider's way to give none.
    if (outputTokens?.total) return outputTokens.total;
    const estimate = Math.min(request.maxTokens, Math.max(pieces.length, estimateTokens(characters)));
    // Nothing says whether this provider reasons unseen, so the caps lose the whole limit.
    usage.hiddenTokens = (usage.hiddenTokens ?? 0) + request.maxTokens - estimate;
    return estimate;
  }
}
