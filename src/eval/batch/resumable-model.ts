/**
 * A model that stores each finished reply, and answers a request that an earlier run made from the store. A row's seed
 * fixes its requests, so any strategy gets back to where it was stopped without paying again.
 */
import type { Connection, GenerateListener, GenerateRequest, Model, Sequence } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";
import { textOfAll } from "../../runtime/text/token.js";
import { digest } from "../../support/digest.js";
import type { SampleStore, StoredReply, StoredToken } from "./sample-store.js";

export interface Resumption {
  store: SampleStore;
  /** Tells this model's replies from another's. */
  identity: string;
  /** The run charges a stored reply like any other, and these tokens were paid for before. */
  refund(tokens: number): void;
}

interface Generation {
  key: string;
  maxTokens: number;
  listener: GenerateListener;
  tokens: StoredToken[];
  stored: StoredReply | undefined;
}

class ResumableSequence implements Sequence {
  private generation: Generation | undefined;
  /** A reply that the strategy stopped. It is stored only if the strategy then continues or forks it. */
  private halted: { key: string; reply: StoredReply } | undefined;

  constructor(
    private readonly connection: ResumableConnection,
    private readonly sequence: Sequence,
    private readonly promptKey: string,
    private written = "",
  ) {}

  get thought(): Sequence["thought"] {
    return this.sequence.thought;
  }

  get read(): readonly number[] {
    return this.sequence.read;
  }

  get isPromptUnsure(): boolean {
    return this.sequence.isPromptUnsure ?? false;
  }

  promptBound(): number {
    return this.sequence.promptBound();
  }

  withoutCalls(reply: string): string {
    return this.sequence.withoutCalls?.(reply) ?? reply;
  }

  generate(request: GenerateRequest, listener: GenerateListener): void {
    const { connection } = this;
    // A probe's hidden states are too large to store.
    if (request.measures?.layers) {
      this.sequence.generate(request, listener);
      return;
    }
    this.storeHalted();
    // Neither of these two says more of the reply than its seed does.
    const { maxTokens, together: _together, fork: _fork, ...rest } = request;
    const key = digest([this.promptKey, this.written, rest]);
    const stored = connection.resumption.store.find(key, maxTokens);
    const generation: Generation = { key, maxTokens, listener, tokens: [], stored };
    this.generation = generation;
    if (stored) {
      connection.replaying.add(this);
      return;
    }
    this.sequence.generate(request, {
      token(text, signals, id, extras) {
        generation.tokens.push({ text, signals, id, alternatives: extras?.alternatives });
        listener.token(text, signals, id, extras);
      },
      end: (ending) => {
        const { tokens } = generation;
        this.finish(ending.textLength);
        const counted = { ...ending, tokens: ending.tokens ?? tokens.length };
        connection.add(key, { maxTokens, tokens, ending: counted });
        listener.end(ending);
      },
      restart(unseen) {
        generation.tokens = [];
        return listener.restart(unseen);
      },
      lose: (error, unseen) => {
        this.finish();
        listener.lose(error, unseen);
      },
    });
  }

  /** Hands on one stored token, and the ending after the last. */
  replay(): void {
    const { stored, tokens, listener } = this.generation as Generation & { stored: StoredReply };
    const token = stored.tokens[tokens.length];
    if (token) {
      tokens.push(token);
      listener.token(token.text, token.signals, token.id, { alternatives: token.alternatives });
      // The strategy is given its turn to halt a reply where it did before.
      if (!this.generation || stored.halted || tokens.length < stored.tokens.length) return;
    }
    this.finish(stored.ending.textLength);
    this.connection.resumption.refund(stored.ending.tokens);
    listener.end(stored.ending);
  }

  halt(): number {
    const { generation } = this;
    if (!generation) return this.sequence.halt();
    const { key, maxTokens, tokens, stored } = generation;
    this.finish();
    if (stored) {
      const count = tokens.length < stored.tokens.length ? tokens.length : stored.ending.tokens;
      this.connection.resumption.refund(count);
      return count - tokens.length;
    }
    const unseen = this.sequence.halt();
    const ending = { finish: "length" as const, tokens: tokens.length + unseen };
    this.halted = { key, reply: { maxTokens, tokens, ending, halted: true } };
    return unseen;
  }

  append(text: string): void {
    this.storeHalted();
    this.written += text;
    this.sequence.append(text);
  }

  appendToken(id: number): void {
    this.written += `\0${id}`;
    this.sequence.appendToken?.(id);
  }

  fork(): Sequence {
    this.storeHalted();
    return new ResumableSequence(this.connection, this.sequence.fork(), this.promptKey, this.written);
  }

  release(): void {
    this.connection.replaying.delete(this);
    this.sequence.release();
  }

  private finish(textLength?: number): void {
    const { generation } = this;
    if (!generation) return;
    const text = textOfAll(generation.tokens).slice(0, textLength);
    this.generation = undefined;
    this.written += text;
    // The model has not seen a stored reply, and must if the strategy goes on from it.
    if (this.connection.replaying.delete(this)) this.sequence.append(text);
  }

  private storeHalted(): void {
    if (this.halted) this.connection.add(this.halted.key, this.halted.reply);
    this.halted = undefined;
  }
}

class ResumableConnection implements Connection {
  readonly traits: Connection["traits"];
  readonly replaying = new Set<ResumableSequence>();
  private failure: { reason: unknown } | undefined;

  constructor(
    private readonly connection: Connection,
    readonly resumption: Resumption,
  ) {
    const { traits } = connection;
    // The model will not see the stored replies, and they must be asked for with the room that they showed a need of.
    const isKnownToThink = traits.isSeenToThink && resumption.store.hasThought;
    this.traits = isKnownToThink ? { ...traits, isSeenToThink: () => true } : traits;
  }

  get usage(): Connection["usage"] {
    return this.connection.usage;
  }

  get warnings(): Connection["warnings"] {
    return this.connection.warnings;
  }

  open(prompt: Prompt): Sequence {
    const { name, parameters, weightBytes } = this.traits;
    const key = digest([this.resumption.identity, name, parameters, weightBytes, prompt]);
    return new ResumableSequence(this, this.connection.open(prompt), key);
  }

  /** It is called inside the model's step, which other rows share, so a full disk is reported after that. */
  add(key: string, reply: StoredReply): void {
    try {
      this.resumption.store.add(key, reply);
    } catch (reason) {
      this.failure ??= { reason };
    }
  }

  async advance(): Promise<void> {
    if (this.replaying.size === 0) await this.connection.advance();
    else for (const sequence of this.replaying) sequence.replay();
    if (this.failure) throw this.failure.reason;
  }

  advanceAtOnce(): boolean {
    return this.replaying.size === 0 && (this.connection.advanceAtOnce?.() ?? false);
  }

  wake(): void {
    this.connection.wake?.();
  }

  close(): void {
    this.replaying.clear();
    this.connection.close();
  }
}

export function resumableModel(model: Model, resumption: Resumption): Model {
  return { connect: async (options) => new ResumableConnection(await model.connect(options), resumption) };
}
