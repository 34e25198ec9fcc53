import { mkdir, readFile, realpath } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { z } from "zod";
import { cacheFolder, hubFolder } from "../../../storage/cache-folders.js";
import { type Store, writingTo } from "../../../storage/disk.js";
import { writeAtomically } from "../../../storage/write-atomically.js";
import { shortHash } from "../../../support/hash.js";
import { parseJson } from "../../../support/json-value.js";
import { inspectGguf } from "./gguf/inspect.js";
import { samplingSchema } from "./sampling.js";
import type { LocatedModel } from "./types.js";

/** Raise it whenever a conversion would give different bytes, or a manifest changes shape. */
const FORMAT_VERSION = "v1";

const manifestSchema = z.object({
  origin: z.enum(["converted", "downloaded"]),
  /** Relative to the entry or to the Hugging Face cache, so that either can be moved. */
  path: z.string(),
  bytes: z.number(),
  sampling: samplingSchema,
  fingerprint: z.string().optional(),
});
type Manifest = z.infer<typeof manifestSchema>;

/**
 * What the cache holds for one model: its converted GGUFs, and a manifest for each variant that has been asked for.
 * A manifest is written last, so a model without one is not in the cache.
 */
export class CacheEntry {
  readonly store: Store;
  readonly folder: string;

  private constructor(
    readonly key: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly fingerprint?: string,
  ) {
    this.store = { folder: cacheFolder(env), variable: "THINKFOLD_CACHE" };
    this.folder = join(this.store.folder, "models", FORMAT_VERSION, key);
  }

  static ofRepo(repo: string, env: NodeJS.ProcessEnv): CacheEntry {
    return new CacheEntry(repo.replace("/", "--"), env);
  }

  static async ofFolder(path: string, fingerprint: string, env: NodeJS.ProcessEnv): Promise<CacheEntry> {
    const real = await realpath(path);
    const name = basename(real).replace(/\W+/g, "-").slice(0, 60);
    return new CacheEntry(`folder--${name}--${shortHash(real)}`, env, fingerprint);
  }

  /** Anything stale, missing or damaged is a miss, so the model is made again. */
  async find(variant: string | undefined): Promise<LocatedModel | undefined> {
    const text = await readFile(this.manifestPath(variant), "utf8").catch(() => "");
    const manifest = manifestSchema.safeParse(parseJson(text)).data;
    if (manifest === undefined || manifest.fingerprint !== this.fingerprint) return undefined;
    const gguf = await inspectGguf(join(this.root(manifest.origin), manifest.path)).catch(() => undefined);
    return gguf?.bytes === manifest.bytes ? { ...gguf, sampling: manifest.sampling } : undefined;
  }

  /** An undefined variant stands for the name with no colon. */
  async record(model: LocatedModel, origin: Manifest["origin"], variants: (string | undefined)[]): Promise<void> {
    const path = relative(this.root(origin), model.path);
    const manifest: Manifest = { ...model, origin, path, fingerprint: this.fingerprint };
    await writingTo(this.store, async () => {
      await mkdir(this.folder, { recursive: true });
      const text = `${JSON.stringify(manifest, null, 2)}\n`;
      for (const variant of new Set(variants)) await writeAtomically(this.manifestPath(variant), text);
    });
  }

  private root(origin: Manifest["origin"]): string {
    return origin === "converted" ? this.folder : hubFolder(this.env);
  }

  private manifestPath(variant: string | undefined): string {
    return join(this.folder, variant === undefined ? "manifest.json" : `manifest-${variant}.json`);
  }
}
