import koffi from "koffi";
import { ThinkfoldError } from "../../../core/errors.js";
import { floatsAt } from "../native/cpu-graph.js";
import type { Library } from "../native/library.js";
import type { Batch, Pointer } from "../native/structs.js";
import type { Backend, BatchEntry, Distribution, Limits } from "./backend.js";
import { LogitRows } from "./logit-rows.js";
import type { Vocabulary } from "./vocabulary.js";

export interface LoadedContext {
  context: Pointer;
  /** A CPU backend on the context's own threads. */
  cpu: Pointer;
  limits: Limits;
  /** Its state is one summary of all tokens, which cannot be rolled back. */
  recurrent: boolean;
  /** 0 when attention sees the whole sequence. */
  slidingWindow: number;
}

/** A step holds every lane's token, and starts chunks until one chunk's worth is planned. */
export function batchSize({ lanes, chunk }: Limits): number {
  return lanes + 2 * chunk;
}

export class LlamaBackend implements Backend {
  readonly limits: Limits;
  private readonly memory: Pointer;
  private readonly batch: Batch;
  private readonly slots: { tokens: Int32Array; positions: Int32Array; outputs: Int8Array; sequences: Int32Array[] };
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
    this.memory = library.llama.get_memory(loaded.context) as Pointer;
    this.logitRows = new LogitRows(library, loaded.cpu, vocabulary.size);
    this.batch = library.llama.batch_init(size, 0, 1);
    integers(this.batch.n_seq_id, size).fill(1);
    this.slots = {
      tokens: integers(this.batch.token, size),
      positions: integers(this.batch.pos, size),
      outputs: new Int8Array(koffi.view(this.batch.logits, size)),
      sequences: Array.from(new BigUint64Array(koffi.view(this.batch.seq_id, size * 8)), (list) => integers(list, 1)),
    };
  }

  decode(entries: readonly BatchEntry[]): void {
    const { llama } = this.library;
    let row = 0;
    this.outputRows = entries.flatMap(({ sequence, position, tokens, output }) => {
      for (const [offset, token] of tokens.entries()) {
        this.slots.tokens[row] = token;
        this.slots.positions[row] = position + offset;
        this.slots.outputs[row] = Number(output && offset === tokens.length - 1);
        (this.slots.sequences[row++] as Int32Array)[0] = sequence;
      }
      return output ? row - 1 : [];
    });
    const status = llama.decode(this.loaded.context, { ...this.batch, n_tokens: row });
    if (status !== 0) throw this.failure(`decode a batch (status ${status})`);
    llama.synchronize(this.loaded.context);
  }

  distributions(temperature: number): Iterable<Distribution> {
    const rows = this.outputRows.map((row) => {
      const logits = this.library.llama.get_logits_ith(this.loaded.context, row);
      if (logits === null) throw this.failure("give logits");
      return floatsAt(logits, this.vocabulary.size);
    });
    return this.logitRows.analyse(rows, temperature);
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
    const size = llama.state_seq_get_size(this.loaded.context, sequence);
    if (size > maxBytes) return undefined;
    const state = new Uint8Array(size);
    return llama.state_seq_get_data(this.loaded.context, state, size, sequence) === size ? state : undefined;
  }

  restore(sequence: number, state: Uint8Array): void {
    const read = this.library.llama.state_seq_set_data(this.loaded.context, state, state.length, sequence);
    if (read === 0) throw this.failure("restore a saved prefix");
  }

  endsTurn(token: number): boolean {
    return this.vocabulary.endsText(token);
  }

  private failure(action: string): ThinkfoldError {
    return new ThinkfoldError(
      "engine-failed",
      `llama.cpp could not ${action}: ${this.library.takeErrors() || "no cause given"}. Set THINKFOLD_DEBUG=1 to see its log.`,
    );
  }
}
