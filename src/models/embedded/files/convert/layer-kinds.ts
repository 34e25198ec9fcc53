import { z } from "zod";
import { quote } from "../../../../support/suggest.js";
import { checkJson } from "../json-file.js";
import type { ModelFiles } from "../types.js";
import type { Architecture } from "./architectures.js";
import { cannotConvert } from "./cannot-convert.js";

const schema = z.object({
  no_rope_layers: z.array(z.union([z.number(), z.boolean()])).nullish(),
  no_rope_layer_interval: z.number().int().min(1).default(4),
  layer_types: z.array(z.string()).nullish(),
  use_sliding_window: z.boolean().nullish(),
  sliding_window: z.number().nullish(),
  max_window_layers: z.number().nullish(),
});

/** config.json can set each layer's rope and window, which llama.cpp fixes for the whole architecture. */
export function checkLayerKinds(source: ModelFiles, json: unknown, architecture: Architecture, count: number): void {
  const { noRopeInterval, windowedLayers } = architecture;
  if (noRopeInterval === undefined && windowedLayers === undefined) return;
  const config = checkJson(source, "config.json", json, schema);
  const layers = Array.from({ length: count }, (_, layer) => layer);

  // Despite its name, `no_rope_layers` holds 1 for a layer with rope.
  const hasRope = (layer: number): boolean =>
    Boolean(config.no_rope_layers ? config.no_rope_layers[layer] : (layer + 1) % config.no_rope_layer_interval);
  if (noRopeInterval && layers.some((layer) => hasRope(layer) === ((layer + 1) % noRopeInterval === 0))) {
    throw cannotConvert(source, `its layers without rope are not every ${noRopeInterval}th, as llama.cpp assumes`);
  }

  const isWindowed = (layer: number): boolean =>
    windowedLayers === "without-rope" ? !hasRope(layer) : layer >= (config.max_window_layers ?? 0);
  const slides = config.use_sliding_window && config.sliding_window != null && layers.some(isWindowed);
  const other = (config.layer_types ?? (slides ? ["sliding_attention"] : [])).find((type) => type !== "full_attention");
  if (other !== undefined) {
    throw cannotConvert(source, `it has ${quote(other)} layers, which llama.cpp would run with full attention`);
  }
}
