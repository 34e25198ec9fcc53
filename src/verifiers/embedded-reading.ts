import type { Connection, Sequence } from "../runtime/model.js";
import { onFixedDate, type Prompt } from "../runtime/prompt.js";
import { Reader } from "../runtime/text/reader.js";
import type { VerifierContext } from "../runtime/verifier.js";
import { InputError } from "../support/errors.js";
import type { ReachedModel } from "./model-source.js";

/** More than a chat template adds to a message. */
const TEMPLATE_TOKENS = 64;

/** No token is shorter than a byte. */
export function mostTokensOf({ messages }: Prompt): number {
  return messages.reduce((sum, { content }) => sum + Buffer.byteLength(content) + TEMPLATE_TOKENS, TEMPLATE_TOKENS);
}

/** One question's use of an embedded model to ask how likely it finds a text. It pays for what is not in the cache. */
export class EmbeddedReading {
  private reader: Promise<Reader> | undefined;
  private textTokens = 0;
  private paid = 0;

  constructor(
    private readonly reached: ReachedModel,
    private readonly desk: VerifierContext,
  ) {}

  async open(prompt: Prompt): Promise<Sequence> {
    return (await this.connect()).connection.open(onFixedDate(prompt));
  }

  /** Each token's logprob, as the track takes the text. `promptTokens` bounds what it has still to read before. */
  async logprobs(track: Sequence, text: string, promptTokens: number, ends = false): Promise<number[]> {
    const reader = await this.connect();
    const { prices, traits } = this.reached;
    return this.desk.read(promptTokens + Buffer.byteLength(text) + 1, prices, async () => {
      this.desk.signal.throwIfAborted();
      const tokens = await reader.read(track, text, {}, ends);
      if (!tokens) {
        const problem = `The solution is longer than the ${traits.contextTokens} tokens that ${traits.name} can read.`;
        throw new InputError("prompt-too-long", `${problem} Shorten it, or use a model with a longer context.`);
      }
      this.textTokens += tokens.length;
      return { value: tokens.map(({ signals }) => signals.logprob as number), tokens: this.unpaid(reader.connection) };
    });
  }

  close(): void {
    this.reader?.then(
      (reader) => reader.close(this.desk.signal.reason),
      () => {},
    );
  }

  private connect(): Promise<Reader> {
    this.reader ??= this.reached.model
      .connect({ signal: this.desk.signal })
      .then((connection) => new Reader(connection));
    return this.reader;
  }

  private unpaid({ usage }: Connection): number {
    const tokens = this.textTokens + usage.promptTokens - usage.cachedTokens - this.paid;
    this.paid += tokens;
    return tokens;
  }
}
