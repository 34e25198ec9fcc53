import { readFile, rm, truncate } from "node:fs/promises";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { FAKE_COMMIT, FakeHub, sha256 } from "../../../../test/support/fake-hub.js";
import { filesUnder, temporaryCaches, writeFiles } from "../../../../test/support/tiny-files.js";
import { tinyGguf, tinySplitGguf } from "../../../../test/support/tiny-gguf.js";
import { tinyLlamaFiles } from "../../../../test/support/tiny-llama.js";
import { findCachedModel, resolveModel } from "./resolve.js";

const gguf = (name) => tinyGguf({ "general.name": name });
const REPOS = {
  "a/gguf": {
    "m-Q8_0.gguf": gguf("eight"),
    "m-Q4_K_M.gguf": gguf("four"),
    "mmproj-F16.gguf": gguf("projector"),
    ...tinySplitGguf("Q6_K/big model-Q6_K", 2),
    "generation_config.json": '{"temperature":0.7}',
  },
  "a/llama": { ...tinyLlamaFiles({ shards: 2 }), "onnx/model.onnx": "large", "pytorch_model.bin": "large" },
  "a/both": { ...tinyLlamaFiles(), "m-Q4_0.gguf": gguf("ready") },
};

async function setUp(repos = REPOS) {
  const hub = await FakeHub.start(repos);
  const env = await temporaryCaches(hub.url);
  const resolve = (name, more = {}) => resolveModel(name, { env: { ...env, ...more } });
  const repoFolder = (name) => join(env.HF_HOME, "hub", `models--a--${name}`);
  const fetched = () => [...new Set(hub.requests.map(({ file }) => file).filter(Boolean))].sort();
  return { hub, env, resolve, repoFolder, fetched };
}

test("the size of the weights that the cache lacks is told once, before any is downloaded", async () => {
  const { hub, env, repoFolder } = await setUp();
  const shards = Object.keys(REPOS["a/llama"]).filter((path) => path.endsWith(".safetensors"));
  const [first, second] = shards.map((shard) => REPOS["a/llama"][shard]);
  const told = async (name) => {
    const notices = [];
    const downloads = () => shards.flatMap((shard) => hub.downloadsOf(shard)).length;
    const onProgress = (event) => event.type === "fetch" && notices.push([event.model, event.bytes, downloads()]);
    await resolveModel(name, { env, onProgress });
    return notices;
  };
  expect(await told("a/llama:BF16")).toEqual([["a/llama", first.length + second.length, 0]]);
  expect(await told("a/llama:F32")).toEqual([]);
  await rm(join(repoFolder("llama"), "blobs", sha256(second)));
  expect(await told("a/llama:Q8_0")).toEqual([["a/llama", second.length, 2]]);
});

test("an abort on hearing the size leaves the weights alone", async () => {
  const { env, fetched } = await setUp();
  const controller = new AbortController();
  const onProgress = (event) => event.type === "fetch" && controller.abort("too large");
  await expect(resolveModel("a/gguf", { env, onProgress, signal: controller.signal })).rejects.toBe("too large");
  expect(fetched()).toEqual([]);
});

