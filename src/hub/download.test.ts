import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FakeHub, sha256 } from "../../test/support/fake-hub.js";
import { filesUnder, temporaryCaches, writeFiles } from "../../test/support/tiny-files.js";
import { tinyGguf } from "../../test/support/tiny-gguf.js";
import { tinyLlamaFiles } from "../../test/support/tiny-llama.js";
import { findCachedModel, resolveModel } from "../models/embedded/files/resolve.js";
import { HubClient } from "./client.js";
import { fileBytes } from "./download.js";

const MODEL = tinyGguf();
const PARTIAL = `models--a--b/blobs/${sha256(MODEL)}.thinkfold.incomplete`;

/** `misbehave` answers the first `times` requests for the file. */
async function setUp(misbehave = undefined, times = 1) {
  const hub = await FakeHub.start({ "a/b": { "m.gguf": MODEL }, "a/llama": tinyLlamaFiles() });
  const env = { ...(await temporaryCaches(hub.url)), HF_HUB_DOWNLOAD_TIMEOUT: "5" };
  hub.intercept = (request, response) => {
    if (misbehave === undefined || request.file !== "m.gguf" || hub.downloadsOf("m.gguf").length > times) return false;
    misbehave(response, () => hub.startFile(request, response));
    return true;
  };
  const download = async (options = {}) => readFile((await resolveModel("a/b", { env, ...options })).path);
  const ranges = () => hub.downloadsOf("m.gguf").map(({ headers }) => headers.range);
  return { hub, env, download, ranges, hubCache: join(env.HF_HOME, "hub") };
}

const dropAfter = (bytes) => (response, start) =>
  response.write(start().subarray(0, bytes), () => response.socket.end());
const stallAfter = (bytes) => (response, start) => response.write(start().subarray(0, bytes));

test("progress gives the size, then runs from nothing to the whole file", async () => {
  const { download } = await setUp();
  const events = [];
  await download({ onProgress: (event) => events.push(event) });
  const expected = [0, MODEL.length].map((done) => ({ type: "download", file: "m.gguf", done, total: MODEL.length }));
  expect(events[0]).toEqual({ type: "fetch", model: expect.any(String), bytes: MODEL.length });
  expect([events[1], events.at(-1)]).toEqual(expected);
});

test("dropped connections are resumed for as long as each brings something", async () => {
  const { download, ranges } = await setUp(dropAfter(1000), 7);
  expect(await download()).toEqual(MODEL);
  expect(ranges()).toEqual([undefined, ...[1, 2, 3, 4, 5, 6, 7].map((thousands) => `bytes=${thousands}000-`)]);
});

test("a file that is too large for one request comes in ranges", async () => {
  const { hub, env } = await setUp();
  const size = Math.ceil(MODEL.length / 3);
  const file = { path: "m.gguf", bytes: MODEL.length };
  const chunks = [];
  for await (const chunk of fileBytes(new HubClient("a/b", { env }), file, 0, file.bytes, size)) chunks.push(chunk);
  expect(Buffer.concat(chunks).equals(MODEL)).toBe(true);
  const asked = hub.requests.map(({ headers }) => headers.range);
  expect(asked).toEqual([`bytes=0-${size - 1}`, `bytes=${size}-${2 * size - 1}`, `bytes=${2 * size}-`]);
});

test("a server that ignores Range works, for a resumed file and for a safetensors header", async () => {
  const { hub, env, download } = await setUp(dropAfter(1000));
  hub.honoursRange = false;
  expect(await download()).toEqual(MODEL);
  await expect(resolveModel("a/llama", { env })).resolves.toBeDefined();
});

test.each([
  ["before the headers", () => undefined],
  ["in the body", stallAfter(1000)],
])("a stall %s is given up and tried again", async (_, misbehave) => {
  const { env, download, ranges } = await setUp(misbehave);
  env.HF_HUB_DOWNLOAD_TIMEOUT = "0.5";
  expect(await download()).toEqual(MODEL);
  expect(ranges()).toHaveLength(2);
});

test("a server that keeps failing gets six tries", async () => {
  const { download, ranges, hubCache } = await setUp((response) => response.writeHead(503).end(), Infinity);
  await expect(download()).rejects.toMatchObject({ code: "download-failed", message: expect.stringMatching(/503/) });
  expect(ranges()).toHaveLength(6);
  expect(await filesUnder(hubCache)).toEqual([]);
});

test("an abort is prompt, and the next call goes on from where it stopped", async () => {
  const { env, download, ranges, hubCache } = await setUp(stallAfter(1000));
  const controller = new AbortController();
  const reason = new Error("enough");
  const timer = setInterval(async () => {
    if ((await readFile(join(hubCache, PARTIAL)).catch(() => "")).length === 1000) controller.abort(reason);
  }, 10);
  const start = performance.now();
  await expect(download({ signal: controller.signal }).finally(() => clearInterval(timer))).rejects.toBe(reason);
  expect(performance.now() - start).toBeLessThan(2000);
  expect(await filesUnder(hubCache)).toEqual([PARTIAL]);
  expect(await findCachedModel("a/b", env)).toBeUndefined();
  expect(await download()).toEqual(MODEL);
  expect(ranges()).toEqual([undefined, "bytes=1000-"]);
});

test.each([
  ["whole", MODEL, []],
  ["wrong", Buffer.alloc(1000), ["bytes=1000-", undefined]],
  ["too long", Buffer.concat([MODEL, MODEL]), [undefined]],
])("a partial file that is %s ends as the right file", async (_, partial, expected) => {
  const { download, ranges, hubCache } = await setUp();
  await writeFiles(hubCache, { [PARTIAL]: partial });
  expect(await download()).toEqual(MODEL);
  expect(ranges()).toEqual(expected);
});

test.each([
  ["SHA-256", Buffer.from(MODEL).fill(7, 5000, 5001)],
  ["listed size", Buffer.concat([MODEL, MODEL])],
])("a file that fails its %s is not kept", async (check, content) => {
  const { env, download, hubCache } = await setUp((response) => response.end(content));
  await expect(download()).rejects.toMatchObject({ code: "download-failed", message: expect.stringContaining(check) });
  expect([...(await filesUnder(hubCache)), ...(await filesUnder(env.THINKFOLD_CACHE))]).toEqual([]);
});

test("a file larger than the disk is refused before it is asked for", async () => {
  const { hub, download, ranges } = await setUp();
  const listing = JSON.stringify([{ type: "file", path: "m.gguf", size: 2 ** 52 }]);
  hub.intercept = ({ route }, response) => route === "tree" && Boolean(response.end(listing));
  const message = expect.stringMatching(/GB needed, .* free\. Free some space, or set HF_HOME/);
  await expect(download()).rejects.toMatchObject({ code: "disk-full", message });
  expect(ranges()).toEqual([]);
});
