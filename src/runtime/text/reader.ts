/** Feeds an embedded model text that it did not write, and gives each token's signals as if it had. */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Connection, GenerateRequest, Measures, Sequence } from "../model.js";
import { placeTokens, pushToken, type Token } from "./token.js";

const UNUSED_SAMPLING = { temperature: 0, topP: 1, topK: 0, minP: 0 };

export class Reader {
  private readonly reading = new Set<(error: unknown) => void>();
  private pumping = false;
  private textTokens = 0;
  private reported = 0;

  constructor(readonly connection: Connection) {}

  /**
   * The sequence then holds the text, so it can be forked and read on. With `ends`, the end-of-text token follows.
   * Reads that overlap share batches. Undefined when the context is too short for the text.
   */
  read(sequence: Sequence, text: string, measures: Measures, ends = false): Promise<Token[] | undefined> {
    if (text === "" && !ends) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      const tokens: Token[] = [];
      const request: GenerateRequest = {
        ...{ maxTokens: Number.MAX_SAFE_INTEGER, stop: [], sampling: UNUSED_SAMPLING, seed: 0, position: 0 },
        ...{ measures, reading: { text, ends } },
      };
      this.reading.add(reject);
      sequence.generate(request, {
        token: (...token) => void pushToken(tokens, ...token),
        end: ({ finish }) => {
          this.reading.delete(reject);
          placeTokens(tokens, 0, text.length);
          if (finish !== "length") this.textTokens += tokens.length;
          resolve(finish === "length" ? undefined : tokens);
        },
        restart: () => false,
        lose: reject,
      });
      void this.pump();
    });
  }

  /** The tokens that it has read since this was last called, leaving out a prompt's that were in the cache. */
  takeTokens(): number {
    const { promptTokens, cachedTokens } = this.connection.usage;
    const fresh = this.textTokens + promptTokens - cachedTokens - this.reported;
    this.reported += fresh;
    return fresh;
  }

  /** Reads that are under way reject with the reason. */
  close(reason: unknown = new Error("The reader was closed.")): void {
    for (const reject of this.reading) reject(reason);
    this.reading.clear();
    this.connection.close();
  }

  private async pump(): Promise<void> {
    if (this.pumping) return;
    this.pumping = true;
    try {
      for (await nextTurn(); this.reading.size > 0; await nextTurn()) await this.connection.advance();
    } catch (error) {
      for (const reject of this.reading) reject(error);
      this.reading.clear();
    }
    this.pumping = false;
  }
}
