/**
 * The buffering and billing of any model behind an API, whether we call its server or the AI SDK does. A server sends
 * tokens at its own pace, so each reply is buffered and handed to the run one piece per advance.
 */
import type { Connection, GenerateListener, ModelTraits, Sequence } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";

/** What one request used: the server's counts where it gave them, and otherwise estimates. */
export interface RequestUsage {
  promptTokens: number;
  cachedTokens: number | undefined;
  cacheWriteTokens: number | undefined;
  generatedTokens: number;
  reasoningTokens: number | undefined;
  /** The most that it can have generated, which is what the caps lose. */
  maxGeneratedTokens: number;
  isExact: boolean;
}

export abstract class BufferedGeneration {
  isOver = false;
  /** The pieces of the present request that the listener has had. */
  protected delivered = 0;

  constructor(
    private readonly usage: BufferedConnection["usage"],
    protected readonly listener: GenerateListener,
  ) {}

  /** Hands the listener at most one piece, and the ending once there is no piece left. True if it did anything. */
  abstract deliver(): boolean;

  /** Cancels the present request if it is still open. Undefined if it was never sent, or was refused. */
  protected abstract closeRequest(): RequestUsage | undefined;

  /** Gives the tokens that the server made beyond those that were delivered. */
  halt(): number {
    if (this.isOver) return 0;
    this.isOver = true;
    return this.bill() - this.delivered;
  }

  /** Closes the present request, bills its prompt, and gives the tokens that it generated. */
  protected bill(): number {
    const used = this.closeRequest();
    if (!used) return 0;
    const { usage } = this;
    usage.promptTokens += used.promptTokens;
    usage.cachedTokens += used.cachedTokens ?? 0;
    usage.cacheWriteTokens += used.cacheWriteTokens ?? 0;
    usage.reasoningTokens += used.reasoningTokens ?? 0;
    usage.hiddenTokens += Math.max(0, used.maxGeneratedTokens - used.generatedTokens);
    usage.estimated ||= !used.isExact;
    return used.generatedTokens;
  }

  /** Gives the sample up, and charges what it made. */
  protected lose(error: unknown): true {
    this.listener.lose(error, this.halt());
    return true;
  }
}

export abstract class BufferedConnection implements Connection {
  readonly usage = {
    promptTokens: 0,
    cachedTokens: 0,
    cacheWriteTokens: 0,
    reasoningTokens: 0,
    estimated: false,
    hiddenTokens: 0,
  };
  /** In the order in which they began. */
  readonly generating = new Set<BufferedGeneration>();
  private failure: { reason: unknown } | undefined;
  private waiting: (() => void) | undefined;
  private isWoken = false;

  constructor(readonly traits: ModelTraits) {}

  abstract open(prompt: Prompt): Sequence;

  /** Serves the sequences that have something, so that a slow or queued request holds up no other's stream. */
  async advance(): Promise<void> {
    this.isWoken = false;
    while (!this.advanceAtOnce() && !this.isWoken && this.generating.size > 0) {
      await new Promise<void>((resolve) => {
        this.waiting = resolve;
      });
      if (this.isWoken) return;
    }
  }

  advanceAtOnce(): boolean {
    if (this.failure) throw this.failure.reason;
    let delivered = false;
    for (const generation of this.generating) {
      if (!generation.isOver && generation.deliver()) delivered = true;
      if (generation.isOver) this.generating.delete(generation);
    }
    return delivered;
  }

  wake(): void {
    this.isWoken = true;
    this.changed();
  }

  close(): void {
    for (const generation of this.generating) generation.halt();
    this.generating.clear();
    this.wake();
  }

  /** There may be something to deliver. */
  readonly changed = (): void => {
    this.waiting?.();
    this.waiting = undefined;
  };

  /** Fails the whole question, as no other sample would fare better. */
  readonly fail = (reason: unknown): void => {
    this.failure ??= { reason };
    this.changed();
  };
}
