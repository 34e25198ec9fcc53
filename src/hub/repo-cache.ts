import { createHash } from "node:crypto";
import { mkdir, readFile, rename, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { hubFolder } from "../storage/cache-folders.js";
import type { Store } from "../storage/disk.js";
import type { Lock } from "../storage/lock.js";
import { gitHashSchema, type HubFile } from "./listing.js";

export function sha1(text: string): string {
  return createHash("sha1").update(text).digest("hex");
}

/**
 * One repository in the layout that Hugging Face's clients share: contents in `blobs/` under their hashes, links to
 * them in `snapshots/COMMIT/`, and the current commit in `refs/main`.
 */
export class RepoCache {
  readonly store: Store;
  readonly lock: Lock;
  private readonly folder: string;

  constructor(repo: string, env: NodeJS.ProcessEnv) {
    const name = `models--${repo.replace("/", "--")}`;
    this.store = { folder: hubFolder(env), variable: env.HF_HUB_CACHE ? "HF_HUB_CACHE" : "HF_HOME" };
    this.lock = { folder: join(this.store.folder, ".locks", name), name: "thinkfold" };
    this.folder = join(this.store.folder, name);
  }

  snapshot(commit: string): string {
    return join(this.folder, "snapshots", commit);
  }

  blob(hash: string): string {
    return join(this.folder, "blobs", hash);
  }

  /** Not the name that the Python client uses, as the two do not share a lock. */
  partial(file: HubFile): string {
    return this.blob(`${file.sha256 ?? sha1(file.path)}.thinkfold.incomplete`);
  }

  async mainCommit(): Promise<string | undefined> {
    const text = await readFile(join(this.folder, "refs", "main"), "utf8").catch(() => "");
    return gitHashSchema.safeParse(text.trim()).data;
  }

  /** The caller holds the lock. */
  async setMainCommit(commit: string): Promise<void> {
    const draft = this.blob("ref.thinkfold.incomplete");
    await mkdir(join(this.folder, "refs"), { recursive: true });
    try {
      await writeFile(draft, commit);
      await rename(draft, join(this.folder, "refs", "main"));
    } finally {
      await rm(draft, { force: true });
    }
  }

  async link(blob: string, place: string): Promise<void> {
    await mkdir(dirname(place), { recursive: true });
    await rm(place, { force: true });
    try {
      await symlink(relative(dirname(place), blob), place);
    } catch {
      // Windows allows links only in developer mode. The Python client then moves the file too.
      await rename(blob, place);
    }
  }
}
