/** These run the built package, so they need `npm run build` first. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { FakeHub } from "../../../../test/support/fake-hub.js";
import { filesUnder, temporaryCaches } from "../../../../test/support/tiny-files.js";
import { tinyGguf } from "../../../../test/support/tiny-gguf.js";
import { tinyLlamaFiles } from "../../../../test/support/tiny-llama.js";
import { readGgufHeader } from "./gguf/read-header.js";

const BUILT = new URL("../../../../dist/models/embedded/files/resolve.js", import.meta.url);
const PATIENCE = { timeout: 20_000 };

/** With `hang`, it stops for good as it begins to write the GGUF. Otherwise it must end by itself. */
function resolveInChild(name: string, env: NodeJS.ProcessEnv, hang = false) {
  const script = `
    import { writeSync } from "node:fs";
    import { resolveModel } from ${JSON.stringify(BUILT)};
    const onProgress = (event) => {
      writeSync(1, (event.stage ?? event.type) + "\\n");
      if (${hang} && event.stage === "convert") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    };
    console.log((await resolveModel(${JSON.stringify(name)}, { env: ${JSON.stringify(env)}, onProgress })).path);`;
  const child = spawn(process.execPath, ["-"], { stdio: ["pipe", "pipe", "inherit"] });
  child.stdin.end(`import(${JSON.stringify(`data:text/javascript,${encodeURIComponent(script)}`)})`);
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const ended = once(child, "close").then(([status]) => ({ status, lines: output.trim().split("\n") }));
  const reaches = (stage: string) => vi.waitFor(() => expect(output.split("\n")).toContain(stage), PATIENCE);
  return { ended, reaches, kill: () => child.kill("SIGKILL") };
}

test("two processes download and convert once between them", async () => {
  const hub = await FakeHub.start({ "a/b": tinyLlamaFiles() });
  const env = await temporaryCaches(hub.url);
  const held = [];
  hub.intercept = (request, response) => request.file === "config.json" && held.push([request, response]) > 0;
  const first = resolveInChild("a/b", env);
  await vi.waitFor(() => expect(held).toHaveLength(1), PATIENCE);
  const second = resolveInChild("a/b", env);
  await second.reaches("wait");
  hub.answer(...held[0]);

  const [worker, waiter] = await Promise.all([first.ended, second.ended]);
  expect(worker).toEqual({ status: 0, lines: expect.arrayContaining(["download", "convert"]) });
  expect(waiter).toEqual({ status: 0, lines: ["wait", worker.lines.at(-1)] });
  expect(hub.downloadsOf("model.safetensors")).toHaveLength(1);
  const { tensors } = await readGgufHeader(worker.lines.at(-1));
  expect(new Set(tensors.map(({ type }) => type))).toEqual(new Set(["F32", "Q8_0"]));
});

test("a waiting process takes over the download of one that is killed", async () => {
  const model = tinyGguf();
  const hub = await FakeHub.start({ "a/b": { "m.gguf": model } });
  const env = await temporaryCaches(hub.url);
  hub.intercept = (request, response) => {
    if (request.route !== "file" || request.headers.range !== undefined) return false;
    response.write(hub.startFile(request, response).subarray(0, 1000));
    return true;
  };
  const first = resolveInChild("a/b", env);
  await first.reaches("download");
  const second = resolveInChild("a/b", { ...env, THINKFOLD_CACHE: `${env.THINKFOLD_CACHE}-other` });
  await second.reaches("wait");
  first.kill();

  const { status, lines } = await second.ended;
  expect(status).toBe(0);
  expect(await readFile(lines.at(-1))).toEqual(model);
  expect(hub.downloadsOf("m.gguf").map(({ headers }) => headers.range)).toEqual([undefined, "bytes=1000-"]);
});

test.each(["the next run", "a run that was waiting"])("%s clears up after a killed conversion", async (who) => {
  const hub = await FakeHub.start({ "a/b": tinyLlamaFiles() });
  const env = await temporaryCaches(hub.url);
  const killed = resolveInChild("a/b", env, true);
  await killed.reaches("convert");
  expect(await filesUnder(join(env.THINKFOLD_CACHE, "tmp"))).toHaveLength(1);
  const waiting = who === "the next run" ? undefined : resolveInChild("a/b", env);
  await waiting?.reaches("wait");
  killed.kill();
  await killed.ended;

  expect((await (waiting ?? resolveInChild("a/b", env)).ended).status).toBe(0);
  const expected = ["Q8_0.gguf", "manifest-Q8_0.json", "manifest.json"].map((name) => `models/v1/a--b/${name}`);
  expect(await filesUnder(env.THINKFOLD_CACHE)).toEqual(expected);
});
