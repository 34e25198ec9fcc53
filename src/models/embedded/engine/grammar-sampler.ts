import koffi from "koffi";
import { ThinkfoldError } from "../../../support/errors.js";
import type { Llama } from "../native/bindings.js";
import type { Pointer } from "../native/structs.js";

/** A grammar, and how much of it the accepted tokens have matched. */
export interface GrammarSampler {
  allows(token: number): boolean;
  /** The tokens that may come next, in order of id. It costs a pass over the whole vocabulary. */
  allowed(): number[];
  /** Only for a token that it allows and that does not end the text: llama.cpp aborts on any other. */
  accept(token: number): void;
  free(): void;
}

/** `llama_token_data` is an id, a logit and a probability. */
const FIELDS = 3;

/** llama.cpp's grammar sampler, used only to say which tokens may come next. */
export function grammarSamplers(llama: Llama, vocabulary: Pointer, size: number): (grammar: string) => GrammarSampler {
  const memory = koffi.alloc("int32_t", FIELDS * size);
  const view = koffi.view(memory, 4 * FIELDS * size);
  const [ids, logits] = [new Int32Array(view), new Float32Array(view)];
  // `llama_token_data_array`: the data, its length, the selected entry and whether it is sorted.
  const candidates = BigUint64Array.of(koffi.address(memory), 0n, 0n, 0n);

  const allowedAmong = (sampler: Pointer, first: number, count: number): number[] => {
    for (let index = 0; index < count; index++) {
      ids[FIELDS * index] = first + index;
      logits[FIELDS * index + 1] = 0;
    }
    candidates[1] = BigInt(count);
    llama.sampler_apply(sampler, candidates);
    const allowed: number[] = [];
    for (let index = 0; index < count; index++) if (logits[FIELDS * index + 1] === 0) allowed.push(first + index);
    return allowed;
  };

  return (grammar) => {
    const sampler = llama.sampler_init_grammar(vocabulary, grammar, "root");
    if (sampler === null) {
      throw new ThinkfoldError("engine-failed", "llama.cpp refused a grammar. Set THINKFOLD_DEBUG=1 to see why.");
    }
    return {
      allows: (token) => allowedAmong(sampler, token, 1).length === 1,
      allowed: () => allowedAmong(sampler, 0, size),
      accept: (token) => llama.sampler_accept(sampler, token),
      free: () => llama.sampler_free(sampler),
    };
  };
}
