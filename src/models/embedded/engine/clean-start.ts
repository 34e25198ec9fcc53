/**
 * Makes a question that runs alone repeat exactly, whatever ran before it.
 *
 * Logits depend slightly on the shape of the batch and on where the cells lie in the cache. So a prompt is always
 * cut into the same chunks, and a question that starts alone reuses only whole chunks that were themselves read
 * alone, lying at the start of an otherwise empty cache. Other prefixes wait on a shelf, outside the cache.
 */
import type { EngineBackend } from "./backend.js";
import { commonLength, type KvCache, type Sequence } from "./kv-cache.js";

const SHELF_BYTES = 96 * 2 ** 20;
const SHELF_ENTRIES = 16;

type Prefix = Pick<Sequence, "tokens" | "cleanCuts">;

/** Where a prompt's last message begins. What precedes it, a system prompt or examples, is what questions share. */
function stemLength(tokens: readonly number[], backend: EngineBackend): number {
  const lastEnd = tokens.findLastIndex((token) => backend.endsTurn(token));
  return tokens.findLastIndex((token, index) => index < lastEnd && backend.endsTurn(token)) + 1;
}

/** A chunk also ends with the stem, so that the stem can be reused whole. */
export function chunkEnd(tokens: readonly number[], from: number, backend: EngineBackend): number {
  const { chunk } = backend.limits;
  const stem = stemLength(tokens, backend);
  return Math.min((Math.floor(from / chunk) + 1) * chunk, stem > from ? stem : tokens.length - 1);
}

export class CleanStart {
  /** Least recently used first. */
  private readonly shelf = new Set<Prefix & { state: Uint8Array }>();

  constructor(
    private readonly cache: KvCache,
    private readonly backend: EngineBackend,
  ) {}

  /** Leaves in the cache only what an empty engine would itself have computed for the start of `tokens`. */
  prepare(tokens: readonly number[]): void {
    const { cache } = this;
    const bestOf = <Kept extends Prefix>(prefixes: Iterable<Kept>): { prefix: Kept; length: number } | undefined =>
      [...prefixes]
        .map((prefix) => ({ prefix, length: this.reusable(prefix, tokens) }))
        .sort((a, b) => b.length - a.length || b.prefix.cleanCuts.length - a.prefix.cleanCuts.length)[0];

    const resident = bestOf(cache.sequences);
    const shelved = bestOf(this.shelf);
    for (const sequence of [...cache.sequences]) if (sequence !== resident?.prefix) cache.remove(sequence);
    const fromShelf = shelved !== undefined && shelved.length > (resident?.length ?? 0);
    if (resident && this.shelveStem(resident.prefix, resident.length)) {
      cache.shorten(resident.prefix, fromShelf ? 0 : resident.length);
    }
    if (!fromShelf) return;

    const { prefix, length } = shelved;
    if (this.shelf.delete(prefix)) this.shelf.add(prefix);
    const sequence = cache.create();
    this.backend.restore(sequence.id, prefix.state);
    cache.record(sequence, prefix.tokens);
    sequence.cleanCuts = [...prefix.cleanCuts];
    cache.shorten(sequence, length);
  }

  private reusable(prefix: Prefix, tokens: readonly number[]): number {
    const common = Math.min(commonLength(prefix.tokens, tokens), tokens.length - 1);
    let length = 0;
    for (const cut of prefix.cleanCuts) {
      if (cut > common || cut !== chunkEnd(tokens, length, this.backend)) break;
      length = cut;
    }
    return length;
  }

  /** Saves a prompt's stem, unless it stays in the cache. True if the sequence remains. */
  private shelveStem(sequence: Sequence, staying: number): boolean {
    const stem = stemLength(sequence.tokens, this.backend);
    if (stem <= staying || !sequence.cleanCuts.includes(stem)) return true;
    if ([...this.shelf].some((kept) => commonLength(kept.tokens, sequence.tokens) >= stem)) return true;
    if (!this.cache.shorten(sequence, stem)) return false;
    const state = this.backend.save(sequence.id, SHELF_BYTES);
    if (state) this.shelf.add({ tokens: [...sequence.tokens], cleanCuts: [...sequence.cleanCuts], state });
    let bytes = [...this.shelf].reduce((sum, kept) => sum + kept.state.length, 0);
    for (const oldest of this.shelf) {
      if (bytes <= SHELF_BYTES && this.shelf.size <= SHELF_ENTRIES) break;
      this.shelf.delete(oldest);
      bytes -= oldest.state.length;
    }
    return true;
  }
}
