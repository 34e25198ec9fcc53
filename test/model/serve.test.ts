import { expect, test } from "vitest";
import { PATIENTLY } from "../support/processes.js";
import { openTinyEngine } from "../support/real-engine.js";
import { CONTEXT_TOKENS, startOllama } from "../support/real-servers.js";
import { CHAT, chunksOf, joined, SUM, startServing } from "../support/served.js";

test("on the engine, usage is what was sampled, a stream equals its whole, and a client that leaves frees it", async () => {
  const { model, stats, openBranches } = await openTinyEngine();
  const { chat, open } = await startServing({ models: [{ name: "tiny", model }], options: { examples: false } });
  const { usage } = (await chat({ model: "cons@4/tiny", max_tokens: 24 })).json;
  expect(usage.completion_tokens).toBe((await stats()).sampledTokens);

  const plain = { max_tokens: 24, temperature: 0 };
  const { content } = (await chat(plain)).json.choices[0].message;
  expect(joined(chunksOf((await chat({ ...plain, stream: true })).body))).toBe(content);

  const stream = await open(CHAT, { model: "cons@8/tiny", messages: SUM, stream: true, thinkfold: { events: true } });
  stream.destroy();
  await expect.poll(openBranches, PATIENTLY).toBe(0);
});

test("a real Ollama is passed a prompt that fits, and not one that it would cut", async ({ skip }) => {
  const { options } = await startOllama(skip);
  const { chat } = await startServing({ upstream: { ...options, name: "upstream", model: "" } });
  const ask = (...contents: string[]) => {
    const messages = contents.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
    return chat({ model: options.model, messages, max_tokens: 1 });
  };
  const [fits, long] = ["internationally ".repeat(40), "word ".repeat(CONTEXT_TOKENS)];
  expect((await ask(fits)).json.usage.prompt_tokens).toBeGreaterThan(40);
  for (const contents of [[long], [long, "Yes.", "Why?"]]) {
    expect((await ask(...contents)).json.error).toMatchObject({ param: "messages", code: "context_length_exceeded" });
  }
});