describe("a GGUF repository", () => {
  test("gives its best file, in the standard cache's layout", async () => {
    const { hub, resolve, repoFolder, fetched } = await setUp();
    hub.pageSize = 1;
    const path = join(repoFolder("gguf"), "snapshots", FAKE_COMMIT, "m-Q4_K_M.gguf");
    const bytes = gguf("four").length;
    expect(await resolve("a/gguf")).toStrictEqual({ name: "a/gguf", path, bytes, sampling: { temperature: 0.7 } });
    expect(fetched()).toEqual(["generation_config.json", "m-Q4_K_M.gguf"]);
    expect(await readFile(join(repoFolder("gguf"), "blobs", sha256(gguf("four"))))).toEqual(gguf("four"));
    expect(await readFile(join(repoFolder("gguf"), "refs", "main"), "utf8")).toBe(FAKE_COMMIT);
  });

  test("gives all parts of a split file in a subfolder", async () => {
    const { resolve } = await setUp();
    const { path } = await resolve("a/gguf:q6_k");
    expect(await filesUnder(dirname(path))).toEqual(Object.keys(tinySplitGguf("big model-Q6_K", 2)));
  });

  test("lists what it has", async () => {
    const { resolve } = await setUp();
    await expect(resolve("a/gguf:Q2_K")).rejects.toThrow("a/gguf has no Q2_K GGUF. Use one of: Q4_K_M, Q6_K, Q8_0.");
  });

  test("wins over safetensors beside it, unless it lacks the quantisation", async () => {
    const { resolve } = await setUp();
    expect((await resolve("a/both")).path).toMatch(/m-Q4_0\.gguf$/);
    expect((await resolve("a/both:Q8_0")).path).toMatch(/a--both.Q8_0\.gguf$/);
    expect((await resolve("a/both")).path).toMatch(/m-Q4_0\.gguf$/);
  });

  test("is downloaded again when its file was cut", async () => {
    const { resolve } = await setUp();
    await truncate((await resolve("a/gguf")).path, 100);
    expect(await readFile((await resolve("a/gguf")).path)).toEqual(gguf("four"));
  });

  test("cannot name files outside the cache", async () => {
    const names = [
      "../../../../x-Q4_K_M.gguf",
      "/x-Q4_K_M.gguf",
      "..\\x-Q4_K_M.gguf",
      "C:x-Q4_K_M.gguf",
      "m-Q8_0.gguf",
    ];
    const { hub, env, resolve, fetched } = await setUp({ "a/b": { "m-Q8_0.gguf": gguf("x") } });
    const entries = names.map((path) => ({
      type: "file",
      path,
      size: gguf("x").length,
      oid: "../o",
      lfs: { oid: "../l" },
    }));
    hub.intercept = ({ route }, response) => {
      if (route !== "file") response.end(JSON.stringify(route === "tree" ? entries : { sha: "../../../s" }));
      return route !== "file";
    };
    await resolve("a/b");
    expect(fetched()).toEqual(["m-Q8_0.gguf"]);
    for (const path of await filesUnder(dirname(env.HF_HOME))) {
      expect(path).toMatch(/^cache\/models\/|^hf\/hub\/models--a--b\/(refs\/main|(blobs|snapshots)\/[0-9a-f]{40})/);
    }
  });
});

describe("a cached model", () => {
  test.each(["a/gguf", "a/gguf:Q8_0", "a/llama", "a/llama:Q4_0"])("%s costs no request", async (name) => {
    const { hub, env, resolve } = await setUp();
    expect(await findCachedModel(name, env)).toBeUndefined();
    expect(hub.requests).toEqual([]);
    const first = await resolve(name);
    hub.requests.length = 0;
    expect(await resolve(name)).toStrictEqual(first);
    expect(await findCachedModel(name, env)).toStrictEqual(first);
    expect(hub.requests).toEqual([]);
  });

  test("outlives its safetensors, and the default and its own name are one entry", async () => {
    const { hub, env, resolve, fetched } = await setUp();
    const { path } = await resolve("a/llama:q8_0");
    expect(fetched()).toEqual(Object.keys(tinyLlamaFiles({ shards: 2 })).sort());
    await rm(env.HF_HOME, { recursive: true });
    await hub.close();
    expect((await resolve("a/llama")).path).toBe(path);
  });

  test("in another quantisation does not become the default", async () => {
    const { env, resolve } = await setUp();
    await Promise.all([resolve("a/llama:Q4_0"), resolve("a/gguf:Q8_0")]);
    expect(await findCachedModel("a/llama", env)).toBeUndefined();
    expect((await resolve("a/gguf", { HF_HUB_OFFLINE: "1" })).path).toMatch(/Q8_0/);
    expect((await resolve("a/gguf")).path).toMatch(/Q4_K_M/);
  });
});

