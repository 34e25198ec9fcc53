import koffi from "koffi";
import type { Ggml } from "../../native/bindings.js";
import type { Pointer } from "../../native/structs.js";

const LAYER_OUTPUT = "l_out-";

/** Copies each layer's output out of llama.cpp's graph while it runs. */
export class LayerTap {
  /** For the context's `cb_eval`. */
  readonly callback: Pointer;
  /** The last node of the latest recorded graph: the logits. Valid until the next decode. */
  lastNode: Pointer | undefined;
  private readonly buffers: Float32Array[] = [];
  private filled: number[] = [];
  private recording = false;

  constructor(private readonly ggml: Ggml) {
    const onNode = (node: Pointer, asking: boolean): boolean => this.recording && this.visit(node, asking);
    this.callback = koffi.register(onNode, "ggml_backend_sched_eval_callback *");
  }

  /** How many numbers each layer gave; a layer that the graph does not name is a hole. */
  get sizes(): readonly number[] {
    return this.filled;
  }

  record(decode: () => void): void {
    this.filled = [];
    this.recording = true;
    try {
      decode();
    } finally {
      this.recording = false;
    }
  }

  /** Layers count from 0 here. */
  state(layer: number, row: number, width: number): Float32Array {
    return (this.buffers[layer] as Float32Array).subarray(row * width, (row + 1) * width);
  }

  private visit(node: Pointer, asking: boolean): boolean {
    this.lastNode = node;
    const name = this.ggml.get_name(node);
    // A view of a layer's output is named "l_out-3 (view)".
    const layer = name.startsWith(LAYER_OUTPUT) ? Number(name.slice(LAYER_OUTPUT.length)) : Number.NaN;
    if (asking) return Number.isInteger(layer);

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
    return true;
  }
}
