import type { Sampling, TokenSignals } from "../../../runtime/model.js";

export interface EngineLimits {
  /** Tokens that the KV cache holds. */
  cells: number;
  /** Distinct token sequences in the cache, running or not. */
  sequences: number;
  /** Sequences that draw a token in one step. */
  slots: number;
  /** Prompt tokens prefilled in one step. */
  chunk: number;
  /** A batch is filled up to this size with given tokens, which are scored instead of sampled. */
  givenBatch: number;
}

/** Layer indices, from 0. */
export type Layers = "all" | readonly number[];

export interface HiddenStates {
  /** `row` indexes the last batch's entries with output. Valid until the next decode. */
  outputs(layers: readonly number[], row: number): Float32Array[];
}

export function unionOf(wanted: readonly (Layers | undefined)[]): Layers | undefined {
  if (wanted.includes("all")) return "all";
  const some = wanted.flatMap((layers) => (layers as readonly number[] | undefined) ?? []);
  return some.length === 0 ? undefined : [...new Set(some)];
}

export interface BatchEntry {
  sequence: number;
  position: number;
  tokens: readonly number[];
  /** Whether the next token's distribution is needed. */
  output: boolean;
  /** The layers whose outputs will be read. Such an entry is one token, with output. */
  layers?: Layers | undefined;
}

/** No vocabulary is this large. */
const TOKEN_IDS = 2 ** 21;

/**
 * A forward pass that stops at `lastLayer` leaves the later layers' cache unwritten, so a deeper pass must not reuse
 * its cells. Prefixes are matched by their tokens, so the layer goes into the high bits of the first token.
 */
export function withLastLayerTag([first = 0, ...rest]: readonly number[], lastLayer: number | undefined): number[] {
  return [first + TOKEN_IDS * ((lastLayer ?? -1) + 1), ...rest];
}

export const untagged = (token: number): number => token % TOKEN_IDS;

export function tokenCount(batch: readonly BatchEntry[]): number {
  return batch.reduce((sum, entry) => sum + entry.tokens.length, 0);
}

/** The model's own distribution, before temperature. Valid until the next decode. */
export interface FinalDistribution {
  logprob(token: number): number;
  /** Likeliest first. */
  likeliest(count: number): number[];
  /** The tokens with at least this probability, in order of id. */
  above(probability: number): number[];
  probabilities(): Float32Array;
}

export interface Distribution extends FinalDistribution {
  readonly selfCertainty: number;
  /** `uniform` is in [0, 1). */
  draw(sampling: Sampling, uniform: number): number;
}

export interface LensQuery {
  /** Indexes the last batch's entries with output. */
  row: number;
  final: FinalDistribution;
  /** The token that the entry fed in. */
  input: number;
  /** The divergence, in bits, at which a layer counts as settled. */
  g: number;
  /** A token is deep if it settles only after this share of the layers. */
  rho: number;
  /** Also measure each layer's divergence, which costs many times more. */
  everyLayer: boolean;
}

export type LensReading = Pick<TokenSignals, "deep" | "divergence">;

export interface EngineLens {
  read(queries: readonly LensQuery[]): LensReading[];
}

/** What the scheduler needs from llama.cpp, kept small so that it can be tested against a checking fake. */
export interface EngineBackend {
  readonly limits: EngineLimits;
  /**
   * `spareCells` are those that the batch leaves free, which the backend may use while it decodes. With `lastLayer`
   * the forward pass ends there, and gives no distributions.
   */
  decode(batch: readonly BatchEntry[], spareCells?: number, lastLayer?: number): void;
  /**
   * One for each entry of the last batch that asked for output, each valid until the next is taken.
   * `temperature` is the one most likely to be drawn at.
   */
  distributions(temperature: number): Iterable<Distribution>;
  /** `llama_memory_seq_cp`: `to` refers to the first `length` cells of `from`, and no data is copied. */
  share(from: number, to: number, length: number): void;
  truncate(sequence: number, length: number): void;
  /** False for recurrent models, and where a sliding window has forgotten what the shorter sequence needs. */
  canShorten(sequence: number, length: number): boolean;
  /** Undefined when the sequence's state is larger than `maxBytes`. */
  save(sequence: number, maxBytes: number): Uint8Array | undefined;
  restore(sequence: number, state: Uint8Array): void;
  isEog(token: number): boolean;
}