describe("another client's downloads", () => {
  const snapshot = (files) => ({
    "refs/main": FAKE_COMMIT,
    ...Object.fromEntries(Object.entries(files).map(([path, data]) => [`snapshots/${FAKE_COMMIT}/${path}`, data])),
  });

  test("are reused by their hash", async () => {
    const { resolve, repoFolder, fetched } = await setUp();
    await writeFiles(repoFolder("gguf"), { [`blobs/${sha256(gguf("four"))}`]: gguf("four") });
    expect(await readFile((await resolve("a/gguf")).path)).toEqual(gguf("four"));
    expect(fetched()).toEqual(["generation_config.json"]);
  });

  test("are used with no request when a GGUF is named in full", async () => {
    const { hub, resolve, repoFolder } = await setUp();
    await writeFiles(repoFolder("gguf"), snapshot({ "m-Q8_0.gguf": gguf("eight") }));
    expect((await resolve("a/gguf:Q8_0")).bytes).toBe(gguf("eight").length);
    expect(hub.requests).toEqual([]);
  });

  test.each(["online", "offline", "unreachable"])("are converted when %s", async (state) => {
    const { hub, resolve, repoFolder, fetched } = await setUp();
    await writeFiles(repoFolder("llama"), snapshot(REPOS["a/llama"]));
    if (state === "unreachable") await hub.close();
    expect((await resolve("a/llama", { HF_HUB_OFFLINE: state === "offline" ? "1" : "0" })).path).toMatch(/Q8_0\.gguf$/);
    expect(fetched()).toEqual([]);
    expect(hub.requests.length > 0).toBe(state === "online");
  });

  test("that lack a shard are not enough offline", async () => {
    const { resolve, repoFolder } = await setUp();
    const { "model-00002-of-00002.safetensors": _, ...files } = REPOS["a/llama"];
    await writeFiles(repoFolder("llama"), snapshot(files));
    await expect(resolve("a/llama", { HF_HUB_OFFLINE: "true" })).rejects.toThrow(/not in the cache.*HF_HUB_OFFLINE/);
  });
});

describe("access", () => {
  const HF_TOKEN = "hf_madeUpForThisTest";

  test("to an unknown model is an input error that leaves nothing behind", async () => {
    const { env, resolve } = await setUp();
    const message = expect.stringMatching(/No model a\/nope .*spelling.*set HF_TOKEN/);
    await expect(resolve("a/nope")).rejects.toMatchObject({ name: "InputError", code: "unknown-model", message });
    expect(await filesUnder(dirname(env.HF_HOME))).toEqual([]);
  });

  test("to a gated model needs the token, which no error repeats", async () => {
    const { hub, resolve } = await setUp();
    hub.intercept = ({ route, headers }, response) => {
      if (route !== "file" || headers.authorization === `Bearer ${HF_TOKEN}`) return false;
      response.writeHead(403, { "x-error-message": `${headers.authorization}` }).end(headers.authorization);
      return true;
    };
    await expect(resolve("a/llama")).rejects.toThrow(/a\/llama is gated\. Accept its terms at .* and set HF_TOKEN/);
    for (const wrong of ["hf_secret", "hf_secret\nmore"]) {
      const error = await resolve("a/llama", { HF_TOKEN: wrong }).catch((caught) => caught);
      expect(error.message).toMatch(/HF_TOKEN/);
      expect(`${error.stack}${error.cause}`).not.toMatch(/hf_secret/);
    }
    await expect(resolve("a/llama", { HF_TOKEN: `${HF_TOKEN}\n` })).resolves.toBeDefined();
  });

  test("sends the token to the endpoint, but not along a redirect to another origin", async () => {
    const { hub, resolve } = await setUp();
    const storage = await FakeHub.start(REPOS);
    hub.intercept = ({ route, url }, response) => {
      const target = url.search === "" ? `${url.pathname}?again` : storage.url + url.pathname;
      if (route === "file") response.writeHead(302, { location: target }).end();
      return route === "file";
    };
    await resolve("a/gguf", { HF_TOKEN });
    expect(new Set(hub.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${HF_TOKEN}`]));
    expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  });

  test("to a mirror that tells no commit works, and offline afterwards", async () => {
    const { hub, resolve } = await setUp();
    hub.intercept = ({ route }, response) => route === "revision" && Boolean(response.writeHead(404).end());
    await resolve("a/llama", { HF_ENDPOINT: `${hub.url}/` });
    expect((await resolve("a/llama:F32", { HF_HUB_OFFLINE: "1" })).path).toMatch(/F32\.gguf$/);
  });

  test("fails in one line with no server, a sign-in page or a wrong endpoint", async () => {
    const { hub, resolve } = await setUp();
    hub.intercept = (_, response) => Boolean(response.end("<html>Sign in</html>"));
    await expect(resolve("a/gguf")).rejects.toThrow(/not a list of files/);
    await hub.close();
    const message = expect.stringMatching(/^Cannot get a\/gguf from 127.* \(ECONNREFUSED\)\. Check the network/);
    await expect(resolve("a/gguf")).rejects.toMatchObject({ code: "download-failed", message });
    await expect(resolve("a/gguf", { HF_ENDPOINT: "nonsense" })).rejects.toMatchObject({ code: "bad-option" });
  });
});
