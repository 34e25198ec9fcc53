import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { Reader } from "../../src/runtime/text/reader.js";
import { modelFor } from "../../src/session/models.js";
import { openSmallEngine } from "../support/real-engine.js";

const QUESTION = "Name the capital of France.";

test("a pass that stops early gives the full pass's states, and leaves no cells for a reply to use", async ({
  skip,
}) => {
  const { model } = await openSmallEngine(skip, { threads: 1 });
  const read = async (statesOnly) => {
    const reader = new Reader(await (await modelFor(model)).connect({}));
    const track = reader.connection.open({ messages: [{ role: "user", content: QUESTION }] });
    const tokens = await reader.read(track, "It is Paris, on the Seine.", { layers: [3, 9], statesOnly });
    reader.close();
    return tokens.at(-1);
  };
  const ask = () => solve(QUESTION, { model, strategy: "greedy", answerType: "free", maxTokens: 8 });
  const [early, beside] = await Promise.all([read(true), ask()]);
  const [earlyAlone, after, full] = [await read(true), await ask(), await read(false)];
  expect([beside.text, after.text]).toEqual([expect.stringContaining("Paris"), expect.stringContaining("Paris")]);
  expect([early.signals, full.signals.logprob < 0]).toEqual([{}, true]);
  for (const { states } of [early, earlyAlone]) {
    const error = Math.hypot(...states.sum.map((value, index) => value - full.states.sum[index]));
    expect(error / Math.hypot(...full.states.sum)).toBeLessThan(0.02);
  }
});
