import type { EngineBackend } from "./backend.js";

/** One of llama.cpp's sequences. Sequences with a common prefix share its cells. */
export interface KvSequence {
  readonly id: number;
  tokens: number[];
  cells: number[];
  /** A slot is decoding it. */
  busy: boolean;
  /** Paused branches that will resume from it. */
  retainers: Set<number>;
  /** How much of it is a prompt, worth keeping once no branch needs it. */
  promptLength: number;
  /** Where its leading chunks end, for those that were prefilled alone in an empty cache. See prompt-cache.ts. */
  exactChunkEnds: number[];
}

/** A prompt of fewer tokens is cheap to prefill again, so it is evicted before any longer one. */
const SHORT_PROMPT = 64;

export function commonLength(a: readonly number[], b: readonly number[]): number {
  const most = Math.min(a.length, b.length);
  let length = 0;
  while (length < most && a[length] === b[length]) length++;
  return length;
}

/** Mirrors llama.cpp's unified cache cell for cell, so that the scheduler knows what fits before it decodes. */
export class KvCache {
  /** Least recently used first. */
  readonly sequences = new Set<KvSequence>();
  private readonly retainedBy = new Map<number, KvSequence>();
  private readonly freeIds: number[];
  private readonly freeCells: number[];
  private readonly references: Uint16Array;

  constructor(private readonly backend: EngineBackend) {
    const descending = (count: number): number[] => Array.from({ length: count }, (_, index) => count - 1 - index);
    this.freeIds = descending(backend.limits.sequences);
    this.freeCells = descending(backend.limits.cells);
    this.references = new Uint16Array(backend.limits.cells);
  }

  get free(): number {
    return this.freeCells.length;
  }

  get pausedBranches(): number {
    return this.retainedBy.size;
  }

  /** The cells that would be free with every idle sequence evicted, except for the first `keptLength` of `kept`. */
  reclaimable(kept: KvSequence | undefined, keptLength: number): number {
    const pinned = new Uint8Array(this.references.length);
    for (const cell of kept?.cells.slice(0, keptLength) ?? []) pinned[cell] = 1;
    for (const sequence of this.sequences) if (sequence.busy) for (const cell of sequence.cells) pinned[cell] = 1;
    return pinned.length - pinned.reduce((sum, flag) => sum + flag, 0);
  }

  /** The sequence that holds the most of `tokens`. The last token is left out: it is decoded for its logits. */
  longestPrefix(tokens: readonly number[]): { source: KvSequence | undefined; length: number } {
    let best: { source: KvSequence | undefined; length: number } = { source: undefined, length: 0 };
    for (const source of this.sequences) {
      const length = Math.min(commonLength(source.tokens, tokens), tokens.length - 1);
      const whole = length === source.tokens.length;
      const better = length > best.length || (length === best.length && length > 0 && whole && !source.busy);
      if (better && (whole || this.backend.canShorten(source.id, length))) best = { source, length };
    }
    return best;
  }

  /** A busy sequence that holds as much of `tokens` as the cache has. */
  acquire(tokens: readonly number[], promptLength: number): KvSequence {
    const { source, length } = this.longestPrefix(tokens);
    const takeOver = source !== undefined && !source.busy && length === source.tokens.length;
    const sequence = takeOver ? source : this.create(source);
    if (source && !takeOver) this.copyPrefix(sequence, source, length);
    return Object.assign(sequence, { busy: true, promptLength });
  }

  /** Evicts an idle sequence other than `spared` if no id is free. */
  create(spared?: KvSequence): KvSequence {
    if (this.freeIds.length === 0) this.evictIdle(spared);
    const id = this.freeIds.pop() as number;
    const sequence: KvSequence = {
      id,
      tokens: [],
      cells: [],
      busy: false,
      retainers: new Set(),
      promptLength: 0,
      exactChunkEnds: [],
    };
    this.sequences.add(sequence);
    return sequence;
  }

