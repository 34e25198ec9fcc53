import { RepoCache } from "../../../hub/repo-cache.js";
import { listShards, SHARD_INDEX, SINGLE_FILE } from "./convert/safetensors.js";
import { folderSource } from "./folder-source.js";
import { ggufChoices, matchingChoices } from "./gguf/choose.js";
import type { ModelFiles } from "./types.js";

/** Whatever any client has downloaded of a repository. It may be only a few of its files. */
export async function snapshotSource(repo: string, env: NodeJS.ProcessEnv): Promise<ModelFiles | undefined> {
  const cache = new RepoCache(repo, env);
  const commit = await cache.mainCommit();
  return commit === undefined ? undefined : folderSource(cache.snapshot(commit), repo).catch(() => undefined);
}

/** Whether a snapshot has all the weights that `variant` needs. */
export async function hasWeights(snapshot: ModelFiles, variant: string | undefined): Promise<boolean> {
  const [choice] = matchingChoices(ggufChoices(snapshot), variant);
  if (choice !== undefined) return choice.parts.every((path) => snapshot.files.has(path));
  if (!snapshot.files.has(SINGLE_FILE) && !snapshot.files.has(SHARD_INDEX)) return false;
  return (await listShards(snapshot).catch(() => undefined)) !== undefined;
}
