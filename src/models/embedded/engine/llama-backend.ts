import koffi from "koffi";
import { ThinkfoldError } from "../../../support/errors.js";
import { floatsAt } from "../native/cpu-graph.js";
import type { Library } from "../native/library.js";
import type { Batch, ContextParams, Pointer } from "../native/structs.js";
import type { Threads } from "../native/threads.js";
import {
  type BatchEntry,
  type Distribution,
  type EngineBackend,
  type EngineLimits,
  tokenCount,
  unionOf,
  untagged,
} from "./backend.js";
import type { LayerHook } from "./layer-hook.js";
import { LogitRows } from "./logit-rows.js";
import { paddingFor } from "./sizing.js";
import type { Vocabulary } from "./vocabulary.js";

export interface LoadedContext {
  model: Pointer;
  params: ContextParams;
  context: Pointer;
  threads: Threads;
  limits: EngineLimits;
  /** Its state is one summary of all tokens, which cannot be rolled back. */
  recurrent: boolean;
  /** 0 when attention sees the whole sequence. */
  slidingWindow: number;
  /** Padding a batch makes it quicker, as it does for a dense transformer on the CPU. See `paddingFor`. */
  pads: boolean;
  quantisation: string;
}

/** A step holds every slot's token, and starts chunks until one chunk's worth is planned. Padding comes on top. */
export function batchSize({ slots, chunk }: EngineLimits): number {
  return slots + 2 * chunk + 2;
}

export class LlamaBackend implements EngineBackend {
  readonly limits: EngineLimits;
  readonly cpu: Pointer;
  private context: Pointer;
  private memory: Pointer;
  private hook: LayerHook | undefined;
  private readonly batch: Batch;
  private readonly arrays: { tokens: Int32Array; positions: Int32Array; outputs: Int8Array; sequences: Int32Array[] };
  private readonly logitRows: LogitRows;
  private outputRows: number[] = [];

  constructor(
    private readonly library: Library,
    private readonly loaded: LoadedContext,
    private readonly vocabulary: Vocabulary,
  ) {
    const size = batchSize(loaded.limits);
    const integers = (address: Pointer, count: number): Int32Array => new Int32Array(koffi.view(address, count * 4));
    this.limits = loaded.limits;
    this.cpu = loaded.threads.cpu;
    this.context = loaded.context;
    this.memory = this.setUp(loaded.context);
    this.logitRows = new LogitRows(library, this.cpu, vocabulary.size);
    this.batch = library.llama.batch_init(size, 0, 1);
    integers(this.batch.n_seq_id, size).fill(1);
    this.arrays = {
      tokens: integers(this.batch.token, size),
      positions: integers(this.batch.pos, size),
      outputs: new Int8Array(koffi.view(this.batch.logits, size)),
      sequences: Array.from(new BigUint64Array(koffi.view(this.batch.seq_id, size * 8)), (list) => integers(list, 1)),
    };
  }

  /**
   * Swaps the context, and so the cache, for an empty one that reports to `hook`. A context cannot gain the callback
   * later, and calling into JavaScript for every node would slow those who never use the lens.
   */
  attach(hook: LayerHook): void {
    const { llama } = this.library;
    llama.free(this.context);
    const context = llama.init_from_model(this.loaded.model, { ...this.loaded.params, cb_eval: hook.callback });
    if (context === null) throw this.failure("make a context for the lens");
    Object.assign(this, { hook, context, memory: this.setUp(context) });
  }

  decode(entries: readonly BatchEntry[], spareCells = 0, lastLayer?: number): void {
    const { hook } = this;
    const layers = unionOf(entries.map((entry) => entry.layers));
    if (!hook || (!layers && lastLayer === undefined)) {
      this.decodeTogether(entries, spareCells);
      return;
    }
    // Prefill is decoded separately, so that every layer has one row for each output, in order, in any architecture.
    for (const output of [false, true]) {
      const part = entries.filter((entry) => entry.output === output);
      if (part.length > 0)
        hook.record((output && layers) || [], () => this.decodeTogether(part, spareCells), lastLayer);
    }
  }

