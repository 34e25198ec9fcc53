import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { FetchContext } from "../../../../hub/context.js";
import { requireSpace, type Store } from "../../../../storage/disk.js";
import { withScratchFolder } from "../../../../storage/scratch.js";
import { FILE_TYPES, type Quantisation, withQuantisers } from "../../quantise.js";
import { readGgufHeader } from "../gguf/read-header.js";
import { encodeGgufHeader, type GgufMetadata, paddedBytes, type TensorLayout } from "../gguf/write-header.js";
import type { ConversionPlan } from "./plan.js";
import type { PlannedTensor } from "./tensors.js";

export type OutputTensor = PlannedTensor & TensorLayout;

/** All of a GGUF except its tensors' data. A probe's digest of the weights depends on the tensors' order. */
export interface GgufLayout {
  metadata: GgufMetadata;
  tensors: OutputTensor[];
}

const QUANTISATION_VERSION = "general.quantization_version";
/** With one row, llama.cpp would take a matrix for a vector. */
const SAMPLE_ROWS = 2;

/** Vectors are always F32, as llama.cpp needs. Matrices keep their stored type unless `matrixType` is given. */
function withFloatTypes(tensors: readonly PlannedTensor[], matrixType?: "F32" | "BF16"): OutputTensor[] {
  return tensors.map((tensor) => {
    const { values, shape } = tensor;
    return {
      ...tensor,
      type: values instanceof Float32Array || shape.length === 1 ? "F32" : (matrixType ?? values.type),
    };
  });
}

/** The model with no tokeniser, and with each tensor cut down to a few rows of zeros. */
function sampleOf({ metadata, tensors }: GgufLayout): Buffer {
  const cut = tensors.map((tensor) => ({ ...tensor, shape: tensor.shape.with(0, SAMPLE_ROWS) }));
  const kept = Object.entries(metadata).filter(([key]) => !key.startsWith("tokenizer."));
  const header = encodeGgufHeader(Object.fromEntries(kept), cut);
  return Buffer.concat([header, ...cut.map((tensor) => Buffer.alloc(paddedBytes(tensor)))]);
}

/**
 * llama.cpp picks each tensor's type by its name and row length and by the model's metadata, but its C API tells the
 * choice only by quantising a file. So it is given a tiny model with the same names, row lengths and metadata.
 */
async function quantisedLayout(
  floats: GgufLayout,
  target: Quantisation,
  store: Store,
  task: FetchContext,
): Promise<GgufLayout> {
  const sample = sampleOf(floats);
  await requireSpace(store, 2 * sample.length);
  const header = await withScratchFolder(store.folder, async (scratch) => {
    const job = { input: join(scratch, "in.gguf"), output: join(scratch, "out.gguf"), fileType: FILE_TYPES[target] };
    await writeFile(job.input, sample);
    await withQuantisers(1, task.signal, (engine) => engine.call("quantise", job).then(() => undefined));
    return readGgufHeader(job.output);
  });
  const byName = new Map(floats.tensors.map((tensor) => [tensor.name, tensor]));
  return {
    metadata: {
      ...floats.metadata,
      [QUANTISATION_VERSION]: { uint32: Number(header.metadata.get(QUANTISATION_VERSION)) },
    },
    tensors: header.tensors.map(({ name, type }) => ({ ...(byName.get(name) as OutputTensor), type })),
  };
}

/** Chooses each tensor's type and order. It reads no weights, so it can run before they are downloaded. */
export async function layOutTensors(
  plan: ConversionPlan,
  target: Quantisation,
  store: Store,
  task: FetchContext,
): Promise<GgufLayout> {
  const tensors = withFloatTypes(plan.tensors, target === "F32" || target === "BF16" ? target : undefined);
  const floats = { metadata: plan.metadata, tensors };
  const isAlready = tensors.every(({ shape, type }) => shape.length === 1 || type === target);
  const layout = isAlready ? floats : await quantisedLayout(floats, target, store, task);
  return { ...layout, metadata: { ...layout.metadata, "general.file_type": { uint32: FILE_TYPES[target] } } };
}
