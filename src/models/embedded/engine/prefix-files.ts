/** Keeps the KV state of a prefix on disk between programs. A file is a SHA-256 of its key and state, then the state. */
import { createHash } from "node:crypto";
import { readFileSync, statSync, utimesSync } from "node:fs";
import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomically } from "../../../storage/write-atomically.js";
import { shortHash } from "../../../support/hash.js";
import { splitFilesOf } from "../files/gguf/split-names.js";
import type { Prefix, PrefixStore } from "./prompt-cache.js";

const CHECKSUM_BYTES = 32;
const LIMITS = { bytes: 256 * 2 ** 20, files: 32 };
/** Our files, and the drafts that a killed writer leaves. */
const OWN_NAME = /^(?:[0-9a-f]{32}\.kv|\.[0-9a-f-]{36}\.tmp)$/;

/** Changes whenever the weights may have. Hashing them would take longer than the prefix does. */
export function weightsVersion(path: string): unknown[] {
  return splitFilesOf(path).map((part) => {
    const { size, mtimeMs, ctimeMs } = statSync(part);
    return [part, size, mtimeMs, ctimeMs];
  });
}

const checksum = (key: string, state: Uint8Array): Buffer => createHash("sha256").update(key).update(state).digest();

export class PrefixFiles implements PrefixStore {
  /** Settles once all writes have ended. It never rejects: a cache that cannot be written costs only time. */
  written: Promise<void> = Promise.resolve();

  /** `engine` is all that a state depends on besides its prefix, as a JSON value. */
  constructor(
    private readonly folder: string,
    private readonly engine: unknown,
    private readonly limits = LIMITS,
  ) {}

  read(prefix: Prefix): Uint8Array | undefined {
    const { key, path } = this.locate(prefix);
    let state: Uint8Array | undefined;
    try {
      const file = readFileSync(path);
      const rest = file.subarray(CHECKSUM_BYTES);
      if (!checksum(key, rest).equals(file.subarray(0, CHECKSUM_BYTES))) return undefined;
      state = rest;
      utimesSync(path, new Date(), new Date());
    } catch {
      // The file is missing, or the cache is read-only and cannot note its use.
    }
    return state;
  }

  write(prefix: Prefix, state: Uint8Array): void {
    const { key, path } = this.locate(prefix);
    const save = async (): Promise<void> => {
      await mkdir(this.folder, { recursive: true });
      await writeAtomically(path, Buffer.concat([checksum(key, state), state]));
      await this.prune();
    };
    this.written = this.written.then(save).catch(() => {});
  }

  private locate({ tokens, exactChunkEnds }: Prefix): { key: string; path: string } {
    const key = JSON.stringify([this.engine, tokens, exactChunkEnds]);
    return { key, path: join(this.folder, `${shortHash(key, 32)}.kv`) };
  }

  /** Removes the least recently used files until the rest are within the limits. */
  private async prune(): Promise<void> {
    const paths = (await readdir(this.folder))
      .filter((name) => OWN_NAME.test(name))
      .map((name) => join(this.folder, name));
    const files = await Promise.all(
      paths.map(async (path) => ({ path, stats: await stat(path).catch(() => undefined) })),
    );
    files.sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0));
    let bytes = 0;
    for (const [index, { path, stats }] of files.entries()) {
      bytes += stats?.size ?? 0;
      if (bytes > this.limits.bytes || index >= this.limits.files) await rm(path, { force: true });
    }
  }
}
