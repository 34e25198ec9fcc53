import { join } from "node:path";
import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { resolveModel } from "../../src/models/embedded/files/resolve.js";
import { openEngine, openSmallEngine } from "../support/real-engine.js";
import { temporaryCaches, temporaryFolder } from "../support/tiny-files.js";
import { writeTinyLlama } from "../support/tiny-llama.js";

async function reply(model, question, options = {}) {
  let segment = {};
  const strategy = async (run) => {
    segment = await run.open().extend();
    return { answer: null, text: segment.text };
  };
  const settings = { answerType: "free", temperature: 0, maxTokens: 1e9, ...options };
  const { usage } = await solve(question, { model, strategy, ...settings });
  return { ...segment, usage };
}

/** Its first three tokens, the special ones, have a logit of 0, which is never the highest. */
async function endlessModel() {
  const editTensors = (tensors) => {
    const { values, shape } = tensors.get("lm_head.weight") ?? tensors.get("model.embed_tokens.weight");
    values.fill(0, 0, 3 * shape[1]);
  };
  const folder = await writeTinyLlama(join(await temporaryFolder(), "endless"), { editTensors });
  return (await resolveModel(folder, { env: await temporaryCaches() })).path;
}

test("a reply with no limit of its own ends with the text", async ({ skip }) => {
  const { model } = await openSmallEngine(skip, { threads: 1 });
  const segment = await reply(model, "What is the capital of France?");
  expect(segment).toMatchObject({ finish: "end", text: expect.stringContaining("Paris") });
});

test("replies that never end stop with the context, and a short one passes them", async () => {
  const { model, stats } = await openEngine(await endlessModel(), { device: "cpu", threads: 1, cacheTokens: 1024 });
  const ended: string[] = [];
  const ask = (question, options) => reply(model, question, options).finally(() => ended.push(question));
  let short: Promise<unknown> | undefined;
  // By then the two have outgrown the cache, and one of them waits.
  const onEvent = ({ type, generatedTokens }) => {
    if (type === "token" && generatedTokens === 600) short ??= ask("Why?", { maxTokens: 8 });
  };
  const endless = await Promise.all([ask("Who?", { onEvent }), ask("What?", { onEvent })]);
  await short;

  expect(ended[0]).toBe("Why?");
  expect((await stats()).evictions).toBeGreaterThan(0);
  for (const { finish, usage } of endless) {
    expect(finish).toBe("length");
    expect(usage.promptTokens + usage.generatedTokens).toBe(1024);
  }
});
