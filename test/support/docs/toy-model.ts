/** A Llama that the real engine runs in no time. It writes lines of "3" or "4", so where 4 is right, half of it is. */
import { join } from "node:path";
import { resolveModel } from "../../../src/models/embedded/files/resolve.js";
import { type TinyTensor, writeTinyLlama } from "../tiny-llama.js";
import { TINY_TOKENS } from "../tiny-tokeniser.js";

const WIDTH = 64;
/** A state of one dimension has this length after the last norm. */
const LENGTH = Math.sqrt(WIDTH);
/** These let a JSON value end, when a schema rules out the rest. */
const CLOSING = { '"': 8, ",": 8, "}": 8, "]": 8 };
/** The logits after any other token, and after a digit. "Ċ" is a line break. */
const LOGITS: Record<string, number>[] = [
  { ...CLOSING, 3: 14, 4: 14 },
  { ...CLOSING, "<|im_end|>": 14.5, Ċ: 14 },
];

/** The first two dimensions say whether a token is a digit. The random layers only blur that. */
function editTensors(tensors: Map<string, TinyTensor>): void {
  const valuesOf = (name: string) => (tensors.get(name) as TinyTensor).values;
  for (const [name, { values }] of tensors) {
    if (/o_proj|down_proj/.test(name)) values.set(values.map((value) => value / 16));
  }
  valuesOf("model.norm.weight").fill(1);
  const head = valuesOf("lm_head.weight").fill(0);
  for (const [id, token] of TINY_TOKENS.entries()) {
    valuesOf("model.embed_tokens.weight")[id * WIDTH + Number(/^\d$/.test(token))] = LENGTH;
    head.set(
      LOGITS.map((logits) => (logits[token] ?? 0) / LENGTH),
      id * WIDTH,
    );
  }
}

/** Gives the path of its GGUF, which is made under `folder`. */
export async function writeToyModel(folder: string): Promise<string> {
  const config = { hidden_size: WIDTH, tie_word_embeddings: false, max_position_embeddings: 8192 };
  const source = await writeTinyLlama(join(folder, "toy"), { dtype: "F32", config, editTensors });
  return (await resolveModel(source, { env: { THINKFOLD_CACHE: join(folder, "cache") } })).path;
}
