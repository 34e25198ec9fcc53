import koffi from "koffi";
import { InputError } from "../../../support/errors.js";
import type { Ggml } from "../native/bindings.js";
import type { Pointer } from "../native/structs.js";
import type { HiddenStates, Layers } from "./backend.js";

const LAYER_OUTPUT = "l_out-";

/** Copies each layer's output out of llama.cpp's graph while it runs. */
export class LayerHook implements HiddenStates {
  /** For the context's `cb_eval`. */
  readonly callback: Pointer;
  /** The last node of the latest recorded graph: the logits. Valid until the next decode. */
  lastNode: Pointer | undefined;
  private readonly buffers: Float32Array[] = [];
  private filled: number[] = [];
  private wanted: Layers | undefined;
  private lastLayer: number | undefined;

  constructor(
    private readonly ggml: Ggml,
    private readonly width: number,
  ) {
    const onNode = (node: Pointer, asking: boolean): boolean => !!this.wanted?.length && this.visit(node, asking);
    this.callback = koffi.register(onNode, "ggml_backend_sched_eval_callback *");
  }

  /** How many numbers each layer gave; a layer that the graph does not name is a hole. */
  get sizes(): readonly number[] {
    return this.filled;
  }

  /** With `lastLayer`, the graph is not computed past that layer. */
  record(layers: Layers, decode: () => void, lastLayer?: number): void {
    this.filled = [];
    this.wanted = layers === "all" || lastLayer === undefined ? layers : [...layers, lastLayer];
    this.lastLayer = lastLayer;
    try {
      decode();
    } finally {
      this.wanted = undefined;
    }
  }

  /** Layers count from 0 here. */
  state(layer: number, row: number, width: number): Float32Array {
    return (this.buffers[layer] as Float32Array).subarray(row * width, (row + 1) * width);
  }

  outputs(layers: readonly number[], row: number): Float32Array[] {
    const missing = layers.find((layer) => (this.filled[layer] ?? 0) < (row + 1) * this.width);
    if (missing === undefined) return layers.map((layer) => this.state(layer, row, this.width));
    throw new InputError(
      "unsupported",
      `This model's graph does not give layer ${missing}'s output. Use another verifier.`,
    );
  }

  private visit(node: Pointer, asking: boolean): boolean {
    this.lastNode = node;
    const name = this.ggml.get_name(node);
    // A view of a layer's output is named "l_out-3 (view)".
    const layer = name.startsWith(LAYER_OUTPUT) ? Number(name.slice(LAYER_OUTPUT.length)) : Number.NaN;
    if (asking) return this.wanted === "all" ? Number.isInteger(layer) : (this.wanted?.includes(layer) ?? false);

    const start = this.filled[layer] ?? 0;
    const end = start + this.ggml.nbytes(node) / Float32Array.BYTES_PER_ELEMENT;
    let buffer = this.buffers[layer] ?? new Float32Array(0);
    if (buffer.length < end) {
      const earlier = buffer;
      buffer = new Float32Array(end);
      buffer.set(earlier);
      this.buffers[layer] = buffer;
    }
    const target = buffer.subarray(start, end);
    this.ggml.backend_tensor_get(node, target, 0, target.byteLength);
    this.filled[layer] = end;
    return layer !== this.lastLayer;
  }
}
