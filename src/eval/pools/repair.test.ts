import { expect, test } from "vitest";
import { evaluate } from "../../index.js";
import { scriptedModel } from "../../testing.js";

test("a pool holds each sample's repair, so a replayed row has a live one's answer and tokens", async () => {
  const model = scriptedModel(({ messages }) => (messages.length > 2 ? '{"age": 7}' : '{"age": "just seven"}'));
  const schema = { type: "object", properties: { age: { type: "integer" } } };
  const options = { models: [model], schema, strategies: ["cons@3", "cons@3:temperature=1"] };
  const { rows } = await evaluate([{ question: "How old?", answer: '{"age": 7}' }], options);
  const voted = rows.filter(({ strategy }) => strategy.startsWith("cons"));
  expect(voted).toMatchObject(Array(2).fill({ accuracy: 1, tokens: 21 }));
  expect(JSON.stringify(rows)).not.toContain("Some requests broke");
});
