import { open } from "node:fs/promises";
import { writeAll, writingTo } from "../../../storage/disk.js";
import { InputError } from "../../../support/errors.js";
import { TENSOR_TYPES, type TensorType, tensorBytes } from "../files/gguf/format.js";
import { readInto } from "../files/read-range.js";
import type { Ggml } from "../native/bindings.js";
import type { RowsJob } from "./protocol.js";

/** Turns rows of a safetensors file into rows of a GGUF, with the functions that llama.cpp's quantiser uses. */
export class RowConverter {
  /** Reused between jobs, because allocating them costs as much as the conversion. */
  private readonly buffers = new Map<string, Uint8Array>();

  constructor(private readonly ggml: Ggml) {}

  async convert(job: RowsJob): Promise<void> {
    const { name, input, output, from, to, rows, columns, rotaryHeadSize } = job;
    const count = rows * columns;
    const stored = this.buffer("stored", tensorBytes(from.type, count));
    if ((await readInto(stored, input, from.offset)) < stored.length) {
      throw new InputError("bad-model", `${input} was cut off while it was being read. Try again.`);
    }
    if (!this.isFinite(stored, from.type)) {
      throw new InputError("bad-model", `${input} has values that are not finite, for ${name}. Get a good copy.`);
    }

    let floats = rotaryHeadSize === undefined ? stored : this.pairRotaryRows(stored, rows, rotaryHeadSize);
    if (from.type !== "F32") {
      const narrow = floats;
      floats = this.buffer("floats", tensorBytes("F32", count));
      (from.type === "F16" ? this.ggml.fp16_to_fp32_row : this.ggml.bf16_to_fp32_row)(narrow, floats, count);
    }
    const result = this.buffer("result", tensorBytes(to.type, count));
    this.ggml.quantize_chunk(TENSOR_TYPES[to.type].code, floats, result, 0, rows, columns, null);
    if (!this.isFinite(result, to.type)) {
      throw new InputError(
        "unsupported",
        `${input} has values too large for ${to.type}, for ${name}. Use BF16 or F32.`,
      );
    }

    await writingTo(job.store, async () => {
      const file = await open(output, "r+");
      await writeAll(file, result, to.offset).finally(() => file.close());
    });
  }

  private buffer(use: string, bytes: number): Uint8Array {
    const kept = this.buffers.get(use);
    const buffer = kept !== undefined && kept.length >= bytes ? kept : new Uint8Array(bytes);
    this.buffers.set(use, buffer);
    return buffer.subarray(0, bytes);
  }

  private isFinite(data: Uint8Array, type: TensorType): boolean {
    return this.ggml.validate_row_data(TENSOR_TYPES[type].code, data, data.length);
  }

  /** transformers rotates row i of a head with row i + half; llama.cpp's Llama rotates neighbours. */
  private pairRotaryRows(data: Uint8Array, rows: number, headSize: number): Uint8Array {
    const paired = this.buffer("paired", data.length);
    const rowBytes = data.length / rows;
    for (let row = 0; row < rows; row++) {
      const inHead = row % headSize;
      const from = row - inHead + (inHead >> 1) + (inHead % 2) * (headSize / 2);
      paired.set(data.subarray(from * rowBytes, (from + 1) * rowBytes), row * rowBytes);
    }
    return paired;
  }
}
