import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { HubClient } from "../../../hub/client.js";
import { type FetchContext, lockWatch } from "../../../hub/context.js";
import { downloadFile, peekFile } from "../../../hub/download.js";
import { findCommit, type HubFile, listFiles } from "../../../hub/listing.js";
import { RepoCache, sha1 } from "../../../hub/repo-cache.js";
import { requireSpace, sizeOf, writingTo } from "../../../storage/disk.js";
import { withLock } from "../../../storage/lock.js";
import { InputError } from "../../../support/errors.js";
import { readRange } from "./read-range.js";
import type { ModelFiles } from "./types.js";

class HubSource implements ModelFiles {
  readonly label: string;
  readonly files: ReadonlyMap<string, number>;
  private readonly cache: RepoCache;
  private readonly snapshotName: string;

  constructor(
    private readonly client: HubClient,
    private readonly listing: readonly HubFile[],
    private readonly commit: string | undefined,
  ) {
    this.label = client.repo;
    this.files = new Map(listing.map((file) => [file.path, file.bytes]));
    this.cache = new RepoCache(client.repo, client.task.env);
    this.snapshotName = commit ?? sha1(JSON.stringify(listing));
  }

  locate(path: string): string {
    return join(this.cache.snapshot(this.snapshotName), path);
  }

  async peek(path: string, start: number, length: number): Promise<Buffer> {
    const file = this.listed(path);
    const copy = await this.copyOf(file);
    return copy === undefined ? peekFile(this.client, file, start, length) : readRange(copy, start, length);
  }

  async fetch(paths: readonly string[], options?: { announce: boolean }): Promise<void> {
    const files = paths.map((path) => this.listed(path));
    const inPlace = await Promise.all(files.map(async (file) => (await this.copyOf(file)) === this.locate(file.path)));
    // With nothing to write, a read-only cache is enough.
    if (inPlace.every(Boolean)) return;
    await writingTo(this.cache.store, () =>
      withLock(this.cache.lock, lockWatch(this.client.task), async () => {
        const bytes = await this.bytesToDownload(files);
        await requireSpace(this.cache.store, bytes);
        if (options?.announce && bytes > 0) this.client.task.report({ type: "fetch", model: this.label, bytes });
        for (const file of files) await this.place(file);
        // A made-up snapshot name would mislead other clients, so it never replaces a real commit.
        const known = await this.cache.mainCommit();
        if (known === undefined || (this.commit ?? known) !== known) await this.cache.setMainCommit(this.snapshotName);
      }),
    );
  }

  private listed(path: string): HubFile {
    const file = this.listing.find((candidate) => candidate.path === path);
    if (file === undefined) throw new InputError("bad-model", `${this.label} lacks ${path}. Use another model.`);
    return file;
  }

  /** A whole copy in the cache, whichever client put it there. */
  private async copyOf(file: HubFile): Promise<string | undefined> {
    const hash = file.sha256 ?? file.gitHash;
    for (const path of [this.locate(file.path), ...(hash === undefined ? [] : [this.cache.blob(hash)])]) {
      if ((await sizeOf(path)) === file.bytes) return path;
    }
    return undefined;
  }

  private async bytesToDownload(files: readonly HubFile[]): Promise<number> {
    let bytes = 0;
    for (const file of files) {
      if ((await this.copyOf(file)) === undefined)
        bytes += file.bytes - ((await sizeOf(this.cache.partial(file))) ?? 0);
    }
    return bytes;
  }

  private async place(file: HubFile): Promise<void> {
    const partial = this.cache.partial(file);
    await mkdir(dirname(partial), { recursive: true });
    let copy = await this.copyOf(file);
    if (copy === undefined) {
      copy = this.cache.blob(await downloadFile(this.client, file, partial));
      await rename(partial, copy);
    }
    if (copy !== this.locate(file.path)) await this.cache.link(copy, this.locate(file.path));
  }
}

/** A repository's main branch as it is now. Only its list of files is read here. */
export async function hubSource(repo: string, task: FetchContext): Promise<ModelFiles> {
  const client = new HubClient(repo, task);
  const listing = await listFiles(client);
  return new HubSource(client, listing, await findCommit(client));
}
