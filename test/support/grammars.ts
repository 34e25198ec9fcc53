/** llama.cpp's grammar sampler in this process, over the tiny model's vocabulary, with no model run. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { grammarSamplers } from "../../src/models/embedded/engine/grammar-sampler.js";
import { GrammarState } from "../../src/models/embedded/engine/grammar-state.js";
import { loadWeights } from "../../src/models/embedded/engine/load.js";
import { Vocabulary } from "../../src/models/embedded/engine/vocabulary.js";
import { resolveModel } from "../../src/models/embedded/files/resolve.js";
import { loadLibrary } from "../../src/models/embedded/native/library.js";
import { usableBuilds } from "../../src/models/embedded/native/packages.js";
import { writeTinyLlama } from "./tiny-llama.js";

const SAMPLING = { temperature: 1, topP: 1, topK: 0, minP: 0 };

export async function openGrammars() {
  const folder = await mkdtemp(join(tmpdir(), "thinkfold-"));
  const env = { THINKFOLD_CACHE: join(folder, "cache"), HF_HOME: join(folder, "hub") };
  const { path } = await resolveModel(await writeTinyLlama(join(folder, "tiny")), { env });
  const library = loadLibrary(usableBuilds("cpu")[0]);
  const vocabulary = new Vocabulary(library.llama, await loadWeights(library, { path, useGpu: false, threads: 1 }));
  await rm(folder, { recursive: true, force: true });
  const open = grammarSamplers(library.llama, vocabulary.handle, vocabulary.size);
  const tokensOf = (text) => vocabulary.tokenise([text], false);
  const stateAfter = (constraint, text = "") => {
    const grammar = new GrammarState(constraint, vocabulary, open);
    for (const token of tokensOf(text)) grammar.accept(token);
    return grammar;
  };
  const closers = new Set([...tokensOf('"]}'), vocabulary.eosToken]);
  const leansToEnd = { logprob: (token) => (closers.has(token) ? 3 : 0) };

  return {
    /** Whether a model may write `text` after `given`, which was put in, and then end. */
    accepts(constraint, text, given = "") {
      const grammar = stateAfter(constraint, given);
      const passes = [...tokensOf(text), vocabulary.eosToken].every((token) => {
        const taken = grammar.constrain(token, leansToEnd, SAMPLING, 0.5);
        grammar.accept(taken);
        return taken === token;
      });
      grammar.free();
      return passes;
    },

    /** What a model that draws at random writes after `given`. Undefined if it does not end. */
    babble(constraint, random, given = "", draw = () => Math.floor(random() * vocabulary.size)) {
      const grammar = stateAfter(constraint, given);
      let bytes = "";
      try {
        for (let count = 0; count < 600; count++) {
          const token = grammar.constrain(draw(vocabulary), leansToEnd, SAMPLING, random());
          if (vocabulary.isEog(token))
            return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(bytes, "latin1"));
          grammar.accept(token);
          bytes += vocabulary.piece(token, "latin1");
        }
        return undefined;
      } finally {
        grammar.free();
      }
    },
  };
}
