import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { openSmallEngine, openTinyEngine } from "../support/real-engine.js";

async function extendOnce(model, question, options) {
  let segment = {};
  const strategy = async (run) => {
    segment = await run.open().extend(options);
    return { answer: null, text: segment.text };
  };
  await solve(question, { model, strategy, answerType: "free", temperature: 0 });
  return segment;
}

test("the end of text, a stop string and a length limit are told apart", async ({ skip }) => {
  const { model } = await openSmallEngine(skip);
  const extend = (options) => extendOnce(model, "What is the capital of France?", options);

  const whole = await extend({ maxTokens: 200 });
  expect(whole.finish).toBe("end");
  expect(whole.text).toContain("of France is Paris");
  expect(whole.text).not.toContain("<|im_end|>");

  // It begins inside one token and ends inside another.
  const stopString = "ance is Pa";
  expect(await extend({ stop: ["never said", stopString] })).toMatchObject({
    finish: "stop",
    stopString,
    text: whole.text.slice(0, whole.text.indexOf(stopString)),
  });

  const cut = await extend({ maxTokens: 3 });
  expect(cut).toMatchObject({ finish: "length", tokens: 3 });
  expect(cut.text).toBe(whole.text.split(" ").slice(0, 3).join(" "));
});

test("a reply that fills the context ends by length", async () => {
  const { model, current } = await openTinyEngine({ cacheTokens: 256 });
  const { engine, template } = current();
  const question = "x".repeat(230);
  const { parts } = template.render({ messages: [{ role: "user", content: question }] });
  const prompt = await engine.call("tokenise", { parts, isPrompt: true });
  expect(await extendOnce(model, question, {})).toMatchObject({ finish: "length", tokens: 256 - prompt.length });
});
