/** One question on a server. A sequence is only its text: a fork is a new request on the same prefix. */

import { estimateTokens } from "../../runtime/limits/estimate-tokens.js";
import type { GenerateListener, GenerateRequest, Sequence } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";
import type { ThoughtStart } from "../../runtime/text/thinking.js";
import { InputError } from "../../support/errors.js";
import type { HttpHeaders } from "../../support/http.js";
import { BufferedConnection } from "./buffered.js";
import { type GenerationHost, RemoteGeneration } from "./generation.js";
import type { RemoteLens } from "./lens.js";
import type { Profile } from "./profile.js";
import { RemotePrompt } from "./remote-prompt.js";
import { NO_LAYERS, traitsOf } from "./traits.js";

class RemoteSequence implements Sequence {
  readonly thought: ThoughtStart;
  private generation: RemoteGeneration | undefined;

  constructor(
    private readonly connection: RemoteConnection,
    private readonly prompt: RemotePrompt,
    private finishedText = "",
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
      this.finishedText += this.generation.text;
      this.generation = undefined;
    }
    return this.finishedText;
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
    this.generation = new RemoteGeneration(connection, prompt, written, request, listener);
    connection.generating.add(this.generation);
  }

  halt(): number {
    return this.generation?.halt() ?? 0;
  }

  promptBound(): number {
    return this.prompt.bound + Buffer.byteLength(this.written);
  }

  get isPromptUnsure(): boolean {
    return !this.connection.profile.observed.hasReply;
  }

  append(text: string): void {
    this.finishedText = this.written + text;
    this.appended = [...this.appended, estimateTokens(text.length)];
  }

  fork(): Sequence {
    return new RemoteSequence(this.connection, this.prompt, this.written, this.appended);
  }

  release(): void {
    this.halt();
  }
}

export class RemoteConnection extends BufferedConnection implements GenerationHost {
  readonly warnings = new Set<string>();
  readonly requestIds = new Set<string>();

  constructor(
    readonly profile: Profile,
    readonly lens: RemoteLens | undefined,
    readonly headers: HttpHeaders | undefined = undefined,
  ) {
    super(traitsOf(profile, lens !== undefined));
  }

  open(prompt: Prompt): Sequence {
    return new RemoteSequence(this, new RemotePrompt(this.profile, prompt));
  }

  override close(): void {
    super.close();
    this.lens?.close();
  }
}