  /** Replaces what `sequence` holds with the start of `source`. */
  copyPrefix(sequence: KvSequence, source: KvSequence, length: number): void {
    this.truncate(sequence, 0);
    this.backend.share(source.id, sequence.id, length);
    sequence.tokens = source.tokens.slice(0, length);
    sequence.cells = source.cells.slice(0, length);
    sequence.exactChunkEnds = source.exactChunkEnds.filter((cut) => cut <= length);
    for (const cell of sequence.cells) this.count(cell, 1);
  }

  /** Allocates cells for tokens that the backend has decoded. */
  record(sequence: KvSequence, tokens: readonly number[]): void {
    for (const token of tokens) {
      const cell = this.freeCells.pop() as number;
      this.count(cell, 1);
      sequence.tokens.push(token);
      sequence.cells.push(cell);
    }
  }

  /** Keeps the first `length` tokens, or removes the sequence where that cannot be done. True if it remains. */
  shorten(sequence: KvSequence, length: number): boolean {
    const remains = length > 0 && (length >= sequence.tokens.length || this.backend.canShorten(sequence.id, length));
    if (remains) this.truncate(sequence, length);
    else this.remove(sequence);
    return remains;
  }

  remove(sequence: KvSequence): void {
    this.truncate(sequence, 0);
    for (const branch of sequence.retainers) this.retainedBy.delete(branch);
    this.sequences.delete(sequence);
    this.freeIds.push(sequence.id);
  }

  retain(sequence: KvSequence, branch: number): void {
    sequence.retainers.add(branch);
    this.retainedBy.set(branch, sequence);
  }

  /** A fork retains the same sequence as the branch that it was forked from. */
  retainLike(branch: number, other: number): void {
    const sequence = this.retainedBy.get(other);
    if (sequence) this.retain(sequence, branch);
  }

  release(branch: number): void {
    const sequence = this.retainedBy.get(branch);
    if (!sequence) return;
    this.retainedBy.delete(branch);
    sequence.retainers.delete(branch);
    this.trimUnused(sequence);
  }

  markIdle(sequence: KvSequence): void {
    sequence.busy = false;
    this.sequences.delete(sequence);
    this.sequences.add(sequence);
    this.trimUnused(sequence);
  }

  /** Evicts a cached prompt, or failing that a paused branch. False when nothing is idle. */
  evictIdle(spared?: KvSequence): boolean {
    const idle = [...this.sequences].filter((sequence) => !sequence.busy && sequence !== spared);
    const victim = idle.find((sequence) => sequence.retainers.size === 0) ?? idle[0];
    if (victim) this.remove(victim);
    return victim !== undefined;
  }

  /** Every step's attention passes over every used cell, so old prompts are not free to keep. */
  keepPrompts(count: number): void {
    const prompts = [...this.sequences].filter((sequence) => !sequence.busy && sequence.retainers.size === 0);
    const isShort = ({ tokens }: KvSequence): number => Number(tokens.length < SHORT_PROMPT);
    prompts.sort((a, b) => isShort(b) - isShort(a));
    for (const sequence of prompts.slice(0, Math.max(0, prompts.length - count))) this.remove(sequence);
  }

  /** Cuts a sequence that no branch needs back to its prompt, and removes it if another sequence holds that too. */
  private trimUnused(sequence: KvSequence): void {
    if (sequence.busy || sequence.retainers.size > 0 || !this.shorten(sequence, sequence.promptLength - 1)) return;
    const covers = (other: KvSequence): boolean =>
      other !== sequence && commonLength(other.tokens, sequence.tokens) === sequence.tokens.length;
    if ([...this.sequences].some(covers)) this.remove(sequence);
  }

  private truncate(sequence: KvSequence, length: number): void {
    if (length >= sequence.tokens.length) return;
    this.backend.truncate(sequence.id, length);
    sequence.tokens.length = length;
    sequence.exactChunkEnds = sequence.exactChunkEnds.filter((cut) => cut <= length);
    for (const cell of sequence.cells.splice(length)) if (this.count(cell, -1) === 0) this.freeCells.push(cell);
  }

  private count(cell: number, change: number): number {
    const references = (this.references[cell] as number) + change;
    this.references[cell] = references;
    return references;
  }
}
