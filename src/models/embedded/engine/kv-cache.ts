import type { EngineBackend } from "./backend.js";

/** One of llama.cpp's sequences. Sequences with a common prefix share its cells. */
export interface Sequence {
  readonly id: number;
  tokens: number[];
  cells: number[];
  /** A lane is decoding it. */
  busy: boolean;
  /** Paused branches that will go on from it. */
  holders: Set<number>;
  /** How much of it is a prompt, worth keeping once no branch needs it. */
  promptLength: number;
  /** The ends of its leading chunks that were read exactly as they would be in an empty cache. */
  cleanCuts: number[];
}

/** One so short is read again in a moment, so it goes before any longer one. */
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
  readonly sequences = new Set<Sequence>();
  private readonly heldBy = new Map<number, Sequence>();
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
    return this.heldBy.size;
  }

  /** The cells that would be free with every idle sequence evicted, but for the start of `kept`. */
  reclaimable(kept: Sequence | undefined, keptLength: number): number {
    const pinned = new Uint8Array(this.references.length);
    for (const cell of kept?.cells.slice(0, keptLength) ?? []) pinned[cell] = 1;
    for (const sequence of this.sequences) if (sequence.busy) for (const cell of sequence.cells) pinned[cell] = 1;
    return pinned.length - pinned.reduce((sum, flag) => sum + flag, 0);
  }

  /** The sequence that holds the most of `tokens`. The last token is left out: it is decoded for its logits. */
  longestPrefix(tokens: readonly number[]): { donor: Sequence | undefined; length: number } {
    let best: { donor: Sequence | undefined; length: number } = { donor: undefined, length: 0 };
    for (const donor of this.sequences) {
      const length = Math.min(commonLength(donor.tokens, tokens), tokens.length - 1);
      const whole = length === donor.tokens.length;
      const better = length > best.length || (length === best.length && length > 0 && whole && !donor.busy);
      if (better && (whole || this.backend.canShorten(donor.id, length))) best = { donor, length };
    }
    return best;
  }

  /** A busy sequence that holds as much of `tokens` as the cache has. */
  acquire(tokens: readonly number[], promptLength: number): Sequence {
    const { donor, length } = this.longestPrefix(tokens);
    const takeOver = donor !== undefined && !donor.busy && length === donor.tokens.length;
    const sequence = takeOver ? donor : this.create(donor);
    if (donor && !takeOver) this.adopt(sequence, donor, length);
    return Object.assign(sequence, { busy: true, promptLength });
  }

  /** Evicts an idle sequence other than `spared` if no id is free. */
  create(spared?: Sequence): Sequence {
    if (this.freeIds.length === 0) this.evictIdle(spared);
    const id = this.freeIds.pop() as number;
    const sequence: Sequence = {
      id,
      tokens: [],
      cells: [],
      busy: false,
      holders: new Set(),
      promptLength: 0,
      cleanCuts: [],
    };
    this.sequences.add(sequence);
    return sequence;
  }

  /** Replaces what `sequence` holds with the start of `donor`. */
  adopt(sequence: Sequence, donor: Sequence, length: number): void {
    this.truncate(sequence, 0);
    this.backend.share(donor.id, sequence.id, length);
    sequence.tokens = donor.tokens.slice(0, length);
    sequence.cells = donor.cells.slice(0, length);
    sequence.cleanCuts = donor.cleanCuts.filter((cut) => cut <= length);
    for (const cell of sequence.cells) this.count(cell, 1);
  }

  /** Notes tokens that the backend has added. */
  record(sequence: Sequence, tokens: readonly number[]): void {
    for (const token of tokens) {
      const cell = this.freeCells.pop() as number;
      this.count(cell, 1);
      sequence.tokens.push(token);
      sequence.cells.push(cell);
    }
  }

  /** Keeps the first `length` tokens, or removes the sequence where that cannot be done. True if it remains. */
  shorten(sequence: Sequence, length: number): boolean {
    const remains = length > 0 && (length >= sequence.tokens.length || this.backend.canShorten(sequence.id, length));
    if (remains) this.truncate(sequence, length);
    else this.remove(sequence);
    return remains;
  }

  remove(sequence: Sequence): void {
    this.truncate(sequence, 0);
    for (const branch of sequence.holders) this.heldBy.delete(branch);
    this.sequences.delete(sequence);
    this.freeIds.push(sequence.id);
  }

  hold(sequence: Sequence, branch: number): void {
    sequence.holders.add(branch);
    this.heldBy.set(branch, sequence);
  }

  holdLike(branch: number, other: number): void {
    const sequence = this.heldBy.get(other);
    if (sequence) this.hold(sequence, branch);
  }

  letGo(branch: number): void {
    const sequence = this.heldBy.get(branch);
    if (!sequence) return;
    this.heldBy.delete(branch);
    sequence.holders.delete(branch);
    this.tidy(sequence);
  }

  rest(sequence: Sequence): void {
    sequence.busy = false;
    this.sequences.delete(sequence);
    this.sequences.add(sequence);
    this.tidy(sequence);
  }

  /** Kept prompts go before paused branches. False when nothing is idle. */
  evictIdle(spared?: Sequence): boolean {
    const idle = [...this.sequences].filter((sequence) => !sequence.busy && sequence !== spared);
    const victim = idle.find((sequence) => sequence.holders.size === 0) ?? idle[0];
    if (victim) this.remove(victim);
    return victim !== undefined;
  }

  /** Every step's attention passes over every used cell, so old prompts are not free to keep. */
  keepPrompts(count: number): void {
    const prompts = [...this.sequences].filter((sequence) => !sequence.busy && sequence.holders.size === 0);
    const isShort = ({ tokens }: Sequence): number => Number(tokens.length < SHORT_PROMPT);
    prompts.sort((a, b) => isShort(b) - isShort(a));
    for (const sequence of prompts.slice(0, Math.max(0, prompts.length - count))) this.remove(sequence);
  }

  /** A sequence that nobody needs shrinks to its prompt, and goes if another one has that too. */
  private tidy(sequence: Sequence): void {
    if (sequence.busy || sequence.holders.size > 0 || !this.shorten(sequence, sequence.promptLength - 1)) return;
    const covers = (other: Sequence): boolean =>
      other !== sequence && commonLength(other.tokens, sequence.tokens) === sequence.tokens.length;
    if ([...this.sequences].some(covers)) this.remove(sequence);
  }

  private truncate(sequence: Sequence, length: number): void {
    if (length >= sequence.tokens.length) return;
    this.backend.truncate(sequence.id, length);
    sequence.tokens.length = length;
    sequence.cleanCuts = sequence.cleanCuts.filter((cut) => cut <= length);
    for (const cell of sequence.cells.splice(length)) if (this.count(cell, -1) === 0) this.freeCells.push(cell);
  }

  private count(cell: number, change: number): number {
    const references = (this.references[cell] as number) + change;
    this.references[cell] = references;
    return references;
  }
}
