import { expect, test, vi } from "vitest";
import { FakeLocalModel } from "../../../test/support/fake-engine.js";
import { launch, runOn } from "../../../test/support/runs.js";
import { ThinkfoldError } from "../../support/errors.js";

/** Eight tokens that depend on the seed, the position and all text so far, so a wrong rebuild shows. */
const next = ({ context, position, seed }) => (position < 8 ? ` ${(seed + context.length) % 997}` : undefined);

const dyingAt = (method, ...counts) =>
  new FakeLocalModel({
    next,
    beforeCall: (engine, called, count) => called === method && counts.includes(count) && engine.die(),
  });

const ask = (model, settings) => runOn(model, (run) => Promise.all(launch(run, 3).segments), settings);

test.each([
  ["tokenise", 1],
  ["step", 1],
  ["step", 4],
  ["step", 9],
])("a death in %s call %i changes neither the replies nor the bill", async (method, count) => {
  const model = dyingAt(method, count);
  expect(await ask(model)).toEqual(await ask(new FakeLocalModel({ next })));
  expect(model.engines).toHaveLength(2);
});

test("a paused branch is rebuilt from its tokens too", async () => {
  const inTwoParts = (model, between) =>
    runOn(model, async (run) => {
      const branch = run.open();
      await branch.extend({ maxTokens: 3 });
      between();
      await branch.extend();
      return branch.text;
    });
  const model = new FakeLocalModel({ next });
  expect(await inTwoParts(model, () => model.engines[0].die())).toEqual(
    await inTwoParts(new FakeLocalModel({ next }), () => {}),
  );
});

test("a second death is a typed error, and the next question works", async () => {
  const model = dyingAt("step", 2, 5);
  await expect(ask(model)).rejects.toMatchObject({ name: "ThinkfoldError", code: "engine-died" });
  expect(await ask(model)).toEqual(await ask(new FakeLocalModel({ next })));
});

test("a death while idle is not held against the next question", async () => {
  const model = new FakeLocalModel({ next });
  const first = await ask(model);
  model.engines[0].die();
  const deadly = model.calls.step + 4;
  model.options.beforeCall = (engine, method, count) => method === "step" && count === deadly && engine.die();
  expect(await ask(model)).toEqual(first);
  expect(model.engines).toHaveLength(3);
});

test("a step that fails is not tried again, and its engine is replaced", async () => {
  const failure = new ThinkfoldError("engine-failed", "llama.cpp could not decode a batch.");
  const beforeCall = (_, method, count) => {
    if (method === "step" && count === 2) throw failure;
  };
  const model = new FakeLocalModel({ next, beforeCall });
  await expect(ask(model)).rejects.toBe(failure);
  await ask(model);
  expect(model.engines.map(({ alive }) => alive)).toEqual([false, true]);
});

test("questions that overlap share every step", async () => {
  const model = new FakeLocalModel({ next });
  await Promise.all([ask(model), ask(model)]);
  expect(model.batchSizes).toEqual(Array(9).fill(6));
});

test("one question's failure leaves the others in its batch alone", async () => {
  const model = new FakeLocalModel({ next, contextLength: 200 });
  const controller = new AbortController();
  const onToken = (action) => ({ onEvent: ({ type }) => type === "token" && action() });
  const results = await Promise.allSettled([
    runOn(model, (run) => run.open({ messages: [{ role: "user", content: "x".repeat(300) }] }).extend()),
    ask(model, { signal: controller.signal, ...onToken(() => controller.abort()) }),
    ask(
      model,
      onToken(() => JSON.parse("{")),
    ),
    ask(model),
  ]);
  expect(results).toMatchObject([
    { reason: { code: "prompt-too-long" } },
    { reason: { name: "AbortError" } },
    { reason: { name: "SyntaxError" } },
    { value: await ask(new FakeLocalModel({ next })) },
  ]);
  expect(model.engines).toHaveLength(1);
  await vi.waitFor(() => expect(model.engines[0].known.size).toBe(0), { interval: 1 });
});
