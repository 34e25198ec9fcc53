/** A sequence of a wrapped model. It can only write a reply from its start, in one call. */
import type { LanguageModelV3Content, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { BufferedConnection, BufferedGeneration, type RequestUsage } from "../models/remote/buffered.js";
import { checkAbilities } from "../runtime/extend-options.js";
import { estimateTokens } from "../runtime/limits/estimate-tokens.js";
import type { GenerateListener, GenerateRequest, ModelTraits, Sequence } from "../runtime/model.js";
import type { Prompt, ToolCall } from "../runtime/prompt.js";
import type { SdkReply } from "./reply.js";

/** A chat template's own tokens, and more than any provider bills for an image. */
const MAX_TOKENS = { message: 16, attachment: 4096 };

export interface CallListener {
  /** The call has left the queue, so it will be billed. */
  sent(): void;
  part(part: LanguageModelV3StreamPart): void;
  /** It may yet turn out to be a failed one. */
  replied(reply: SdkReply): void;
}

type SendCall = (
  prompt: Prompt,
  request: GenerateRequest,
  signal: AbortSignal,
  listener: CallListener,
) => Promise<void>;

/** Shared by a sequence and its forks. `tokens` is the provider's count, once one of them has it. */
interface CountedPrompt {
  prompt: Prompt;
  tokens?: number | undefined;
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

class WrappedGeneration extends BufferedGeneration implements CallListener {
  private readonly abort = new AbortController();
  /** The reply's text as it came. A piece of reasoning or of a tool's input is an empty one: it only takes time. */
  private readonly pieces: string[] = [];
  private characters = 0;
  private isSent = false;
  private reply: SdkReply | undefined;
  private outcome: { error?: unknown } | undefined;

  constructor(
    private readonly connection: WrappedConnection,
    private readonly counted: CountedPrompt,
    private readonly request: GenerateRequest,
    listener: GenerateListener,
  ) {
    super(connection.usage, listener);
    const end = (outcome: { error?: unknown }): void => {
      this.outcome = outcome;
      connection.changed();
    };
    connection.send(counted.prompt, request, this.abort.signal, this).then(
      () => end({}),
      (error: unknown) => end({ error }),
    );
  }

  sent(): void {
    this.isSent = true;
  }

  part(part: LanguageModelV3StreamPart): void {
    if (!("delta" in part) || part.delta === "") return;
    this.pieces.push(part.type === "text-delta" ? part.delta : "");
    this.characters += part.delta.length;
    this.connection.changed();
  }

  replied(reply: SdkReply): void {
    this.counted.tokens ??= reply.usage.inputTokens.total;
    this.reply = reply;
    this.characters = reply.content.reduce((sum, part) => sum + lengthOf(part), 0);
    if (this.pieces.length === 0) this.pieces.push(textIn(reply.content));
  }

  deliver(): boolean {
    const { listener, pieces, outcome, reply } = this;
    if (this.delivered < pieces.length) {
      listener.token(pieces[this.delivered++] as string, {});
      return true;
    }
    if (!outcome) return false;
    if ("error" in outcome || !reply) return this.lose(outcome.error);
    const toolCalls = toolCallsOf(reply.content);
    const { unified } = reply.finishReason;
    this.isOver = true;
    listener.end({
      finish: unified === "length" ? "length" : "end",
      tokens: this.bill(),
      toolCalls: toolCalls.length > 0 ? toolCalls : undefined,
      metadata: unified === "content-filter" ? { filtered: true } : undefined,
    });
    return true;
  }

  protected closeRequest(): RequestUsage | undefined {
    const { counted, pieces, request } = this;
    this.abort.abort();
    const wasRefused = this.outcome !== undefined && pieces.length === 0;
    if (!this.isSent || wasRefused) return undefined;
    const { inputTokens, outputTokens } = this.reply?.usage ?? {};
    // A reply is at least its end-of-text token, so a count of 0 is a provider's way to give none.
    const count = outputTokens?.total || undefined;
    return {
      promptTokens: inputTokens?.total ?? counted.tokens ?? estimateTokens(JSON.stringify(counted.prompt).length),
      cachedTokens: inputTokens?.cacheRead,
      cacheWriteTokens: inputTokens?.cacheWrite,
      reasoningTokens: outputTokens?.reasoning,
      generatedTokens: count ?? Math.min(request.maxTokens, Math.max(pieces.length, estimateTokens(this.characters))),
      // Nothing says whether this provider reasons unseen, so with no count the caps lose the whole limit.
      maxGeneratedTokens: count ?? request.maxTokens,
      isExact: inputTokens?.total !== undefined && count !== undefined,
    };
  }
}

class WrappedSequence implements Sequence {
  readonly thought = "none";
  readonly read = [];
  private generation: WrappedGeneration | undefined;

  constructor(
    private readonly connection: WrappedConnection,
    private readonly counted: CountedPrompt,
  ) {}

  generate(request: GenerateRequest, listener: GenerateListener): void {
    const { connection } = this;
    if (request.stepEnd !== undefined) checkAbilities(["continuation"], connection.traits);
    this.generation = new WrappedGeneration(connection, this.counted, request, listener);
    connection.generating.add(this.generation);
  }

  halt(): number {
    return this.generation?.halt() ?? 0;
  }

  /** No tokeniser makes more tokens than bytes. */
  promptBound(): number {
    const { prompt, tokens } = this.counted;
    const attachments = prompt.messages.reduce((sum, message) => sum + (message.attachments?.length ?? 0), 0);
    const framing = prompt.messages.length * MAX_TOKENS.message + attachments * MAX_TOKENS.attachment;
    return tokens ?? Buffer.byteLength(JSON.stringify(prompt)) + framing;
  }

  get isPromptUnsure(): boolean {
    return this.counted.tokens === undefined;
  }

  append(): void {
    checkAbilities(["continuation"], this.connection.traits);
  }

  fork(): Sequence {
    return new WrappedSequence(this.connection, this.counted);
  }

  release(): void {
    this.halt();
  }
}

export class WrappedConnection extends BufferedConnection {
  constructor(
    traits: ModelTraits,
    readonly send: SendCall,
  ) {
    super(traits);
  }

  open(prompt: Prompt): Sequence {
    return new WrappedSequence(this, { prompt });
  }
}
