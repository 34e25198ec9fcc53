import { createHash, type Hash } from "node:crypto";
import { constants, createReadStream } from "node:fs";
import { open, rm } from "node:fs/promises";
import { sizeOf, writeAll } from "../storage/disk.js";
import { ThinkfoldError } from "../support/errors.js";
import { isDiskFull } from "../support/file-errors.js";
import { type HubClient, TransientFailure } from "./client.js";
import type { HubFile } from "./listing.js";

const MAX_ATTEMPTS = 6;
const READ_BYTES = 4 << 20;
/** The Hub's CDN refuses a request for more than 50 GB. */
const MAX_REQUEST_BYTES = 20e9;

/** The bytes of a file from `start` up to `end`. */
export async function* fileBytes(
  client: HubClient,
  file: HubFile,
  start: number,
  end: number,
  requestBytes = MAX_REQUEST_BYTES,
): AsyncGenerator<Buffer> {
  for (let from = start; from < end; from += requestBytes) {
    yield* rangeBytes(client, file, from, Math.min(from + requestBytes, end));
  }
}

/** One request, whether or not the server honours its range. */
async function* rangeBytes(client: HubClient, file: HubFile, start: number, end: number): AsyncGenerator<Buffer> {
  const url = client.url(`${client.pagePath}/resolve/main/${file.path.split("/").map(encodeURIComponent).join("/")}`);
  const toEnd = end === file.bytes;
  const response = await client.get(url, start === 0 && toEnd ? undefined : `bytes=${start}-${toEnd ? "" : end - 1}`);
  const sentFrom = response.status === 206 ? /^bytes (\d+)-/.exec(response.headers["content-range"] ?? "")?.[1] : 0;
  let position = Number(sentFrom ?? start);
  if (position > start) {
    response.cancel();
    throw new TransientFailure("the wrong range was sent");
  }
  for await (const chunk of response.body) {
    if (position + chunk.length > file.bytes) throw mismatch(client, file, "listed size");
    const wanted = chunk.subarray(Math.max(0, start - position), end - position);
    position += chunk.length;
    if (wanted.length > 0) yield wanted;
    if (!toEnd && position >= end) return;
  }
  if (position < end) throw new TransientFailure("the file ended early");
}

class Mismatch extends ThinkfoldError {}

function mismatch(client: HubClient, file: HubFile, check: string): Mismatch {
  const problem = `${file.path} of ${client.repo} from ${client.host} does not match its ${check}`;
  return new Mismatch("download-failed", `${problem}. Try again, or set HF_ENDPOINT to another server.`);
}

export function peekFile(client: HubClient, file: HubFile, start: number, length: number): Promise<Buffer> {
  return client.retrying({ what: `${file.path} of ${client.repo}`, attempts: MAX_ATTEMPTS }, async () => {
    const chunks: Buffer[] = [];
    for await (const chunk of fileBytes(client, file, start, Math.min(start + length, file.bytes))) chunks.push(chunk);
    return Buffer.concat(chunks);
  });
}

/** The hash that names a file in the Hugging Face cache: SHA-256 for a large file, else Git's own. */
function newHash(file: HubFile): Hash {
  return file.sha256 === undefined ? createHash("sha1").update(`blob ${file.bytes}\0`) : createHash("sha256");
}

async function completeFile(client: HubClient, file: HubFile, partial: string): Promise<string> {
  const { signal, report } = client.task;
  const hash = newHash(file);
  let done = 0;
  const output = await open(partial, constants.O_WRONLY | constants.O_CREAT);
  const count = (chunk: Buffer): void => {
    hash.update(chunk);
    done += chunk.length;
    report({ type: "download", file: file.path, done, total: file.bytes });
  };
  try {
    report({ type: "download", file: file.path, done, total: file.bytes });
    for await (const chunk of createReadStream(partial, { signal, highWaterMark: READ_BYTES })) count(chunk);
    const what = `${file.path} of ${client.repo}`;
    await client.retrying({ what, attempts: MAX_ATTEMPTS, progress: () => done }, async () => {
      for await (const chunk of fileBytes(client, file, done, file.bytes)) {
        await writeAll(output, chunk, done);
        count(chunk);
      }
    });
    await output.datasync();
  } finally {
    await output.close();
  }
  const digest = hash.digest("hex");
  if (file.sha256 !== undefined && digest !== file.sha256) throw mismatch(client, file, "SHA-256");
  return digest;
}

/** Fills `partial`, going on from whatever it holds, checks it, and gives its hash. */
export async function downloadFile(client: HubClient, file: HubFile, partial: string): Promise<string> {
  const held = (await sizeOf(partial)) ?? 0;
  // Without a checksum, bytes from an earlier run cannot be shown to belong to this file.
  const resumes = held > 0 && held <= file.bytes && file.sha256 !== undefined;
  if (!resumes) await rm(partial, { force: true });
  try {
    return await completeFile(client, file, partial);
  } catch (error) {
    const worthKeeping = file.sha256 !== undefined && !(error instanceof Mismatch) && !isDiskFull(error);
    if (!worthKeeping || (await sizeOf(partial)) === 0) await rm(partial, { force: true });
    // The fault may lie in the bytes that were kept, so the server gets one clean try.
    if (resumes && error instanceof Mismatch) return downloadFile(client, file, partial);
    throw error;
  }
}
