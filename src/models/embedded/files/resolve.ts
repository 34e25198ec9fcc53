import { dirname, join } from "node:path";
import type { FetchContext, FileProgress } from "../../../hub/context.js";
import { throttled } from "../../../hub/progress.js";
import { cacheFolder } from "../../../storage/cache-folders.js";
import { sizeOf } from "../../../storage/disk.js";
import { sweepScratchFolders } from "../../../storage/scratch.js";
import { ThinkfoldError } from "../../../support/errors.js";
import { errorCode } from "../../../support/file-errors.js";
import { CacheEntry } from "./cache-entry.js";
import { convertModel } from "./convert/convert.js";
import { fingerprintOf, folderSource, sourceOfFiles } from "./folder-source.js";
import { chooseGguf, type GgufChoice, ggufChoices, matchingChoices } from "./gguf/choose.js";
import { inspectGguf } from "./gguf/inspect.js";
import { hubSource } from "./hub-source.js";
import { type ModelName, parseModelName } from "./model-name.js";
import { GENERATION_CONFIG, readGenerationConfig } from "./sampling.js";
import { hasWeights, snapshotSource } from "./snapshot.js";
import type { LocatedModel, ModelFile, ModelFiles } from "./types.js";
import { weightsFormat } from "./weights-format.js";

export interface ResolveOptions {
  /** An abort rejects with the signal's reason. A partial download is kept, to be resumed. */
  signal?: AbortSignal;
  onProgress?: (event: FileProgress) => void;
  /** Where `THINKFOLD_CACHE` and the `HF_` variables are read. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

type RepoName = Extract<ModelName, { kind: "hub" }>;

/** The model if it is ready, or else a function that downloads or converts it. */
type Lookup = LocatedModel | ((task: FetchContext) => Promise<LocatedModel>);

async function withSampling(gguf: LocatedModel, source: ModelFiles): Promise<LocatedModel> {
  return { ...gguf, sampling: { ...gguf.sampling, ...(await readGenerationConfig(source)).sampling } };
}

async function openChoice(source: ModelFiles, { parts }: GgufChoice): Promise<LocatedModel> {
  // The small file goes first, so that a snapshot with the weights never lacks it.
  await source.fetch(source.files.has(GENERATION_CONFIG) ? [GENERATION_CONFIG, ...parts] : parts, { announce: true });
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
  return (await entry.find(variant)) ?? ((task) => convertModel({ source, entry, variant }, task));
}

function requireOnline(name: string, env: NodeJS.ProcessEnv): void {
  if (!/^(1|on|yes|true)$/i.test(env.HF_HUB_OFFLINE ?? "")) return;
  const message = `${name} is not in the cache, and HF_HUB_OFFLINE is set. Unset it to download the model.`;
  throw new ThinkfoldError("download-failed", message);
}

/** The repository as it is now or, when the Hub is out of reach, as much of it as has been downloaded. */
async function reachRepo(
  { repo, variant }: RepoName,
  task: FetchContext,
): Promise<{ source: ModelFiles; isWhole: boolean }> {
  try {
    requireOnline(variant === undefined ? repo : `${repo}:${variant}`, task.env);
    return { source: await hubSource(repo, task), isWhole: true };
  } catch (error) {
    // A refusal counts too: a private model that another client downloaded needs no token.
    const isOutOfReach = ["download-failed", "unknown-model"].includes(errorCode(error) ?? "");
    const snapshot = isOutOfReach ? await snapshotSource(repo, task.env) : undefined;
    if (snapshot !== undefined && (await hasWeights(snapshot, variant))) return { source: snapshot, isWhole: false };
    throw error;
  }
}

async function fetchRepo(name: RepoName, entry: CacheEntry, task: FetchContext): Promise<LocatedModel> {
  const { variant } = name;
  const { source, isWhole } = await reachRepo(name, task);
  if (weightsFormat(source, variant) === "safetensors") return convertModel({ source, entry, variant }, task);
  const choice = chooseGguf(source, variant);
  const model = await openChoice(source, choice);
  // The best of a few downloaded files must not become the default for good.
  if (!isWhole) return model;
  const [usual, rival] = matchingChoices(ggufChoices(source), undefined);
  const isUsual = usual?.parts[0] === choice.parts[0] && rival === undefined;
  await entry.record(model, "downloaded", isUsual ? [variant, choice.quantisation, undefined] : [variant]);
  return model;
}

/** A GGUF that any client has downloaded. Without a variant, only the Hub's listing can tell which is the best. */
async function findInSnapshot({ repo, variant }: RepoName, env: NodeJS.ProcessEnv): Promise<LocatedModel | undefined> {
  const snapshot = variant === undefined ? undefined : await snapshotSource(repo, env);
  if (snapshot === undefined) return undefined;
  const [choice, rival] = matchingChoices(ggufChoices(snapshot), variant);
  return choice === undefined || rival !== undefined ? undefined : openChoice(snapshot, choice).catch(() => undefined);
}

async function lookUpRepo(name: RepoName, env: NodeJS.ProcessEnv): Promise<Lookup> {
  const entry = CacheEntry.ofRepo(name.repo, env);
  const ready = (await entry.find(name.variant)) ?? (await findInSnapshot(name, env));
  return ready ?? ((task) => fetchRepo(name, entry, task));
}

function lookUp(name: ModelName, env: NodeJS.ProcessEnv): Promise<Lookup> {
  if (name.kind === "file") return lookUpFile(name.path);
  return name.kind === "folder" ? lookUpFolder(name.path, name.variant, env) : lookUpRepo(name, env);
}

/**
 * The GGUF for a Hugging Face id, a `.gguf` file or a model folder, downloaded and converted if need be.
 * A model that is already in the cache costs no request.
 */
export async function resolveModel(name: string, options: ResolveOptions = {}): Promise<ModelFile> {
  const { signal, onProgress = () => undefined, env = process.env } = options;
  try {
    signal?.throwIfAborted();
    await sweepScratchFolders(cacheFolder(env));
    const found = await lookUp(await parseModelName(name), env);
    const task: FetchContext = { env, signal, report: throttled(onProgress) };
    const model = typeof found === "function" ? await found(task) : found;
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
