import { cp, mkdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { FakeHub } from "./support/fake-hub.js";
import { CLI, HAS_PROCESS_GROUPS, ROOT, startNode } from "./support/processes.js";
import { tinyModel } from "./support/real-engine.js";
import { filesUnder, temporaryCaches, temporaryFolder } from "./support/tiny-files.js";
import { tinyGguf } from "./support/tiny-gguf.js";
import { tinyLlamaFiles } from "./support/tiny-llama.js";

const QUESTION = "What is 6 times 7?";
// Other test files run at the same time, and engines that spin on the same cores stall each other.
const ONE_THREAD = ["--threads", "1", "--device", "cpu"];
const QUICK = ["--strategy", "cons@3", "--max-tokens", "24", "--examples", "off", "--seed", "5", ...ONE_THREAD];

/** Runs the command with empty caches, and lists what it left in them. */
async function thinkfold(args, { hub, input } = {}) {
  const env = await temporaryCaches(hub?.url);
  const ended = await startNode([CLI, ...args], { env, input }).ended;
  return { ...ended, cached: await filesUnder(dirname(env.THINKFOLD_CACHE)) };
}

function expectRefusal({ stderr, ...rest }, message, status = 2) {
  expect(stderr).toMatch(/^thinkfold: [^\n]+\n$/);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\.js:\d+|\w*Error:/);
  expect(rest).toEqual({ status, stdout: "", cached: [] });
}

describe("bad input gets one line, a status and an empty cache", () => {
  test.each([
    ["an unknown strategy", ["ask", QUESTION, "--strategy", "conss@4"], /no strategy "conss". Did you mean "cons"\?/],
    ["an unknown strategy option", ["ask", QUESTION, "--strategy", "cons:temprature=1"], /Did you mean "temperature"/],
    ["an unknown flag", ["ask", QUESTION, "--stratgy", "cons"], /'--stratgy'.*Did you mean --strategy\?/],
    ["an unknown command", ["aks", QUESTION], /'aks'.*Did you mean ask\?/],
    ["an unknown answer type", ["ask", QUESTION, "--answer-type", "numbr"], /Did you mean "number"\?/],
    ["cons@0", ["ask", QUESTION, "--strategy", "cons@0"], /whole number from 1 to \d+, not "0"/],
    ["a limit out of range", ["ask", QUESTION, "--max-tokens", "0"], /--max-tokens must be a whole number/],
    ["an empty question", ["ask", ""], /question is empty/],
    ["a blank question", ["ask", " \n"], /question is empty/],
    ["empty standard input", ["ask"], /question is empty/],
    ["a question without quotes", ["ask", "What", "is", "6"], /Put quotes around/],
    ["a wrong call under --json", ["ask", "", "--json"], /question is empty/],
  ])("%s, before any request", async (_, args, message) => {
    const hub = await FakeHub.start({});
    expectRefusal(await thinkfold(args, { hub }), message);
    expect(hub.requests).toEqual([]);
  });

  test("an unknown model", async () => {
    const hub = await FakeHub.start({});
    expectRefusal(await thinkfold(["ask", QUESTION, "--model", "nobody/nothing"], { hub }), /nobody\/nothing/);
    expect(hub.requests).not.toEqual([]);
  });

  test.each([
    ["a missing file", {}, /model\.gguf/],
    ["a cut-off GGUF", { "model.gguf": tinyGguf().subarray(0, -100) }, /model\.gguf is cut off/],
    ["a file that is no GGUF", { "model.gguf": "<html>Please sign in to download this file.</html>" }, /not a GGUF/],
    ["a GGUF that llama.cpp cannot run", { "model.gguf": tinyGguf() }, /cannot load .*model\.gguf/],
  ])("%s", async (_, files, message) => {
    const model = join(await temporaryFolder(files), "model.gguf");
    expectRefusal(await thinkfold(["ask", QUESTION, "--model", model, ...ONE_THREAD]), message);
  });

  test("a disk without room for the model", async () => {
    const hub = await FakeHub.start({ "a/b": { "model.gguf": tinyGguf() } });
    hub.intercept = ({ route }, response) => {
      if (route !== "tree") return false;
      const size = 1e15;
      const lfs = { oid: "a".repeat(64), size };
      response.end(JSON.stringify([{ type: "file", path: "model.gguf", size, oid: "a".repeat(40), lfs }]));
      return true;
    };
    expectRefusal(await thinkfold(["ask", QUESTION, "--model", "a/b"], { hub }), /too full.*HF_HOME/, 1);
  });

  test("a prompt longer than the context", async () => {
    const args = ["ask", "x".repeat(3000), "--model", await tinyModel(), ...ONE_THREAD];
    expectRefusal(await thinkfold(args), /prompt has \d+ tokens, but the context holds 2048/);
  });
});

