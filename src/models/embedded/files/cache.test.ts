import { truncateSync } from "node:fs";
import { readFile, rm, stat, truncate, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { FakeHub } from "../../../../test/support/fake-hub.js";
import { filesUnder, temporaryCaches, temporaryFolder, writeFiles } from "../../../../test/support/tiny-files.js";
import { tinyLlamaFiles } from "../../../../test/support/tiny-llama.js";
import { lockWatch } from "../../../hub/context.js";
import { withLock } from "../../../storage/lock.js";
import { newOwnerName } from "../../../storage/owner.js";
import { findCachedModel, resolveModel } from "./resolve.js";

const OTHER_MACHINE = "000000000000-1-000000000000";

async function setUp() {
  const [folder, env] = [await temporaryFolder(tinyLlamaFiles()), await temporaryCaches()];
  const converted = vi.fn();
  const onProgress = ({ stage, done, total }) => stage === "convert" && done === total && converted();
  return { folder, env, converted, resolve: (options = {}) => resolveModel(folder, { env, onProgress, ...options }) };
}

describe("a converted folder", () => {
  test("is converted once, even by calls at the same time, and only the result is left", async () => {
    const { folder, env, converted, resolve } = await setUp();
    const models = [...(await Promise.all([resolve(), resolve(), resolve()])), await resolve()];
    expect(converted).toHaveBeenCalledTimes(1);
    expect(models).toEqual(Array(4).fill(await findCachedModel(folder, env)));
    expect((await filesUnder(env.THINKFOLD_CACHE)).map((path) => path.replace(/folder--[^/]+/, "*"))).toEqual([
      "models/v1/*/Q8_0.gguf",
      "models/v1/*/manifest-Q8_0.json",
      "models/v1/*/manifest.json",
    ]);
  });

  test("is converted again when its weights change, but not when a note is added", async () => {
    const { folder, env, converted, resolve } = await setUp();
    const before = await readFile((await resolve()).path);
    await writeFile(join(folder, "notes.txt"), "hello");
    await resolve();
    expect(converted).toHaveBeenCalledTimes(1);

    const weights = join(folder, "model.safetensors");
    const { atime, mtime } = await stat(weights);
    await writeFile(weights, tinyLlamaFiles({ seed: 2 })["model.safetensors"]);
    await utimes(weights, atime, mtime);
    expect(await findCachedModel(folder, env)).toBeUndefined();
    expect((await readFile((await resolve()).path)).equals(before)).toBe(false);
  });

  test.each([
    ["cut", (path) => truncate(path, 5000)],
    ["deleted", (path) => rm(path)],
    [
      "left with bad manifests",
      (path) => writeFiles(dirname(path), { "manifest.json": "{", "manifest-Q8_0.json": "" }),
    ],
  ])("is converted again when its entry was %s", async (_, damage) => {
    const { converted, resolve } = await setUp();
    const model = await resolve();
    await damage(model.path);
    expect(await resolve()).toEqual(model);
    expect(converted).toHaveBeenCalledTimes(2);
  });
});

describe("nothing is left behind", () => {
  test.each([0, 0.5, 1])("by an abort when %d of the GGUF is written", async (share) => {
    const { env, resolve } = await setUp();
    const controller = new AbortController();
    const onProgress = ({ done, total }) => done >= share * total && controller.abort("stop");
    await expect(resolve({ signal: controller.signal, onProgress })).rejects.toBe("stop");
    expect(await filesUnder(env.THINKFOLD_CACHE)).toEqual([]);
  });

  test("by weights that are cut off during their conversion", async () => {
    const { folder, env, resolve } = await setUp();
    const onProgress = () => truncateSync(join(folder, "model.safetensors"), 5000);
    await expect(resolve({ onProgress })).rejects.toMatchObject({
      code: "bad-model",
      message: expect.stringMatching(/cut off/),
    });
    expect(await filesUnder(env.THINKFOLD_CACHE)).toEqual([]);
  });

  test("by a silent process elsewhere, while live and foreign folders stay", async () => {
    const { env, resolve } = await setUp();
    const scratch = join(env.THINKFOLD_CACHE, "tmp");
    const kept = [`${newOwnerName()}/x`, "000000000000-2-000000000000/x", "mine/x"];
    await writeFiles(scratch, Object.fromEntries([...kept, `${OTHER_MACHINE}/x`].map((path) => [path, ""])));
    for (const old of [OTHER_MACHINE, "mine"]) await utimes(join(scratch, old), 1000, 1000);
    await resolve();
    expect(await filesUnder(scratch)).toEqual(kept.sort());
  });
});

test.each(["THINKFOLD_CACHE", "HF_HOME", "HF_HUB_CACHE"])("an unwritable %s is named", async (variable) => {
  const hub = await FakeHub.start({ "a/b": tinyLlamaFiles() });
  // A folder below a file cannot be made even by root.
  const blocked = join(await temporaryFolder({ file: "" }), "file", "cache");
  const env = { ...(await temporaryCaches(hub.url)), [variable]: blocked };
  const message = expect.stringMatching(new RegExp(`^Cannot write to .* set ${variable} to another folder`));
  await expect(resolveModel("a/b", { env })).rejects.toMatchObject({ code: "file-system", message });
});

describe("the lock", () => {
  const task = (signal?: AbortSignal) => ({ env: {}, signal, report: vi.fn() });

  test("admits one holder at a time", async () => {
    const lock = { folder: await temporaryFolder(), name: "x" };
    let holders = 0;
    const hold = async () => {
      holders++;
      await sleep(5);
      return holders--;
    };
    expect(await Promise.all(Array.from({ length: 12 }, () => withLock(lock, task(), hold)))).toEqual(
      Array(12).fill(1),
    );
    expect(await filesUnder(lock.folder)).toEqual([]);
  });

  test("is taken from a holder on another machine only after its heartbeat stops", async () => {
    const claim = `x@${OTHER_MACHINE}`;
    const folder = await temporaryFolder({ [claim]: "" });
    const [waiter, work] = [task(), vi.fn(async () => "done")];
    const result = withLock({ folder, name: "x", silenceMs: 1000 }, lockWatch(waiter), work);
    for (let beat = 0; beat < 15; beat++) await sleep(100).then(() => utimes(join(folder, claim), beat, beat));
    expect(work).not.toHaveBeenCalled();
    expect(await result).toBe("done");
    expect(waiter.report.mock.calls).toEqual([[{ type: "convert", stage: "wait", done: 0, total: 0 }]]);
  });

  test("can be given up while waiting", async () => {
    const folder = await temporaryFolder({ [`x@${OTHER_MACHINE}`]: "" });
    await expect(withLock({ folder, name: "x" }, task(AbortSignal.timeout(50)), vi.fn())).rejects.toThrow(/abort/);
    expect(await filesUnder(folder)).toEqual([`x@${OTHER_MACHINE}`]);
  });
});
