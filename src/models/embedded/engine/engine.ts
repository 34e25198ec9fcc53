import type { Library } from "../native/library.js";
import { Guide } from "./guide.js";
import type { LayerTap } from "./lens/layer-tap.js";
import type { LogitLens } from "./lens/lens.js";
import { LlamaBackend } from "./llama-backend.js";
import { createContext, loadWeights, metadata, quantisationOf, shapeOf } from "./load.js";
import { grammarMatchers } from "./matcher.js";
import type { Command, EngineStats, LoadRequest, ModelInfo, SampledToken } from "./protocol.js";
import { Scheduler } from "./scheduler.js";
import { Vocabulary } from "./vocabulary.js";

export interface Engine {
  info: ModelInfo;
  tokenise(parts: string[], startsText: boolean): number[];
  openLens(): Promise<void>;
  openStates(): Promise<void>;
  step(commands: Command[], ready: number[]): SampledToken[];
  stats(): EngineStats;
}

export async function loadEngine(library: Library, request: LoadRequest): Promise<Engine> {
  const { llama } = library;
  const model = await loadWeights(library, request);
  const loaded = await createContext(library, model, request);
  const vocabulary = new Vocabulary(llama, model);
  const backend = new LlamaBackend(library, loaded, vocabulary);
  const openMatcher = grammarMatchers(llama, vocabulary.handle, vocabulary.size);
  const scheduler = new Scheduler(backend, (constraint) => new Guide(constraint, vocabulary, openMatcher));
  let lens: LogitLens | undefined;
  // Kept even when it fails, so that a model that cannot be read is tried once.
  let opening: Promise<void> | undefined;
  let tap: LayerTap | undefined;
  const openTap = async (): Promise<LayerTap> => {
    if (tap) return tap;
    const { LayerTap } = await import("./lens/layer-tap.js");
    scheduler.emptyCache();
    tap = new LayerTap(library.ggml, llama.model_n_embd(model));
    backend.attach(tap);
    return tap;
  };
  const open = async (): Promise<void> => {
    const { openLens } = await import("./lens/open-lens.js");
    scheduler.emptyCache();
    lens = await openLens(library, backend, await openTap(), request.path);
  };
  const { bytesPerToken, trainedContextLength } = shapeOf(llama, model);
  const { cells } = loaded.limits;
  return {
    info: {
      architecture: metadata(llama, model, "general.architecture") ?? "unknown",
      parameters: Number(llama.model_n_params(model)),
      weightBytes: Number(llama.model_size(model)),
      quantisation: quantisationOf(llama, model),
      layers: llama.model_n_layer(model),
      width: llama.model_n_embd(model),
      endToken: vocabulary.endToken,
      contextLength: Math.min(trainedContextLength || cells, cells),
      trainedContextLength,
      cacheTokens: cells,
      cacheBytes: cells * bytesPerToken,
      threads: request.threads,
      gpus: request.useGpu ? library.gpus().map((gpu) => gpu.name) : [],
      template: llama.model_chat_template(model, null),
      ...vocabulary.specialTexts(),
    },
    tokenise: (parts, startsText) => vocabulary.tokenise(parts, startsText),
    openLens() {
      opening ??= open();
      return opening;
    },
    openStates: async () => void (await openTap()),
    step(commands, ready) {
      for (const command of commands) scheduler.apply(command);
      return scheduler.step(ready, lens, tap).map((drawn) => {
        const endsText = vocabulary.endsText(drawn.token);
        return { ...drawn, endsText, bytes: endsText ? "" : vocabulary.spell(drawn.token, "latin1") };
      });
    },
    stats: () => ({ ...scheduler.stats(), projections: lens?.projections }),
  };
}
