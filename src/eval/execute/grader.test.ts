import { expect, test, vi } from "vitest";
import { loadModel } from "../../session/models.js";
import { scriptedModel } from "../../testing.js";
import { Grader } from "./grader.js";

vi.mock("../../session/models.js", async (original) => ({ ...(await original()), loadModel: vi.fn() }));

test("a judge runs with the evaluation's engine options", async () => {
  loadModel.mockResolvedValue(scriptedModel(["Verdict: correct"]));
  const engine = { device: "cpu", threads: 1, cacheTokens: 512 };
  const scorer = await new Grader(engine).scorerFor("judge:big", false);
  expect(await scorer.score({ answer: "4", text: "" }, { id: "1", question: "2+2?", answer: "four" })).toBe(1);
  expect(loadModel).toHaveBeenCalledWith("big", expect.objectContaining(engine));
});

test("a judge that gives no verdict has that line begun for it", async () => {
  loadModel.mockResolvedValue(scriptedModel(({ text }) => (text.endsWith("Verdict:") ? " incorrect" : "Hard to say.")));
  const scorer = await new Grader({}).scorerFor("judge:big", false);
  expect(await scorer.score({ answer: "5", text: "" }, { id: "1", question: "2+2?", answer: "four" })).toBe(0);
});
