import { expect, test } from "vitest";
import * as z from "zod";
import { solve, vote } from "../../src/index.js";
import { ChatTemplate } from "../../src/models/embedded/chat-template.js";
import { execute } from "../../src/session/execute.js";
import { planChat } from "../../src/session/plan-chat.js";
import { openSession } from "../../src/session/session.js";
import { openSmallEngine, openTinyEngine } from "../support/real-engine.js";

const schema = z.object({ kind: z.enum(["é", "b"]), sizes: z.array(z.int().min(3).max(40)).min(30).max(31) });

test("a model of random weights fits the schema through forks, appended text and evictions", async () => {
  const { model, stats } = await openTinyEngine({ cacheTokens: 256 });
  const strategy = async (run) => {
    const root = run.open({ ...run.task.prompt, messages: [{ role: "user", content: "?" }] });
    root.append('{"kind":');
    await root.extend({ maxTokens: 3 });
    const branches = Array.from({ length: 12 }, () => root.fork());
    await Promise.all(branches.map((branch) => branch.extend()));
    return vote(
      run,
      branches.map((branch) => branch.candidate()),
    );
  };
  const { answer, candidates } = await solve("?", { model, schema, strategy, seed: 1 });
  expect(schema.parse(answer)).toEqual(answer);
  expect(candidates.filter(({ text }) => schema.safeParse(JSON.parse(text)).success)).toHaveLength(12);
  expect((await stats()).evictions).toBeGreaterThan(0);
  // The grammar often leaves one token, which the model itself finds no likelier than any other.
  expect(candidates[0].scores.meanLogprob).toBeLessThan(-4);
});

test("its thought is free, and its reply fits once a budget has closed the thought", async () => {
  const { model, current } = await openTinyEngine();
  const loaded = current();
  loaded.template = new ChatTemplate({ ...loaded.info, template: `${loaded.info.template}<think>\n` });
  loaded.traits.thinking = loaded.template.thinking;
  const options = { model, schema: z.enum(["a", "b"]), strategy: "cons@3:budget=20", maxTokens: 200, seed: 1 };
  const { candidates } = await solve("?", options);
  expect(candidates).toHaveLength(3);
  for (const { thinking, text } of candidates)
    expect([thinking, text]).toEqual([expect.stringMatching(/^[^"]/), expect.stringMatching(/^"[ab]"$/)]);
});

test("its forced answers are among the choices", async () => {
  const { model } = await openTinyEngine();
  const options = { model, choices: ["yes", "no"], examples: false, maxTokens: 80, strategy: "cons@4", seed: 1 };
  const { candidates } = await solve("Well?", options);
  expect(candidates.filter(({ answer }) => ["yes", "no"].includes(answer))).toHaveLength(4);
});

test("a small model extracts fields, calls a tool and reads its result", async ({ skip }) => {
  const { model } = await openSmallEngine(skip, { threads: 1 });
  const person = z.object({ name: z.string().max(20), age: z.int().min(0).max(120) });
  const extracted = await solve("Ada is 36 years old. Who is this?", {
    model,
    schema: person,
    strategy: "cons@3",
    seed: 1,
  });
  expect(extracted.answer).toMatchObject({ age: 36 });
  expect(Object.keys(extracted.fields)).toEqual(["name", "age"]);

  const parameters = { properties: { city: { enum: ["Oslo", "Rome"] } }, required: ["city"] };
  const tools = [{ name: "weather", description: "Today's weather in a city", parameters }];
  const session = openSession({ model, strategy: "greedy", maxTokens: 60 });
  const asked = [{ role: "user", content: "What is the weather in Oslo?" }];
  const { toolCalls, text } = await execute(planChat(asked, { tools, toolChoice: { name: "weather" } }, session));
  expect([text, toolCalls.length, JSON.parse(toolCalls[0].arguments)]).toEqual(["", 1, { city: "Oslo" }]);

  const history = [
    ...asked,
    { role: "assistant", content: "", toolCalls },
    { role: "tool", content: "Snow, 17 degrees below zero." },
  ];
  const read = await execute(planChat(history, { tools, toolChoice: "none" }, { ...session, maxTokens: 30 }));
  expect(read.text).toMatch(/snow|17/i);
});
