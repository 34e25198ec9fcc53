import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { type FetchContext, lockWatch } from "../../../../hub/context.js";
import { requireSpace, writingTo } from "../../../../storage/disk.js";
import { withLock } from "../../../../storage/lock.js";
import { sweepScratchFolders, withScratchFolder } from "../../../../storage/scratch.js";
import { InputError } from "../../../../support/errors.js";
import { quote } from "../../../../support/suggest.js";
import { QUANTISATIONS, type Quantisation } from "../../quantise.js";
import type { CacheEntry } from "../cache-entry.js";
import { ggufChoices } from "../gguf/choose.js";
import { inspectGguf } from "../gguf/inspect.js";
import { paddedBytes } from "../gguf/write-header.js";
import type { LocatedModel, ModelFiles } from "../types.js";
import { layOutTensors } from "./layout.js";
import { type ConversionPlan, planConversion } from "./plan.js";
import { writeGguf } from "./write-gguf.js";

/** Small models lose too much at four bits, and are quick enough at eight. */
const SMALL_MODEL_PARAMETERS = 1e9;

export interface Conversion {
  source: ModelFiles;
  entry: CacheEntry;
  variant: string | undefined;
}

export function defaultQuantisation(parameters: number): Quantisation {
  return parameters < SMALL_MODEL_PARAMETERS ? "Q8_0" : "Q4_0";
}

function parseTarget(source: ModelFiles, variant: string): Quantisation {
  const target = QUANTISATIONS.find((known) => known === variant);
  if (target !== undefined) return target;
  const problem = `${source.label} cannot be converted to ${quote(variant)}`;
  throw new InputError("bad-option", `${problem}. Use one of: ${QUANTISATIONS.join(", ")}.`);
}

async function build(
  conversion: Conversion,
  plan: ConversionPlan,
  target: Quantisation,
  task: FetchContext,
): Promise<LocatedModel> {
  const { source, entry } = conversion;
  const layout = await layOutTensors(plan, target, entry.store, task);
  const neededBytes = layout.tensors.reduce((bytes, tensor) => bytes + paddedBytes(tensor), 0);
  await requireSpace(entry.store, neededBytes);
  await source.fetch(plan.shards, { announce: true });
  // The download may have gone to the same disk.
  await requireSpace(entry.store, neededBytes);

  return withScratchFolder(entry.store.folder, async (scratch) => {
    const output = join(scratch, "output.gguf");
    await writeGguf(source, { ...layout, path: output, store: entry.store }, task);
    const { bytes } = await inspectGguf(output);
    task.signal?.throwIfAborted();
    const path = join(entry.folder, `${target}.gguf`);
    await mkdir(entry.folder, { recursive: true });
    await rename(output, path);
    return { path, bytes, sampling: plan.sampling };
  });
}

/** Makes a GGUF from safetensors and records it, unless another process does so first. */
export async function convertModel(conversion: Conversion, task: FetchContext): Promise<LocatedModel> {
  const { source, entry, variant } = conversion;
  const asked = variant === undefined ? undefined : parseTarget(source, variant);
  const lock = { folder: join(entry.store.folder, "locks"), name: entry.key };
  return writingTo(entry.store, () =>
    withLock(lock, lockWatch(task), async () => {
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
