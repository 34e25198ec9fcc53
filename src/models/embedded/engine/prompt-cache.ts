/**
 * Makes a question that runs alone repeat exactly, whatever ran before it.
 *
 * Logits depend slightly on the shape of the batch and on where the cells lie in the KV cache. So a prompt is always
 * prefilled in the same chunks, and a question that starts alone reuses only chunks that were also prefilled alone,
 * at the start of an otherwise empty cache. Other prefixes are saved to main memory, and restored when they match.
 * A preamble that is all built-in text is also saved to disk, for the next program.
 */
import type { EngineBackend } from "./backend.js";
import { commonLength, type KvCache, type KvSequence } from "./kv-cache.js";
import type { Start } from "./protocol.js";

const MAX_SAVED_BYTES = 96 * 2 ** 20;
const MAX_SAVED_PREFIXES = 16;

export type Prefix = Pick<KvSequence, "tokens" | "exactChunkEnds">;
type SavedPrefix = Prefix & { state: Uint8Array };
type PromptTokens = Pick<Start, "tokens" | "builtInTokens">;

export interface PrefixStore {
  read(prefix: Prefix): Uint8Array | undefined;
  write(prefix: Prefix, state: Uint8Array): void;
}

/** The preamble is all before a prompt's last message: the system prompt and examples, which questions share. */
function preambleLength(tokens: readonly number[], backend: EngineBackend): number {
  const lastEnd = tokens.findLastIndex((token) => backend.isEog(token));
  return tokens.findLastIndex((token, index) => index < lastEnd && backend.isEog(token)) + 1;
}

/** A chunk also ends with the preamble, so that the preamble can be reused whole. */
export function chunkEnd(tokens: readonly number[], from: number, backend: EngineBackend): number {
  const { chunk } = backend.limits;
  const preamble = preambleLength(tokens, backend);
  return Math.min(from + chunk, preamble > from ? preamble : tokens.length - 1);
}

export class PromptCache {
  /** Least recently used first. */
  private readonly saved = new Set<SavedPrefix>();

  constructor(
    private readonly cache: KvCache,
    private readonly backend: EngineBackend,
    private readonly disk?: PrefixStore,
  ) {}

  /** Leaves in the cache only what an empty engine would itself have computed for the start of `tokens`. */
  prepare(prompt: PromptTokens): void {
    const { cache } = this;
    const { tokens } = prompt;
    const bestOf = <Kept extends Prefix>(prefixes: Iterable<Kept>): { prefix: Kept; length: number } | undefined =>
      [...prefixes]
        .map((prefix) => ({ prefix, length: this.reusable(prefix, tokens) }))
        .sort((a, b) => b.length - a.length || b.prefix.exactChunkEnds.length - a.prefix.exactChunkEnds.length)[0];

    const inCache = bestOf(cache.sequences);
    const inMemory = bestOf(this.saved);
    for (const sequence of [...cache.sequences]) if (sequence !== inCache?.prefix) cache.remove(sequence);
    const saved = this.fromDisk(prompt, Math.max(inCache?.length ?? 0, inMemory?.length ?? 0)) ?? inMemory;
    const restores = saved !== undefined && saved.length > (inCache?.length ?? 0);
    if (inCache && this.savePreamble(inCache.prefix, inCache.length)) {
      cache.shorten(inCache.prefix, restores ? 0 : inCache.length);
    }
    if (!restores) return;

    const { prefix, length } = saved;
    if (this.saved.delete(prefix)) this.saved.add(prefix);
    const sequence = cache.create();
    this.backend.restore(sequence.id, prefix.state);
    cache.record(sequence, prefix.tokens);
    sequence.exactChunkEnds = [...prefix.exactChunkEnds];
    cache.shorten(sequence, length);
  }

  /** Notes a chunk of `prompt` that `sequence` has just prefilled alone, after others that were. */
  addExactChunk(sequence: KvSequence, prompt: PromptTokens): void {
    const { length } = sequence.tokens;
    sequence.exactChunkEnds.push(length);
    const preamble = this.builtInPreamble(prompt);
    if (preamble?.tokens.length !== length || this.reusable(sequence, prompt.tokens) !== length) return;
    const state = this.backend.save(sequence.id, MAX_SAVED_BYTES);
    if (state) this.disk?.write(preamble, state);
  }

  /** The prompt's preamble and its chunks, if it may be kept on disk. */
  private builtInPreamble({ tokens, builtInTokens }: PromptTokens): Prefix | undefined {
    if (!this.disk || !builtInTokens) return undefined;
    const length = preambleLength(tokens, this.backend);
    if (length === 0 || length > commonLength(tokens, builtInTokens)) return undefined;
    const exactChunkEnds: number[] = [];
    for (let end = 0; end < length; exactChunkEnds.push(end)) end = chunkEnd(tokens, end, this.backend);
    return { tokens: tokens.slice(0, length), exactChunkEnds };
  }

  /** Reads the preamble, unless the `atHand` tokens that need no reading cover it. */
  private fromDisk(prompt: PromptTokens, atHand: number): { prefix: SavedPrefix; length: number } | undefined {
    const preamble = this.builtInPreamble(prompt);
    if (!preamble || preamble.tokens.length <= atHand) return undefined;
    const state = this.disk?.read(preamble);
    return state && { prefix: { ...preamble, state }, length: preamble.tokens.length };
  }

  /** How many tokens of `prefix` match `tokens` and were prefilled in the chunks that `tokens` would be. */
  private reusable(prefix: Prefix, tokens: readonly number[]): number {
    const common = Math.min(commonLength(prefix.tokens, tokens), tokens.length - 1);
    let length = 0;
    for (const cut of prefix.exactChunkEnds) {
      if (cut > common || cut !== chunkEnd(tokens, length, this.backend)) break;
      length = cut;
    }
    return length;
  }

  /** Saves the preamble unless the first `staying` tokens cover it. False if that removed the sequence. */
  private savePreamble(sequence: KvSequence, staying: number): boolean {
    const preamble = preambleLength(sequence.tokens, this.backend);
    if (preamble <= staying || !sequence.exactChunkEnds.includes(preamble)) return true;
    if ([...this.saved].some((kept) => commonLength(kept.tokens, sequence.tokens) >= preamble)) return true;
    if (!this.cache.shorten(sequence, preamble)) return false;
    const state = this.backend.save(sequence.id, MAX_SAVED_BYTES);
    if (state) this.saved.add({ tokens: [...sequence.tokens], exactChunkEnds: [...sequence.exactChunkEnds], state });
    let bytes = [...this.saved].reduce((sum, kept) => sum + kept.state.length, 0);
    for (const oldest of this.saved) {
      if (bytes <= MAX_SAVED_BYTES && this.saved.size <= MAX_SAVED_PREFIXES) break;
      this.saved.delete(oldest);
      bytes -= oldest.state.length;
    }
    return true;
  }
}
