import { z } from "zod";
import type { GgufScalar } from "./gguf/read-header.js";
import { readJson } from "./json-file.js";
import type { ModelFiles, ModelSampling } from "./types.js";

export const GENERATION_CONFIG = "generation_config.json";

// A setting out of range is only a poor recommendation, so it is dropped and the model still loads.
const setting = (schema: z.ZodNumber): z.ZodType<number | undefined> => schema.optional().catch(undefined);

export const samplingSchema: z.ZodType<ModelSampling> = z
  .object({
    temperature: setting(z.number().min(0)),
    topP: setting(z.number().gt(0).max(1)),
    topK: setting(z.number().int().min(0)),
    minP: setting(z.number().min(0).max(1)),
  })
  .transform((sampling) => Object.fromEntries(Object.entries(sampling).filter(([, value]) => value !== undefined)));

/** Both sources spell the other settings alike. */
function samplingFrom(read: (key: string) => unknown, temperatureKey: string): ModelSampling {
  const temperature = read(temperatureKey);
  return samplingSchema.parse({ temperature, topP: read("top_p"), topK: read("top_k"), minP: read("min_p") });
}

const tokenId = z.number().int();
export const tokenIdsSchema = z.union([tokenId.transform((id) => [id]), z.array(tokenId)]).nullish();

export interface GenerationConfig {
  sampling: ModelSampling;
  endIds: number[];
}

export async function readGenerationConfig(source: ModelFiles): Promise<GenerationConfig> {
  const config = await readJson(source, GENERATION_CONFIG, z.looseObject({ eos_token_id: tokenIdsSchema }));
  return { sampling: samplingFrom((key) => config?.[key], "temperature"), endIds: config?.eos_token_id ?? [] };
}

export function samplingOfGguf(metadata: ReadonlyMap<string, GgufScalar>): ModelSampling {
  const read = (key: string): number | undefined => {
    const value = metadata.get(`general.sampling.${key}`);
    // Stored as a 32-bit float, 0.6 comes back as 0.6000000238.
    return typeof value === "number" ? Number(value.toPrecision(6)) : undefined;
  };
  return samplingFrom(read, "temp");
}