test.runIf(HAS_PROCESS_GROUPS)(
  "Ctrl-C in a download leaves no model and no lock, and the next call works",
  async () => {
    const hub = await FakeHub.start({ "a/b": tinyLlamaFiles() });
    const env = await temporaryCaches(hub.url);
    const ask = () => startNode([CLI, "ask", QUESTION, "--model", "a/b", ...QUICK], { env });
    const first = ask();
    hub.intercept = (request, response) => {
      if (!hub.downloadsOf("model.safetensors").includes(request)) return false;
      response.write(hub.startFile(request, response).subarray(0, 1000), () => process.kill(-first.pid, "SIGINT"));
      return true;
    };
    const stderr = "Downloading 184 kB for a/b. It is kept for later runs.\n";
    expect(await first.ended).toEqual({ status: 130, stdout: "", stderr });
    expect(await filesUnder(env.THINKFOLD_CACHE)).toEqual([]);

    hub.intercept = undefined;
    expect((await ask().ended).status).toBe(0);
  },
);

describe("ask", () => {
  test("--json prints one value with the contract's fields, even while it downloads and converts", async () => {
    const hub = await FakeHub.start({ "a/b": tinyLlamaFiles() });
    const { status, stdout, stderr } = await thinkfold(["ask", QUESTION, "--model", "a/b", "--json", ...QUICK], {
      hub,
    });
    expect(status).toBe(0);
    expect(stderr).toContain("Converting");
    const [number, string] = [expect.any(Number), expect.any(String)];
    const answer = expect.toBeOneOf([string, null]);
    const fate = expect.toBeOneOf(["finished", "cut-off"]);
    const result = JSON.parse(stdout);
    expect(result).toMatchObject({
      answer,
      text: string,
      confidence: expect.toBeOneOf([number, null]),
      confidenceKind: "share",
      tally: result.tally.map(() => ({ answer: string, count: number, weight: number })),
      candidates: Array(3).fill({
        text: string,
        answer,
        tokens: number,
        status: fate,
        scores: { selfCertainty: number },
      }),
      usage: {
        promptTokens: number,
        cachedTokens: 0,
        cacheWriteTokens: 0,
        reasoningTokens: 0,
        generatedTokens: result.candidates.reduce((sum, { tokens }) => sum + tokens, 0),
        verifierTokens: 0,
        chainTokens: number,
        calls: number,
        estimated: false,
      },
      stopReason: "done",
      warnings: expect.any(Array),
      strategy: "cons@3",
      seed: 5,
      seconds: number,
    });
  });

  test("reads the question from standard input", async () => {
    const options = ["--model", await tinyModel(), "--json", ...QUICK];
    const typed = await thinkfold(["ask", QUESTION, ...options]);
    const piped = await thinkfold(["ask", ...options], { input: `${QUESTION}\n` });
    expect(JSON.parse(piped.stdout).candidates).toEqual(JSON.parse(typed.stdout).candidates);
  });

  test("prints the answer and the bill for a person", async () => {
    const { status, stdout, stderr } = await thinkfold(["ask", QUESTION, "--model", await tinyModel(), ...QUICK]);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toMatch(/^Answer +\S/m);
    expect(stdout).toMatch(/^Tokens +\d+ generated, \d+ of prompt/m);
    expect(stdout).toMatch(/^Run +cons@3, seed 5/m);
  });
});

test("--help needs neither koffi nor zod", async () => {
  // In a copy that has no other dependency than commander, loading either would fail.
  const copy = await temporaryFolder();
  for (const name of ["dist", "package.json"]) await cp(join(ROOT, name), join(copy, name), { recursive: true });
  await mkdir(join(copy, "node_modules"));
  await symlink(join(ROOT, "node_modules", "commander"), join(copy, "node_modules", "commander"), "junction");
  const run = (...args) => startNode([join(copy, "dist", "cli.js"), ...args]).ended;

  expect(await run("--help")).toEqual({ status: 0, stdout: expect.stringMatching(/ask.*doctor/s), stderr: "" });
  expect(await run("ask", "--help")).toEqual({ status: 0, stdout: expect.stringContaining("cons@"), stderr: "" });
  expect((await run("ask", "")).stderr).toContain("Cannot find package");
});

describe("doctor", () => {
  test("finds a working engine, and downloads nothing", async () => {
    const hub = await FakeHub.start({});
    const { stdout, ...rest } = await thinkfold(["doctor"], { hub });
    expect(rest).toEqual({ status: 0, stderr: "", cached: [] });
    expect(stdout).toMatch(/^Engine, \w+ +works.*the default$/m);
    expect(stdout).toMatch(/^Default model .*not downloaded yet$/m);
    expect(hub.requests).toEqual([]);
  });

  test("--json tries a model, and says how to add each missing build", async () => {
    const { status, stdout } = await thinkfold(["doctor", "--json", "--model", await tinyModel(), ...ONE_THREAD]);
    const { builds, model } = JSON.parse(stdout);
    expect(status).toBe(0);
    expect(builds.at(-1)).toMatchObject({ installed: true, works: true, advice: null });
    for (const { device, advice } of builds.filter(({ installed }) => !installed)) {
      expect(advice).toMatch(new RegExp(`npm install .*-${device}@`));
    }
    expect(model).toMatchObject({ architecture: "llama", contextLength: 2048, gpus: [] });
    expect(model.tokensPerSecond).toBeGreaterThan(0);
  });
});
