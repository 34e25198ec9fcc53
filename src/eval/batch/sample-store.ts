/** The replies that were paid for on behalf of one unfinished row. docs/formats.md describes the file. */
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod/mini";
import type { GenerationEnd, TokenExtras, TokenSignals } from "../../runtime/model.js";
import { hasUnshownTokens, opensThought } from "../../runtime/text/shows-thought.js";
import { textOfAll } from "../../runtime/text/token.js";
import { refuseNewerFormat } from "../../storage/format-version.js";
import { cannotWrite, Journal, recordsOf } from "../../storage/journal.js";

const SAMPLES_VERSION = 1;

export interface StoredToken {
  text: string;
  signals: TokenSignals;
  id?: number | undefined;
  alternatives?: TokenExtras["alternatives"];
}

export interface StoredReply {
  /** The limit of its request. */
  maxTokens: number;
  tokens: StoredToken[];
  ending: GenerationEnd & { tokens: number };
  /** The strategy ended it, and then went on from there. */
  halted?: boolean | undefined;
}

const storedReply = z.looseObject({
  maxTokens: z.int(),
  tokens: z.array(
    z.looseObject({
      text: z.string(),
      signals: z.record(z.string(), z.union([z.number(), z.boolean(), z.array(z.number())])),
    }),
  ),
  ending: z.looseObject({ finish: z.enum(["end", "length", "step", "stop"]), tokens: z.int() }),
});
const line = z.looseObject({ version: z.number(), key: z.string() });

function showsThought({ tokens, ending }: StoredReply): boolean {
  const bytes = Buffer.byteLength(textOfAll(tokens) + JSON.stringify(ending.toolCalls ?? ""));
  return hasUnshownTokens(ending.tokens, bytes) || opensThought(tokens);
}

export class SampleStore {
  /** An earlier run's reply held a thought, or was billed for one. */
  hasThought = false;
  private readonly replies = new Map<string, StoredReply>();

  private constructor(private readonly journal: Journal) {}

  static async open(path: string): Promise<SampleStore> {
    const store = new SampleStore(new Journal(path));
    for await (const { record } of recordsOf(path, line)) {
      refuseNewerFormat(path, record, SAMPLES_VERSION);
      // JSON has no infinite score. Such a reply is drawn again.
      if (storedReply.safeParse(record.reply).success) store.replies.set(record.key, record.reply as StoredReply);
    }
    store.hasThought = [...store.replies.values()].some(showsThought);
    return store;
  }

  /** An earlier run's reply to this request, if it would have ended the same way under this limit. */
  find(key: string, maxTokens: number): StoredReply | undefined {
    const reply = this.replies.get(key);
    if (!reply || reply.maxTokens === maxTokens) return reply;
    return reply.ending.finish !== "length" && reply.ending.tokens <= maxTokens ? reply : undefined;
  }

  add(key: string, reply: StoredReply): void {
    const folder = dirname(this.journal.path);
    try {
      mkdirSync(folder, { recursive: true });
    } catch (cause) {
      throw cannotWrite(folder, cause);
    }
    this.journal.append({ version: SAMPLES_VERSION, key, reply });
  }

  close(): void {
    this.journal.close();
  }

  /** For a row that has its answer. */
  discard(): void {
    this.journal.discard();
  }
}
