/** How large to make the KV cache and the batches. */
import type { EngineLimits } from "./backend.js";

export interface Machine {
  /** Memory that is free with the weights loaded, on the device that will hold the cache. */
  freeBytes: number;
  threads: number;
  gpu: boolean;
}

export interface ModelShape {
  bytesPerToken: number;
  trainedContextLength: number;
  recurrent: boolean;
}

/** llama.cpp rounds the cache up to a multiple of this. */
export const CELL_STEP = 256;
/** llama.cpp allows 256, and one is kept for padding. */
const MAX_SEQUENCES = 255;
/** A recurrent model allocates a whole state for every sequence, used or not. */
const RECURRENT_SEQUENCES = 20;

/**
 * Half of the free memory, up to a ceiling: llama.cpp fills the whole cache at start-up, so cells that are never
 * used still cost memory and time.
 */
export function cacheCells(machine: Machine, model: ModelShape): number {
  const ceiling = machine.gpu ? 131_072 : Math.min(Math.max(model.trainedContextLength, 8192), 32_768);
  const cells = Math.min(ceiling, machine.freeBytes / 2 / Math.max(1, model.bytesPerToken));
  return Math.max(2, Math.floor(cells / CELL_STEP)) * CELL_STEP;
}

/**
 * A CPU gains nothing from more slots. A chunk should be short, as it stalls the slots beside it, but ggml's
 * fast attention for prompts needs 64 tokens.
 */
export function limitsFor(machine: Machine, model: ModelShape, cells: number): EngineLimits {
  const sequences = model.recurrent ? RECURRENT_SEQUENCES : MAX_SEQUENCES;
  // Opening a slot needs one spare sequence beside its source.
  const slots = Math.min(machine.gpu ? 128 : 64, sequences - 4);
  const chunk = machine.gpu ? 512 : machine.threads > 4 ? 128 : 64;
  const fitting = Math.min(chunk, cells / 4);
  // llama.cpp reorders a recurrent model's batch, and the layers' rows would no longer be the outputs'.
  return { cells, sequences, slots, chunk: fitting, givenBatch: model.recurrent ? 0 : slots + Math.min(fitting, 128) };
}

/**
 * ggml's CPU kernels multiply four rows at a time and pass over the weights once more for each row that is left, so
 * 15 rows take longer than 16. This many dummy rows make a batch quicker. Below four rows, only Q4_0 is known to gain.
 */
export function paddingFor(rows: number, quantisation: string): number {
  if (rows === 3 && quantisation === "Q4_0") return 1;
  return rows > 4 && rows % 4 >= 2 ? 4 - (rows % 4) : 0;
}
