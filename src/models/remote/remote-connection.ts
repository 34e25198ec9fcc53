/** One question on a server. A track is only its text: a fork is a new request on the same prefix. */

import { estimateTokens } from "../../runtime/limits/estimate-tokens.js";
import type { Connection, GenerateListener, GenerateRequest, ModelTraits, Sequence } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";
import type { ThoughtStart } from "../../runtime/text/thinking.js";
import { InputError } from "../../support/errors.js";
import { Generation, type GenerationHost } from "./generation.js";
import type { RemoteLens } from "./lens.js";
import type { Profile } from "./profile.js";
import { RemotePrompt } from "./remote-prompt.js";
import { NO_LAYERS, traitsOf } from "./traits.js";

class RemoteTrack implements Sequence {
  readonly thought: ThoughtStart;
  private generation: Generation | undefined;

  constructor(
    private readonly connection: RemoteConnection,
    private readonly prompt: RemotePrompt,
    private settled = "",
    private appended: readonly number[] = [],
  ) {
    this.thought = prompt.thought;
  }

  /** A server does not count appended text apart, so that is estimated. */
  get read(): readonly number[] {
    return [this.prompt.tokens, ...this.appended];
  }

  private get written(): string {
    if (this.generation?.isOver) {
      this.settled += this.generation.text;
      this.generation = undefined;
    }
    return this.settled;
  }

  generate(request: GenerateRequest, listener: GenerateListener): void {
    const { connection, prompt, written } = this;
    if (request.given || request.reading) {
      const fix = "Use an embedded model, or record the samples again with this strategy.";
      throw new InputError(
        "unsupported",
        `${connection.traits.name} is remote, so it cannot read a given reply. ${fix}`,
      );
    }
    // A run that is being explained asks for the layers whatever its strategy needs.
    if (request.measures?.lens && !connection.lens) throw new InputError("unsupported", NO_LAYERS);
    this.generation = new Generation(connection, prompt, written, request, listener);
    connection.generating.add(this.generation);
  }

  halt(): number {
    return this.generation?.isOver === false ? this.generation.halt() : 0;
  }

  promptBound(): number {
    return this.prompt.bound + Buffer.byteLength(this.written);
  }

  get isPromptUnsure(): boolean {
    return !this.connection.profile.observed.hasReply;
  }

  append(text: string): void {
    this.settled = this.written + text;
    this.appended = [...this.appended, estimateTokens(text.length)];
  }

  fork(): Sequence {
    return new RemoteTrack(this.connection, this.prompt, this.written, this.appended);
  }

  release(): void {
    this.halt();
  }
}

export class RemoteConnection implements Connection, GenerationHost {
  readonly traits: ModelTraits;
  readonly usage = { promptTokens: 0, cachedTokens: 0, estimated: false, hiddenTokens: 0 };
  readonly warnings = new Set<string>();
  /** In launch order. */
  readonly generating = new Set<Generation>();
  private failure: { reason: unknown } | undefined;
  private waiting: (() => void) | undefined;
  private isWoken = false;

  constructor(
    readonly profile: Profile,
    readonly lens: RemoteLens | undefined,
  ) {
    this.traits = traitsOf(profile, lens !== undefined);
  }

  open(prompt: Prompt): Sequence {
    return new RemoteTrack(this, new RemotePrompt(this.profile, prompt));
  }

  /** Serves the tracks that have something, so that a slow or queued request holds up no other's stream. */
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
    for (const generation of this.generating) if (!generation.isOver) generation.halt();
    this.generating.clear();
    this.lens?.close();
    this.wake();
  }

  readonly changed = (): void => {
    this.waiting?.();
    this.waiting = undefined;
  };

  readonly fail = (reason: unknown): void => {
    this.failure ??= { reason };
    this.changed();
  };
}
