/** llama.cpp's grammar sampler in this process, over the tiny model's vocabulary, with no model run. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Guide } from "../../src/models/embedded/engine/guide.js";
import { loadWeights } from "../../src/models/embedded/engine/load.js";
import { grammarMatchers } from "../../src/models/embedded/engine/matcher.js";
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
  const words = new Vocabulary(library.llama, await loadWeights(library, { path, useGpu: false, threads: 1 }));
  await rm(folder, { recursive: true, force: true });
  const open = grammarMatchers(library.llama, words.handle, words.size);
  const tokensOf = (text) => words.tokenise([text], false);
  const guided = (constraint, text = "") => {
    const guide = new Guide(constraint, words, open);
    for (const token of tokensOf(text)) guide.take(token);
    return guide;
  };
  const closers = new Set([...tokensOf('"]}'), words.endToken]);
  const leansToEnd = { logprob: (token) => (closers.has(token) ? 3 : 0) };

  return {
    /** Whether a model may write `text` after `given`, which was put in, and then end. */
    accepts(constraint, text, given = "") {
      const guide = guided(constraint, given);
      const passes = [...tokensOf(text), words.endToken].every((token) => {
        const taken = guide.correct(token, leansToEnd, SAMPLING, 0.5);
        guide.take(taken);
        return taken === token;
      });
      guide.free();
      return passes;
    },

    /** What a model that draws at random writes after `given`. Undefined if it does not end. */
    babble(constraint, random, given = "", draw = () => Math.floor(random() * words.size)) {
      const guide = guided(constraint, given);
      let bytes = "";
      try {
        for (let count = 0; count < 600; count++) {
          const token = guide.correct(draw(words), leansToEnd, SAMPLING, random());
          if (words.endsText(token))
            return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(bytes, "latin1"));
          guide.take(token);
          bytes += words.spell(token, "latin1");
        }
        return undefined;
      } finally {
        guide.free();
      }
    },
  };
}
