import { expect, test, vi } from "vitest";
import { loadNamed } from "../../session/models.js";
import { scriptedModel } from "../../testing.js";
import { Grader } from "./grader.js";

vi.mock("../../session/models.js", { spy: true });

const saying = (script) => (name) => ({ name, model: scriptedModel(script) });

test("a judge runs with the evaluation's engine options", async () => {
  const engine = { device: "cpu", threads: 1, cacheTokens: 512 };
  const scorer = await new Grader(engine, saying(["Verdict: correct"])).scorerFor("judge:big", false);
  expect(await scorer.score({ answer: "4", text: "" }, { id: "1", question: "2+2?", answer: "four" })).toBe(1);
  expect(loadNamed).toHaveBeenCalledWith(expect.objectContaining({ name: "big" }), expect.objectContaining(engine));
});

test("a judge that gives no verdict has that line begun for it", async () => {
  const names = saying(({ text }) => (text.endsWith("Verdict:") ? " incorrect" : "Hard to say."));
  const scorer = await new Grader({}, names).scorerFor("judge:big", false);
  expect(await scorer.score({ answer: "5", text: "" }, { id: "1", question: "2+2?", answer: "four" })).toBe(0);
});
