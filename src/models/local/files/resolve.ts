import { dirname, join } from "node:path";
import { ThinkfoldError } from "../../../core/errors.js";
import { type Quantise, quantise as quantiseInChild } from "../quantise.js";
import { errorCode, sizeOf } from "./cache/disk.js";
import { CacheEntry } from "./cache/entry.js";
import { sweepScratchFolders } from "./cache/scratch.js";
import { cacheFolder } from "./cache-folders.js";
import { convertModel } from "./convert/convert.js";
import { fingerprintOf, folderSource, sourceOfFiles } from "./folder-source.js";
import { chooseGguf, type GgufChoice, ggufChoices, matchingChoices } from "./gguf/choose.js";
import { inspectGguf } from "./gguf/inspect.js";
import { hubSource } from "./hub/hub-source.js";
import { hasWeights, snapshotSource } from "./hub/snapshot.js";
import { type ModelName, parseModelName } from "./model-name.js";
import { throttled } from "./progress.js";
import { GENERATION_CONFIG, readGenerationConfig } from "./sampling.js";
import type { FileProgress, LocatedModel, ModelFile, ModelSource, Task } from "./types.js";
import { weightsFormat } from "./weights-format.js";

export type { FileProgress, ModelFile } from "./types.js";

export interface ResolveOptions {
  /** An abort rejects with the signal's reason. A partial download is kept, to be resumed. */
  signal?: AbortSignal;
  onProgress?: (event: FileProgress) => void;
  /** Where `THINKFOLD_CACHE` and the `HF_` variables are read. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** Default: llama.cpp's quantiser, in a child process. */
  quantise?: Quantise;
}

/** The model if it is ready, else how to make it so. */
type Lookup = LocatedModel | ((task: Task, quantise: Quantise) => Promise<LocatedModel>);

async function withSampling(gguf: LocatedModel, source: ModelSource): Promise<LocatedModel> {
  return { ...gguf, sampling: { ...gguf.sampling, ...(await readGenerationConfig(source)).sampling } };
}

async function openChoice(source: ModelSource, { parts }: GgufChoice): Promise<LocatedModel> {
  // The small file goes first, so that a snapshot with the weights never lacks it.
  await source.fetch(source.files.has(GENERATION_CONFIG) ? [GENERATION_CONFIG, ...parts] : parts);
  return withSampling(await inspectGguf(source.locate(parts[0])), source);
}

async function lookUpFile(path: string): Promise<Lookup> {
  const configBytes = await sizeOf(join(dirname(path), GENERATION_CONFIG));
  const neighbours = new Map(configBytes === undefined ? [] : [[GENERATION_CONFIG, configBytes]]);
  return withSampling(await inspectGguf(path), sourceOfFiles(dirname(path), neighbours));
}

async function lookUpFolder(path: string, variant: string | undefined, env: NodeJS.ProcessEnv): Promise<Lookup> {
  const source = await folderSource(path);
  if (weightsFormat(source, variant) === "gguf") return openChoice(source, chooseGguf(source, variant));
  const entry = await CacheEntry.ofFolder(path, await fingerprintOf(source), env);
  return (await entry.find(variant)) ?? ((task, quantise) => convertModel({ source, entry, variant, quantise }, task));
}

/** The repository as it is now or, when the Hub is out of reach, as it was downloaded. */
async function reachRepo(repo: string, variant: string | undefined, task: Task): Promise<ModelSource> {
  try {
    if (!/^(1|on|yes|true)$/i.test(task.env.HF_HUB_OFFLINE ?? "")) return await hubSource(repo, task);
    const problem = `${variant === undefined ? repo : `${repo}:${variant}`} is not in the cache`;
    throw new ThinkfoldError(
      "download-failed",
      `${problem}, and HF_HUB_OFFLINE is set. Unset it to download the model.`,
    );
  } catch (error) {
    // A refusal counts too: a gated model that another client downloaded needs no token.
    const isOutOfReach = ["download-failed", "unknown-model"].includes(errorCode(error) ?? "");
    const snapshot = isOutOfReach ? await snapshotSource(repo, task.env) : undefined;
    if (snapshot !== undefined && (await hasWeights(snapshot, variant))) return snapshot;
    throw error;
  }
}

async function lookUpRepo(repo: string, variant: string | undefined, env: NodeJS.ProcessEnv): Promise<Lookup> {
  const entry = CacheEntry.ofRepo(repo, env);
  const recorded = await entry.find(variant);
  if (recorded !== undefined) return recorded;

  // Without a variant, only the full listing can tell which GGUF is the best.
  const snapshot = variant === undefined ? undefined : await snapshotSource(repo, env);
  const [downloaded, rival] = snapshot === undefined ? [] : matchingChoices(ggufChoices(snapshot), variant);
  if (snapshot !== undefined && downloaded !== undefined && rival === undefined) {
    const model = await openChoice(snapshot, downloaded).catch(() => undefined);
    if (model !== undefined) return model;
  }

  return async (task, quantise) => {
    const source = await reachRepo(repo, variant, task);
    if (weightsFormat(source, variant) === "safetensors")
      return convertModel({ source, entry, variant, quantise }, task);
    const choice = chooseGguf(source, variant);
    const model = await openChoice(source, choice);
    const isUsual = matchingChoices(ggufChoices(source), undefined)[0]?.parts[0] === choice.parts[0];
    const ownName = variant ?? choice.quantisation;
    await entry.record(model, "downloaded", isUsual ? [ownName, undefined] : [ownName]);
    return model;
  };
}

function lookUp(name: ModelName, env: NodeJS.ProcessEnv): Promise<Lookup> {
  if (name.kind === "file") return lookUpFile(name.path);
  return name.kind === "folder" ? lookUpFolder(name.path, name.variant, env) : lookUpRepo(name.repo, name.variant, env);
}

/**
 * The GGUF for a Hugging Face id, a `.gguf` file or a model folder, downloaded and converted if need be.
 * A model that is already in the cache costs no request.
 */
export async function resolveModel(name: string, options: ResolveOptions = {}): Promise<ModelFile> {
  const { signal, onProgress = () => undefined, env = process.env, quantise = quantiseInChild } = options;
  try {
    signal?.throwIfAborted();
    await sweepScratchFolders(cacheFolder(env));
    const found = await lookUp(await parseModelName(name), env);
    const task: Task = { env, signal, report: throttled(onProgress) };
    const model = typeof found === "function" ? await found(task, quantise) : found;
    signal?.throwIfAborted();
    return { name, ...model };
  } catch (error) {
    // Streams, timers and sockets each wrap an abort in an error of their own.
    signal?.throwIfAborted();
    throw error;
  }
}

/**
 * The model if it is ready to load, and undefined if it has yet to be downloaded or converted. Makes no request and
 * writes nothing. A name that could never work, such as a missing or cut-off file, is an error here too.
 */
export async function findCachedModel(
  name: string,
  env: NodeJS.ProcessEnv = process.env,
): Promise<ModelFile | undefined> {
  const found = await lookUp(await parseModelName(name), env);
  return typeof found === "function" ? undefined : { name, ...found };
}
