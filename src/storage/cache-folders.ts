import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** An absolute path. A leading `~` is expanded, since no shell does that in a config file or a `.env` file. */
export function absolutePath(path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : resolve(path);
}

function platformCache(env: NodeJS.ProcessEnv): string {
  if (process.platform === "win32") return env.LOCALAPPDATA || join(homedir(), "AppData", "Local");
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches");
  return env.XDG_CACHE_HOME || join(homedir(), ".cache");
}

/** Where converted models, benchmarks, a probe's features and the worked examples' KV state are kept. */
export function cacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  return absolutePath(env.THINKFOLD_CACHE || join(platformCache(env), "thinkfold"));
}

/** Where downloads are kept: the cache that Hugging Face's own clients use, which is `~/.cache` on every platform. */
export function hubFolder(env: NodeJS.ProcessEnv = process.env): string {
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  return absolutePath(env.HF_HUB_CACHE || join(home, "hub"));
}
