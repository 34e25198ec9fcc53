import { z } from "zod";
import { quote } from "../../../../support/suggest.js";
import { checkJson } from "../json-file.js";
import type { ModelFiles } from "../types.js";
import type { Architecture } from "./architectures.js";
import { cannotConvert } from "./cannot-convert.js";

/** The rotary position embedding. */
export interface Rope {
  base: number;
  /** Divides every frequency. */
  linearFactor?: number;
  /** Divides each frequency by a number of its own, as Llama 3.1 and later do. */
  divisors?: Float32Array;
}

const positive = z.number().positive();

const settingsSchema = z.looseObject({
  rope_type: z.string().optional(),
  type: z.string().optional(),
  rope_theta: positive.optional(),
  partial_rotary_factor: positive.nullish(),
});

const configSchema = z.object({
  rope_theta: positive.nullish(),
  partial_rotary_factor: positive.nullish(),
  rope_interleaved: z.boolean().nullish(),
  rope_scaling: settingsSchema.nullish(),
  // transformers 5 moved `rope_theta` and `rope_scaling` here.
  rope_parameters: settingsSchema.nullish(),
});

const llama3Schema = z.object({
  factor: positive,
  low_freq_factor: positive,
  high_freq_factor: positive,
  original_max_position_embeddings: positive,
});

/** Fast rotations stay as they are, slow ones are slowed by `factor`, and those between are blended. */
function llama3Divisors(scaling: z.infer<typeof llama3Schema>, base: number, headSize: number): Float32Array {
  const { factor, low_freq_factor: fewTurns, high_freq_factor: manyTurns } = scaling;
  return Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    const wavelength = 2 * Math.PI * base ** ((2 * pair) / headSize);
    const turnsInContext = scaling.original_max_position_embeddings / wavelength;
    if (turnsInContext >= manyTurns) return 1;
    if (turnsInContext <= fewTurns) return factor;
    const kept = (turnsInContext - fewTurns) / (manyTurns - fewTurns);
    return 1 / (kept + (1 - kept) / factor);
  });
}

export function readRope(source: ModelFiles, json: unknown, architecture: Architecture, headSize: number): Rope {
  const check = <T>(value: unknown, schema: z.ZodType<T>): T => checkJson(source, "config.json", value, schema);
  const config = check(json, configSchema);
  const settings = { ...config.rope_parameters, ...config.rope_scaling };
  if ((settings.partial_rotary_factor ?? config.partial_rotary_factor ?? 1) !== 1 || config.rope_interleaved) {
    throw cannotConvert(source, "its rotary embedding is partial or interleaved");
  }
  const base = settings.rope_theta ?? config.rope_theta ?? architecture.defaultRopeBase;
  const isPlain = Object.keys(settings).every((key) => ["rope_theta", "partial_rotary_factor"].includes(key));
  const type = settings.rope_type ?? settings.type ?? (isPlain ? "default" : "not stated");
  if (type === "default") return { base };
  const { title, ropeScalings } = architecture;
  if (!ropeScalings.some((known) => known === type)) {
    const known = ropeScalings.map((scaling) => quote(scaling)).join(" or ");
    throw cannotConvert(source, `its rope scaling is ${quote(type)}, and ${title} converts only with ${known}`);
  }
  if (type === "linear") return { base, linearFactor: check(settings, z.object({ factor: positive })).factor };
  return { base, divisors: llama3Divisors(check(settings, llama3Schema), base, headSize) };
}