  /** One row for each entry of the last batch that asked for output. */
  logits(): Float32Array[] {
    return this.outputRows.map((row) => {
      const logits = this.library.llama.get_logits_ith(this.context, row);
      if (logits === null) throw this.failure("give logits");
      return floatsAt(logits, this.vocabulary.size);
    });
  }

  distributions(temperature: number): Iterable<Distribution> {
    return this.logitRows.analyse(this.logits(), temperature);
  }

  share(from: number, to: number, length: number): void {
    this.library.llama.memory_seq_cp(this.memory, from, to, 0, length);
  }

  truncate(sequence: number, length: number): void {
    if (!this.library.llama.memory_seq_rm(this.memory, sequence, length, -1)) throw this.failure("shorten a sequence");
  }

  canShorten(sequence: number, length: number): boolean {
    const { recurrent, slidingWindow } = this.loaded;
    if (recurrent || slidingWindow === 0) return !recurrent;
    return this.library.llama.memory_seq_pos_min(this.memory, sequence) <= Math.max(0, length - slidingWindow);
  }

  save(sequence: number, maxBytes: number): Uint8Array | undefined {
    const { llama } = this.library;
    // A saved sliding window holds only its newest cells, so it could not be shortened or put back in place.
    if (this.loaded.slidingWindow > 0) return undefined;
    const size = llama.state_seq_get_size(this.context, sequence);
    if (size > maxBytes) return undefined;
    const state = new Uint8Array(size);
    return llama.state_seq_get_data(this.context, state, size, sequence) === size ? state : undefined;
  }

  restore(sequence: number, state: Uint8Array): void {
    const read = this.library.llama.state_seq_set_data(this.context, state, state.length, sequence);
    if (read === 0) throw this.failure("restore a saved prefix");
  }

  isEog(token: number): boolean {
    return this.vocabulary.isEog(untagged(token));
  }

  /** Attaches the thread pool, and returns the context's KV cache. */
  private setUp(context: Pointer): Pointer {
    const { pool } = this.loaded.threads;
    this.library.llama.attach_threadpool(context, pool, pool);
    return this.library.llama.get_memory(context) as Pointer;
  }

  private decodeTogether(entries: readonly BatchEntry[], spareCells: number): void {
    const dummies = this.loaded.pads ? paddingFor(tokenCount(entries), this.loaded.quantisation) : 0;
    if (dummies === 0 || dummies > spareCells) {
      this.run(entries);
      return;
    }
    const sequence = this.limits.sequences;
    const output = entries.every((entry) => entry.output);
    this.run([
      ...entries,
      ...Array.from({ length: dummies }, (_, position) => ({ sequence, position, tokens: [0], output })),
    ]);
    if (output) this.outputRows.length -= dummies;
    this.truncate(sequence, 0);
  }

  private run(entries: readonly BatchEntry[]): void {
    const { llama } = this.library;
    let row = 0;
    this.outputRows = entries.flatMap(({ sequence, position, tokens, output }) => {
      for (const [offset, token] of tokens.entries()) {
        this.arrays.tokens[row] = untagged(token);
        this.arrays.positions[row] = position + offset;
        this.arrays.outputs[row] = Number(output && offset === tokens.length - 1);
        (this.arrays.sequences[row++] as Int32Array)[0] = sequence;
      }
      return output ? row - 1 : [];
    });
    const status = llama.decode(this.context, { ...this.batch, n_tokens: row });
    if (status !== 0) throw this.failure(`decode a batch (status ${status})`);
    llama.synchronize(this.context);
  }

  private failure(action: string): ThinkfoldError {
    return new ThinkfoldError(
      "engine-failed",
      `llama.cpp could not ${action}: ${this.library.takeErrors() || "no cause given"}. Set THINKFOLD_DEBUG=1 to see its log.`,
    );
  }
}
