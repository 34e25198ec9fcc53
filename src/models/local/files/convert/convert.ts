import { mkdir, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../../../core/errors.js";
import { isDiskFull } from "../../../../core/file-errors.js";
import { quote } from "../../../../core/suggest.js";
import { FILE_TYPES, QUANTISATIONS, type Quantisation, type Quantise } from "../../quantise.js";
import { diskFull, requireSpace, sizeOf, writingTo } from "../cache/disk.js";
import type { CacheEntry } from "../cache/entry.js";
import { withLock } from "../cache/lock.js";
import { sweepScratchFolders, withScratchFolder } from "../cache/scratch.js";
import { ggufChoices } from "../gguf/choose.js";
import { inspectGguf } from "../gguf/inspect.js";
import { paddedBytes } from "../gguf/write-header.js";
import type { LocatedModel, ModelSource, Task } from "../types.js";
import { type ConversionPlan, planConversion } from "./plan.js";
import { type OutputTensor, withTypes, writeGguf } from "./write-gguf.js";

/** Small models lose too much at four bits, and are quick enough at eight. */
const SMALL_MODEL_PARAMETERS = 1e9;
const POLL_MS = 200;

export interface Conversion {
  source: ModelSource;
  entry: CacheEntry;
  variant: string | undefined;
  quantise: Quantise;
}

interface Recipe {
  tensors: OutputTensor[];
  /** Absent when the GGUF that we write is already the one asked for. */
  quantiseTo?: Quantisation;
}

export function defaultQuantisation(parameters: number): Quantisation {
  return parameters < SMALL_MODEL_PARAMETERS ? "Q8_0" : "Q4_0";
}

function parseTarget(source: ModelSource, variant: string): Quantisation {
  const target = QUANTISATIONS.find((known) => known === variant);
  if (target !== undefined) return target;
  const problem = `${source.label} cannot be converted to ${quote(variant)}`;
  throw new InputError("bad-option", `${problem}. Use one of: ${QUANTISATIONS.join(", ")}.`);
}

function recipeFor(plan: ConversionPlan, target: Quantisation): Recipe {
  if (target === "F32" || target === "BF16") return { tensors: withTypes(plan.tensors, target) };
  const tensors = withTypes(plan.tensors);
  const isAlready = tensors.every(({ shape, type }) => shape.length === 1 || type === target);
  return { tensors, quantiseTo: isAlready ? undefined : target };
}

/** A little high: blocks carry scales, and llama.cpp keeps some tensors at more bits than the name says. */
function quantisedBytes(parameters: number, type: Quantisation): number {
  const bits = Number(/\d+/.exec(type)?.[0] ?? 16);
  return Math.ceil((parameters * (bits + (bits >= 8 ? 0.6 : 1.2))) / 8);
}

/** The quantiser reports nothing, so the growth of its output stands in for progress. */
async function watchingGrowth(path: string, total: number, task: Task, work: () => Promise<void>): Promise<void> {
  task.report({ type: "convert", stage: "quantise", done: 0, total });
  let running = true;
  const poll = async (): Promise<void> => {
    const done = Math.min((await sizeOf(path)) ?? 0, total - 1);
    if (running) task.report({ type: "convert", stage: "quantise", done, total });
  };
  // A listener that throws here has no caller to reject; it will throw again at the last event.
  const timer = setInterval(() => void poll().catch(() => undefined), POLL_MS);
  try {
    await work();
  } finally {
    running = false;
    clearInterval(timer);
  }
  task.report({ type: "convert", stage: "quantise", done: total, total });
}

/** A power cut just after the rename must not leave a file of the right size and the wrong content. */
async function flush(path: string): Promise<void> {
  const file = await open(path, "r+");
  await file.datasync().finally(() => file.close());
}

async function build(
  conversion: Conversion,
  plan: ConversionPlan,
  target: Quantisation,
  task: Task,
): Promise<LocatedModel> {
  const { source, entry, quantise } = conversion;
  const { tensors, quantiseTo } = recipeFor(plan, target);
  const outputBytes = quantiseTo === undefined ? 0 : quantisedBytes(plan.parameters, quantiseTo);
  const neededBytes = tensors.reduce((bytes, tensor) => bytes + paddedBytes(tensor), outputBytes);
  await requireSpace(entry.store, neededBytes);
  await source.fetch(plan.shards);
  // The download may have gone to the same disk.
  await requireSpace(entry.store, neededBytes);

  return withScratchFolder(entry.store.folder, async (scratch) => {
    const output = join(scratch, "output.gguf");
    const input = quantiseTo === undefined ? output : join(scratch, "unquantised.gguf");
    const metadata = { ...plan.metadata, "general.file_type": { uint32: FILE_TYPES[tensors[0]?.type ?? "F32"] } };
    await writeGguf(source, { path: input, metadata, tensors, durable: input === output }, task);
    if (quantiseTo !== undefined) {
      const job = { input, output, type: quantiseTo, signal: task.signal };
      await watchingGrowth(output, outputBytes, task, () => quantise(job)).catch((error: unknown) => {
        // The quantiser's own message names the temporary folder, which is about to go.
        throw isDiskFull(error) ? diskFull(entry.store, "is full", error) : error;
      });
      await rm(input);
    }
    const { bytes } = await inspectGguf(output);
    await flush(output);
    task.signal?.throwIfAborted();
    const path = join(entry.folder, `${target}.gguf`);
    await mkdir(entry.folder, { recursive: true });
    await rename(output, path);
    return { path, bytes, sampling: plan.sampling };
  });
}

/** Makes a GGUF from safetensors and records it, unless another process does so first. */
export async function convertModel(conversion: Conversion, task: Task): Promise<LocatedModel> {
  const { source, entry, variant } = conversion;
  const asked = variant === undefined ? undefined : parseTarget(source, variant);
  const lock = { folder: join(entry.store.folder, "locks"), name: entry.key };
  return writingTo(entry.store, () =>
    withLock(lock, task, async () => {
      const madeMeanwhile = await entry.find(asked);
      if (madeMeanwhile !== undefined) return madeMeanwhile;
      // The holder that we waited for may have been killed, and its files take the room that we need.
      await sweepScratchFolders(entry.store.folder);
      const plan = await planConversion(source);
      const usual = defaultQuantisation(plan.parameters);
      const target = asked ?? usual;
      const model = (await entry.find(target)) ?? (await build(conversion, plan, target, task));
      // Beside ready-made GGUFs, the name with no colon means one of those.
      const isDefault = target === usual && ggufChoices(source).length === 0;
      await entry.record(model, "converted", isDefault ? [target, undefined] : [target]);
      return model;
    }),
  );
}
