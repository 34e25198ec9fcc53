import koffi from "koffi";
import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { checkLens } from "../../src/models/embedded/engine/lens/lens.js";
import { plainMatrix } from "../../src/models/embedded/engine/lens/output-matrix.js";
import { Projector } from "../../src/models/embedded/engine/lens/projector.js";
import { CpuGraph, floatsAt } from "../../src/models/embedded/native/cpu-graph.js";
import { loadLibrary } from "../../src/models/embedded/native/library.js";
import { usableBuilds } from "../../src/models/embedded/native/packages.js";
import { readTensor } from "../../src/models/embedded/native/structs.js";
import { bothLenses } from "../support/lens.js";
import { openEngine } from "../support/real-engine.js";
import { TINY_LAYERS, writeTinyArchitecture } from "../support/tiny-architectures.js";
import { readWholeGguf } from "../support/tiny-gguf.js";

const library = loadLibrary(usableBuilds("cpu")[0]);
const open = (path) => openEngine(path, { device: "cpu", threads: 1 });

async function expectLensesToAgree(path) {
  const { engine } = (await open(path)).current();
  const { fast, naive } = await bothLenses(engine, [1, 70, 80, 90], { samples: 8, length: 64, g: 0.15, rho: 0.85 });
  expect(fast).toEqual(naive);
  expect(new Set(fast)).toEqual(new Set([true, false]));
}

test.each(["qwen3", "qwen3moe", "gemma2", "phi2", "granite"])(
  "the lens passes its check on %s, and the fast one agrees with the naive one",
  async (architecture) => expectLensesToAgree(await writeTinyArchitecture(architecture)),
);

test("an output matrix that is on another device is read from the file", async () => {
  const path = await writeTinyArchitecture("qwen3");
  const elsewhere = koffi.alloc("ggml_tensor", 1);
  koffi.encode(elsewhere, "ggml_tensor", {
    ...readTensor(elsewhere),
    ne: [64, 272, 1, 1],
    name: "GPU#output.weight#0",
  });
  const copy = await plainMatrix(library.ggml, elsewhere, path);
  const stored = (await readWholeGguf(path)).tensors["output.weight"].data;
  expect(Buffer.from(floatsAt(library.ggml.get_data(copy), 64 * 272).slice().buffer).equals(stored)).toBe(true);
});

test("a model whose logits the lens cannot follow is refused before a token is spent", async () => {
  const { model, stats } = await open(await writeTinyArchitecture("chameleon"));
  await expect(solve("Why?", { model, strategy: "think@2" })).rejects.toMatchObject({
    code: "unsupported",
    message: expect.stringMatching(/layers cannot be read.*self-certainty/),
  });
  expect((await stats()).sampledTokens).toBe(0);
});

test("opening the lens does not disturb a question that is running", async () => {
  const { model } = await open(await writeTinyArchitecture("qwen3"));
  const options = { model, strategy: "greedy", answerType: "free", maxTokens: 40 };
  const alone = await solve("Why?", options);
  const layersOf = async (run) => {
    const { signals } = await run.open().extend({ maxTokens: 1, signals: ["divergence"] });
    return { answer: String(signals[0].divergence.length), text: "" };
  };
  const others = [];
  const onEvent = (event) => {
    if (event.generatedTokens === 5) others.push(solve("How?", { model, strategy: layersOf }));
  };
  expect((await solve("Why?", { ...options, onEvent })).text).toBe(alone.text);
  expect((await others[0]).answer).toBe(String(TINY_LAYERS));
});

test("the lens is the final norm and the output matrix, and its check fails when a step is missing", () => {
  const graph = () => new CpuGraph(library, library.ggml.backend_dev_init(library.cpu, null));
  const weights = graph();
  weights.begin(12);
  const matrix = weights.matrix(3, 4);
  matrix.values.set([1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1]);
  const before = [
    { op: "RMS_NORM", epsilon: 1e-6 },
    { op: "MUL", vector: Float32Array.of(1, 0.5, 2) },
  ];
  const projector = new Projector(library.ggml, graph(), { before, matrix: matrix.tensor, after: [] });
  const state = Float32Array.of(1, 2, -2);
  const [probabilities] = projector.probabilities([state]);
  expect([...probabilities]).toEqual([0.447893, 0.447893, 0.024973, 0.079242].map((p) => expect.closeTo(p, 5)));

  const logits = Float32Array.of(0.57735, 0.57735, -2.309401, -1.154701);
  checkLens(projector, [state], [logits]);
  expect(() => checkLens(projector, [state], [logits.map(Math.tanh)])).toThrow(/does not give its own logits/);
});
