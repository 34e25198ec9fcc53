import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { FakeLocalModel } from "../../../test/support/fake-engine.js";
import { launch, modelWithLengths, runOn } from "../../../test/support/runs.js";

const failure = new Error("on purpose");
const fail = () => {
  throw failure;
};
const extendThree = (run) => Promise.all(launch(run, 3).segments);

test("what a strategy leaves running is released and billed", async () => {
  const model = modelWithLengths([3, 100]);
  const { value, usage } = await runOn(model, async (run) => {
    const { segments } = launch(run, 2);
    await run.next();
    return segments;
  });
  expect(await value[1]).toMatchObject({ finish: "released", tokens: 3 });
  expect([usage.generatedTokens, model.generatedTokens, model.openBranches]).toEqual([6, 6, 0]);
});

test("a token that is in flight when the strategy returns is billed", async () => {
  let giveUp = () => {};
  const model = new FakeLocalModel({
    next: () => "w",
    beforeCall: (_, method, count) => method === "step" && count === 3 && giveUp(),
  });
  const { usage } = await runOn(model, (run) => {
    launch(run, 2);
    return new Promise((resolve) => {
      giveUp = resolve;
    });
  });
  expect(usage.generatedTokens).toBe(6);
});

test.each([
  ["token", 1],
  ["extend", 0],
])("an abort at the first %s event rejects with its reason, and no step follows", async (at, tokens) => {
  const model = modelWithLengths([100]);
  const controller = new AbortController();
  const events = [];
  const onEvent = ({ type }) => {
    events.push(type);
    if (type === at) controller.abort(failure);
  };
  await expect(runOn(model, extendThree, { signal: controller.signal, onEvent })).rejects.toBe(failure);
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
  expect([model.generatedTokens, model.openBranches]).toEqual([tokens, 0]);
  expect(events.indexOf(at)).toBe(events.length - 1);
});

test("an abort ends a strategy that is waiting for something else", async () => {
  const controller = new AbortController();
  const stuck = () => new Promise(() => controller.abort(failure));
  await expect(runOn(modelWithLengths([1]), stuck, { signal: controller.signal })).rejects.toBe(failure);
});

test("a signal that is already aborted keeps the strategy from starting", async () => {
  const aborted = AbortSignal.abort("too late");
  await expect(runOn(modelWithLengths([1]), fail, { signal: aborted })).rejects.toBe("too late");
});

test("a finished run leaves no listener on its signal", async () => {
  const { signal } = new AbortController();
  await runOn(modelWithLengths([2]), extendThree, { signal });
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test.each([
  ["an extend listener", extendThree, { onEvent: ({ type }) => type === "extend" && fail() }],
  ["a token listener", extendThree, { onEvent: ({ type }) => type === "token" && fail() }],
  ["a segment listener", extendThree, { onEvent: ({ type }) => type === "segment" && fail() }],
  ["until", (run) => run.open().extend({ until: fail }), {}],
  ["the strategy", (run) => extendThree(run).then(fail), {}],
])("an error in %s fails the run and frees its branches", async (_, strategy, settings) => {
  const model = modelWithLengths([5]);
  await expect(runOn(model, strategy, settings)).rejects.toBe(failure);
  expect(model.openBranches).toBe(0);
});

test("every branch has its own seed, which depends on the run's seed and not on its siblings", async () => {
  const seedsOf = async (seed, forks) => {
    const model = new FakeLocalModel({ next: (draw) => `${draw.seed}` });
    const strategy = (run) => {
      const [first, second] = [run.open(), run.open()];
      const branches = [first, second, second.fork().fork(), ...Array.from({ length: forks }, () => first.fork())];
      return Promise.all(branches.map(async (branch) => (await branch.extend({ maxTokens: 1 })).text));
    };
    return (await runOn(model, strategy, { seed })).value;
  };
  const seeds = await seedsOf(1, 4);
  expect(await seedsOf(1, 2)).toEqual(seeds.slice(0, 5));
  expect(new Set([...seeds, ...(await seedsOf(2, 4))]).size).toBe(14);
});

const released = (run) => {
  const branch = run.open();
  branch.release();
  return branch;
};
const running = (run) => launch(run, 1).branches[0];
const extendWith = (options) => (run) => run.open().extend(options);

test.each([
  ["extending a running branch", (run) => running(run).extend(), "being extended"],
  ["forking a running branch", (run) => running(run).fork(), "being extended"],
  ["appending to a running branch", (run) => running(run).append("x"), "being extended"],
  ["extending a released branch", (run) => released(run).extend(), "released"],
  ["forking a released branch", (run) => released(run).fork(), "released"],
  ["appending a number", (run) => run.open().append(5), "string"],
  ["opening a string", (run) => run.open("Hi"), "messages"],
  ["opening no messages", (run) => run.open({ messages: [] }), "messages"],
  ["a negative wait", (run) => run.next({ within: -1 }), "within"],
  ["a misspelt option", extendWith({ maxToken: 5 }), '"maxTokens"'],
  ["a fractional limit", extendWith({ maxTokens: 1.5 }), "maxTokens"],
  ["a limit that is NaN", extendWith({ maxTokens: Number.NaN }), "maxTokens"],
  ["a bare stop string", extendWith({ stop: "\n" }), "stop"],
  ["an empty stop string", extendWith({ stop: [""] }), "stop"],
  ["a negative temperature", extendWith({ sampling: { temperature: -1 } }), "temperature"],
  ["an until that is no function", extendWith({ until: "\n" }), "until"],
  ["a bare signal name", extendWith({ signals: "logprob" }), "signals"],
])("%s is the strategy's fault", async (_, strategy, named) => {
  await expect(runOn(modelWithLengths([5]), async (run) => strategy(run))).rejects.toMatchObject({
    code: "bad-strategy",
    message: expect.stringContaining(named),
  });
});

test("a run cannot be used after its strategy has returned", async () => {
  const { value: run } = await runOn(modelWithLengths([5]), async (run) => run);
  expect(() => run.open()).toThrow("This run is over");
  await expect(run.next()).rejects.toThrow("This run is over");
});

test("a signal that the model lacks is refused before a token is spent", async () => {
  const model = new FakeLocalModel({ next: () => "w" });
  await expect(runOn(model, extendWith({ signals: ["selfCertainty"] }))).rejects.toMatchObject({
    code: "unsupported",
    message: expect.stringMatching(/selfCertainty.*cons/),
  });
  expect(model.batchSizes).toEqual([]);
});
