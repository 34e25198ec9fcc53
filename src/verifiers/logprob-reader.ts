import type { Sequence } from "../runtime/model.js";
import { onFixedDate, type Prompt } from "../runtime/prompt.js";
import { Reader } from "../runtime/text/reader.js";
import type { VerifierContext } from "../runtime/verifier.js";
import { InputError } from "../support/errors.js";
import type { ReachedModel } from "./model-source.js";

/** More than a chat template adds to a message. */
const TEMPLATE_TOKENS = 64;

/** No token is shorter than a byte. */
export function maxTokensOf({ messages }: Prompt): number {
  return messages.reduce((sum, { content }) => sum + Buffer.byteLength(content) + TEMPLATE_TOKENS, TEMPLATE_TOKENS);
}

/** Computes the logprobs of given text under an embedded model, for one question. Only uncached tokens are billed. */
export class LogprobReader {
  private reader: Promise<Reader> | undefined;

  constructor(
    private readonly reached: ReachedModel,
    private readonly context: VerifierContext,
  ) {}

  async open(prompt: Prompt): Promise<Sequence> {
    return (await this.connect()).connection.open(onFixedDate(prompt));
  }

  /**
   * Appends the text to the sequence, and gives each token's logprob. `promptTokens` bounds the prompt tokens still
   * unread.
   */
  async logprobs(sequence: Sequence, text: string, promptTokens: number, ends = false): Promise<number[]> {
    const reader = await this.connect();
    const { prices, traits } = this.reached;
    return this.context.read(promptTokens + Buffer.byteLength(text) + 1, prices, async () => {
      this.context.signal.throwIfAborted();
      const tokens = await reader.read(sequence, text, {}, ends);
      if (!tokens) {
        const problem = `The solution is longer than the ${traits.contextTokens} tokens that ${traits.name} can read.`;
        throw new InputError("prompt-too-long", `${problem} Shorten it, or use a model with a longer context.`);
      }

      return { value: tokens.map(({ signals }) => signals.logprob as number), tokens: reader.takeTokens() };
    });
  }

  close(): void {
    this.reader?.then(
      (reader) => reader.close(this.context.signal.reason),
      () => {},
    );
  }

  private connect(): Promise<Reader> {
    this.reader ??= this.reached.model
      .connect({ signal: this.context.signal })
      .then((connection) => new Reader(connection));
    return this.reader;
  }
}
