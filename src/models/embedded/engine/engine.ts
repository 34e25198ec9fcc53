import { join } from "node:path";
import { cacheFolder } from "../../../storage/cache-folders.js";
import type { Library } from "../native/library.js";
import { grammarSamplers } from "./grammar-sampler.js";
import { GrammarState } from "./grammar-state.js";
import type { LayerHook } from "./layer-hook.js";
import type { LogitLens } from "./lens/lens.js";
import { LlamaBackend } from "./llama-backend.js";
import { createContext, loadWeights } from "./load.js";
import { metadata, shapeOf } from "./model-metadata.js";
import { PrefixFiles, weightsVersion } from "./prefix-files.js";
import type { Command, EngineStats, LoadRequest, ModelInfo, SampledToken } from "./protocol.js";
import { Scheduler } from "./scheduler.js";
import { Vocabulary } from "./vocabulary.js";

export interface Engine {
  info: ModelInfo;
  tokenise(parts: string[], isPrompt: boolean): number[];
  openLens(): Promise<void>;
  openHiddenStates(): Promise<void>;
  step(commands: Command[], ready: number[]): Promise<SampledToken[]>;
  stats(): EngineStats;
}

export async function loadEngine(library: Library, request: LoadRequest): Promise<Engine> {
  const { llama } = library;
  const model = await loadWeights(library, request);
  const weights = weightsVersion(request.path);
  const loaded = await createContext(library, model, request);
  const vocabulary = new Vocabulary(llama, model);
  const backend = new LlamaBackend(library, loaded, vocabulary);
  const newSampler = grammarSamplers(llama, vocabulary.handle, vocabulary.size);
  const gpus = request.useGpu ? library.gpus().map((gpu) => gpu.name) : [];
  const computedBy = [weights, library.build, library.ggml.backend_dev_description(library.cpu), gpus, request.threads];
  const disk = loaded.recurrent ? undefined : new PrefixFiles(join(cacheFolder(), "prefixes"), computedBy);
  const scheduler = new Scheduler(backend, (constraint) => new GrammarState(constraint, vocabulary, newSampler), disk);
  let lens: LogitLens | undefined;
  // Kept even when it fails, so that a model that cannot be read is tried once.
  let lensOpening: Promise<void> | undefined;
  let hook: LayerHook | undefined;
  const openHook = async (): Promise<LayerHook> => {
    if (hook) return hook;
    const { LayerHook } = await import("./layer-hook.js");
    scheduler.emptyCache();
    hook = new LayerHook(library.ggml, llama.model_n_embd(model));
    backend.attach(hook);
    return hook;
  };
  const createLens = async (): Promise<void> => {
    const { openLens } = await import("./lens/open-lens.js");
    scheduler.emptyCache();
    lens = await openLens(library, backend, await openHook(), request.path);
  };
  const pieceOf = (token: number, encoding: "latin1" | "utf8"): string =>
    vocabulary.isEog(token) ? "" : vocabulary.piece(token, encoding);
  const withListed = (command: Command): Command => {
    if (command.type !== "start" || !command.measures?.toward) return command;
    const listed = command.measures.toward.flatMap((text) => vocabulary.tokenise([text], false).slice(0, 1));
    return { ...command, listed };
  };
  const { bytesPerToken, trainedContextLength } = shapeOf(llama, model);
  const { cells } = loaded.limits;
  return {
    info: {
      architecture: metadata(llama, model, "general.architecture") ?? "unknown",
      parameters: Number(llama.model_n_params(model)),
      weightBytes: Number(llama.model_size(model)),
      quantisation: loaded.quantisation,
      layers: llama.model_n_layer(model),
      width: llama.model_n_embd(model),
      eosToken: vocabulary.eosToken,
      contextLength: Math.min(trainedContextLength || cells, cells),
      trainedContextLength,
      cacheTokens: cells,
      cacheBytes: cells * bytesPerToken,
      threads: request.threads,
      gpus,
      template: llama.model_chat_template(model, null),
      ...vocabulary.specialTexts(),
    },
    tokenise: (parts, isPrompt) => vocabulary.tokenise(parts, isPrompt),
    openLens() {
      lensOpening ??= createLens();
      return lensOpening;
    },
    openHiddenStates: async () => void (await openHook()),
    async step(commands, ready) {
      // Questions that start together share batches, whose shapes must not depend on what an earlier program left.
      const overrides = ready.length > 1 ? { builtInTokens: undefined } : {};
      for (const command of commands) scheduler.apply({ ...withListed(command), ...overrides });
      const tokens = scheduler.step(ready, lens, hook);
      // The engine is killed when its program ends, which may be a few steps from now.
      await disk?.written;
      return tokens.map(({ scored, ...drawn }) => ({
        ...drawn,
        isEog: vocabulary.isEog(drawn.token),
        bytes: pieceOf(drawn.token, "latin1"),
        alternatives: scored?.map((one) => ({
          ...one,
          text: pieceOf(one.id, "utf8"),
          bytes: pieceOf(one.id, "latin1"),
        })),
      }));
    },
    stats: () => ({ ...scheduler.stats(), projections: lens?.projections }),
  };
}
