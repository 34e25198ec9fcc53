import { basename } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { elementCount } from "../gguf/format.js";
import type { GgufMetadata } from "../gguf/write-header.js";
import { readGenerationConfig } from "../sampling.js";
import type { ModelFiles, ModelSampling } from "../types.js";
import { architectureMetadata, readModelConfig } from "./config.js";
import { listShards, readTensorIndex } from "./safetensors.js";
import { type PlannedTensor, planTensors } from "./tensors.js";
import { readTokeniser } from "./tokeniser-files.js";
import { tokeniserMetadata } from "./tokeniser-metadata.js";

export interface ConversionPlan {
  metadata: GgufMetadata;
  tensors: PlannedTensor[];
  shards: string[];
  parameters: number;
  sampling: ModelSampling;
}

/** Settles everything about the GGUF from the small files and the shards' headers, so a refusal costs no download. */
export async function planConversion(source: ModelFiles): Promise<ConversionPlan> {
  const config = await readModelConfig(source);
  const { sampling, endIds } = await readGenerationConfig(source);
  const tokeniser = await readTokeniser(source);
  await yieldToEventLoop();
  const metadata: GgufMetadata = {
    "general.architecture": config.type,
    "general.type": "model",
    "general.name": basename(source.label),
    ...architectureMetadata(config),
    ...tokeniserMetadata(source, tokeniser, config, endIds),
  };
  const shards = await listShards(source);
  const tensors = planTensors(source, config, await readTensorIndex(source, shards));
  const parameters = tensors.reduce((count, tensor) => count + elementCount(tensor.shape), 0);
  return { metadata, tensors, shards, parameters, sampling };
}
