/** A stand-in for llama.cpp's unified cache. It throws wherever the real one would abort or silently go wrong. */
import assert from "node:assert/strict";
import type {
  BatchEntry,
  Distribution,
  EngineBackend,
  EngineLimits,
} from "../../src/models/embedded/engine/backend.js";
import { batchSize } from "../../src/models/embedded/engine/llama-backend.js";

/** Never drawn. */
export const END_OF_TURN = 99;

export interface FakeBackendOptions extends Partial<EngineLimits> {
  /** Only whole sequences can be shared or removed. */
  recurrent?: boolean;
  /** Logits also depend on the shape of the batch that computed each cell, as real ones do by rounding. */
  feelsBatchShape?: boolean;
  /** How many different tokens a position can draw. With few, branches stay identical for longer. */
  variety?: number;
}

interface Cell {
  token: number;
  rounding: number;
}

function hash(values: readonly number[]) {
  return values.reduce((sum, value) => Math.imul(sum ^ (sum >>> 15) ^ value, 0x01000193) >>> 0, 0x811c9dc5);
}

/** The signals carry the whole hash, so that one wrong token of context shows even when the draw is the same. */
export function distributionAfter(context: readonly number[], variety = 3): Distribution {
  const state = hash(context);
  return {
    selfCertainty: state,
    logprob: (token) => -token,
    draw: ({ temperature }, uniform) => (state + (temperature === 0 ? 0 : Math.floor(uniform * variety))) % 50,
  };
}

export class FakeBackend implements EngineBackend {
  readonly limits: EngineLimits;
  decodedTokens = 0;
  readonly batches: BatchEntry[][] = [];
  private readonly sequences = new Map<number, Cell[]>();
  private outputs: Distribution[] = [];

  constructor(readonly options: FakeBackendOptions = {}) {
    const { cells = 4096, slots = 16, sequences = slots + 4, chunk = 8 } = options;
    this.limits = { cells, sequences, slots, chunk, givenBatch: options.recurrent ? 0 : slots + chunk };
  }

  get usedCells() {
    const used = new Set<Cell>();
    for (const cells of this.sequences.values()) for (const cell of cells) used.add(cell);
    return used.size;
  }

  /** The tokens of each sequence that is not empty. */
  get contents() {
    return [...this.sequences.values()].filter((cells) => cells.length > 0).map((cells) => cells.map((c) => c.token));
  }

  decode(batch: readonly BatchEntry[]) {
    const size = batch.reduce((sum, entry) => sum + entry.tokens.length, 0);
    assert.ok(size <= batchSize(this.limits), "the batch is too large");
    // A slot that prefills given tokens has one entry for each token, side by side.
    const runs = batch.filter(({ sequence, output }, at) => !output || batch[at - 1]?.sequence !== sequence);
    assert.ok(runs.filter(({ output }) => output).length <= this.limits.slots, "too many slots draw");
    assert.equal(new Set(runs.map(({ sequence }) => sequence)).size, runs.length, "a sequence is in a batch twice");
    assert.ok(this.usedCells + size <= this.limits.cells, "the cache is overfull");
    this.outputs = [];
    for (const { sequence, position, tokens, output } of batch) {
      const cells = this.cellsOf(sequence);
      assert.ok(tokens.length > 0, "an entry has no tokens");
      assert.equal(position, cells.length, "wrong position");
      cells.push(...tokens.map((token) => ({ token, rounding: this.options.feelsBatchShape ? size : 0 })));
      const context = cells.map(({ token, rounding }) => token + 1000 * rounding);
      if (output) this.outputs.push(distributionAfter(context, this.options.variety));
    }
    this.decodedTokens += size;
    this.batches.push(batch.map(({ sequence, position, tokens, output }) => ({ sequence, position, tokens, output })));
  }

  distributions() {
    return this.outputs;
  }

  share(from: number, to: number, length: number) {
    const source = this.cellsOf(from);
    assert.equal(this.cellsOf(to).length, 0, "shared into a sequence that is in use");
    assert.ok(length <= source.length, "shared more than there is");
    assert.ok(length === source.length || this.canShorten(), "shared part of a recurrent state");
    this.sequences.set(to, source.slice(0, length));
  }

  truncate(sequence: number, length: number) {
    assert.ok(length === 0 || this.canShorten(), "rolled back a recurrent state");
    this.cellsOf(sequence).splice(length);
  }

  canShorten() {
    return !this.options.recurrent;
  }

  save(sequence: number) {
    return Buffer.from(JSON.stringify(this.cellsOf(sequence)));
  }

  restore(sequence: number, state: Uint8Array) {
    assert.equal(this.cellsOf(sequence).length, 0, "restored into a sequence that is in use");
    this.sequences.set(sequence, JSON.parse(Buffer.from(state).toString()));
    assert.ok(this.usedCells <= this.limits.cells, "the cache is overfull");
  }

  isEog(token: number) {
    return token === END_OF_TURN;
  }

  private cellsOf(sequence: number) {
    assert.ok(sequence >= 0 && sequence < this.limits.sequences, "too many sequences");
    const cells = this.sequences.get(sequence) ?? [];
    this.sequences.set(sequence, cells);
    return cells;
  }
}
