import { expect, test } from "vitest";
import { solve, ThinkfoldError } from "../../src/index.js";
import { COUNT, counted, countOn } from "../support/counting.js";
import { PATIENTLY } from "../support/processes.js";
import { openSmallEngine, openTinyEngine } from "../support/real-engine.js";

const FREE = { answerType: "free", strategy: "cons@4", maxTokens: 40, seed: 1 };

/** Kills whichever engine is running when the question has generated each of these counts. */
function killAt(counts, current) {
  const killed = [];
  const onEvent = (event) => {
    if (event.type !== "token" || !counts.includes(event.generatedTokens)) return;
    killed.push(current().engine.pid);
    process.kill(current().engine.pid, "SIGKILL");
  };
  return { killed, onEvent };
}

test("after one death, branches go on from their tokens", async ({ skip }) => {
  const { model, current, stats } = await openSmallEngine(skip);
  const strategy = countOn([11, 21], 3);
  const { killed, onEvent } = killAt([10], current);
  const { text, usage } = await solve(COUNT, { ...FREE, model, strategy, temperature: 0, onEvent });

  expect(killed).toHaveLength(1);
  expect(text).toBe(counted([11, 21], 3));
  expect(usage.generatedTokens).toBe(24);
  expect((await stats()).sampledTokens).toBe(24 - 10);
});

test("a second death is a typed error, and the next call works", async () => {
  const { model, current } = await openTinyEngine();
  const before = await solve("Who?", { ...FREE, model });
  const { killed, onEvent } = killAt([8, 24], current);
  const error = await solve("Who?", { ...FREE, model, onEvent }).catch((reason) => reason);

  expect(new Set(killed).size).toBe(2);
  expect(error).toBeInstanceOf(ThinkfoldError);
  expect(error).toMatchObject({ code: "engine-died", message: expect.stringContaining("SIGKILL") });
  expect((await solve("Who?", { ...FREE, model })).candidates).toEqual(before.candidates);
});

test("a death between questions is not held against the next one", async () => {
  const { model, current } = await openTinyEngine();
  await solve("Who?", { ...FREE, model });
  const { engine } = current();
  process.kill(engine.pid, "SIGKILL");
  await expect.poll(() => engine.alive, PATIENTLY).toBe(false);

  const { killed, onEvent } = killAt([8], current);
  expect((await solve("Who?", { ...FREE, model, onEvent })).candidates).toHaveLength(4);
  expect(killed).toHaveLength(1);
});
