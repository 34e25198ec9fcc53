import { open } from "node:fs/promises";
import type { FetchContext } from "../../../../hub/context.js";
import { type Store, writeAll } from "../../../../storage/disk.js";
import { usableCores } from "../../cores.js";
import type { RowsJob } from "../../engine/protocol.js";
import { withQuantisers } from "../../quantise.js";
import { tensorBytes } from "../gguf/format.js";
import { encodeGgufHeader, paddedBytes } from "../gguf/write-header.js";
import type { ModelFiles } from "../types.js";
import type { GgufLayout, OutputTensor } from "./layout.js";
import type { StoredTensor } from "./safetensors.js";

const VALUES_PER_JOB = 2 ** 20;
/** Less work than this does not repay the start of a process. */
const JOBS_PER_PROCESS = 32;
const MAX_PROCESSES = 16;
/** Flushing as we go keeps the last flush short, and an abort cannot interrupt one. */
const FLUSH_BYTES = 64 << 20;

export interface GgufJob extends GgufLayout {
  path: string;
  store: Store;
}

function* rowJobs(
  source: ModelFiles,
  tensor: OutputTensor,
  stored: StoredTensor,
  start: number,
): Generator<Omit<RowsJob, "output" | "store">> {
  const { name, shape, type, rotaryHeadSize } = tensor;
  const [rowCount = 1, columns = 1] = shape;
  // Rows move only within a head, so a job is whole heads.
  const unit = rotaryHeadSize ?? 1;
  const step = Math.ceil(VALUES_PER_JOB / (columns * unit)) * unit;
  for (let row = 0; row < rowCount; row += step) {
    yield {
      ...{ name, input: source.locate(stored.shard), rows: Math.min(step, rowCount - row), columns, rotaryHeadSize },
      from: { type: stored.type, offset: stored.offset + tensorBytes(stored.type, row * columns) },
      to: { type, offset: start + tensorBytes(type, row * columns) },
    };
  }
}

/** Rows go from the safetensors straight to their place in the GGUF, so no other copy of the weights is made. */
export async function writeGguf(source: ModelFiles, job: GgufJob, task: FetchContext): Promise<void> {
  const { path, store, metadata, tensors } = job;
  const output = await open(path, "wx");
  try {
    const header = encodeGgufHeader(metadata, tensors);
    await writeAll(output, header, 0);
    const jobs: RowsJob[] = [];
    let total = header.length;
    for (const tensor of tensors) {
      const { values } = tensor;
      if (values instanceof Float32Array) await writeAll(output, new Uint8Array(values.buffer), total);
      else for (const rows of rowJobs(source, tensor, values, total)) jobs.push({ ...rows, output: path, store });
      total += paddedBytes(tensor);
    }

    const bytesOf = ({ to, rows, columns }: RowsJob): number => tensorBytes(to.type, rows * columns);
    let done = jobs.reduce((left, rows) => left - bytesOf(rows), total);
    let flushed = 0;
    task.report({ type: "convert", stage: "convert", done, total });
    const processes = Math.min(usableCores(), MAX_PROCESSES, Math.ceil(jobs.length / JOBS_PER_PROCESS));
    const queue = jobs.values();
    await withQuantisers(processes, task.signal, async (engine) => {
      for (const rows of queue) {
        await engine.call("convertRows", rows);
        done += bytesOf(rows);
        task.report({ type: "convert", stage: "convert", done, total });
        if (done - flushed < FLUSH_BYTES) continue;
        flushed = done;
        await output.datasync();
      }
    });
    // This adds the last tensor's padding.
    await output.truncate(total);
    // A power cut just after the rename must not leave a file of the right size and the wrong content.
    await output.datasync();
  } finally {
    await output.close();
  }
}
