import fc from "fast-check";
import { expect, test } from "vitest";
import { chatPrompt, SchedulerHost, tokensFrom } from "../../../../test/support/scheduler-host.js";
import { holds } from "../../../../test/support/seeded.js";

const PROMPT = tokensFrom(0, 30);
const drawCount = (branches) => branches.reduce((sum, { drawn }) => sum + drawn.length, 0);

const machines = fc
  .record({
    cells: fc.oneof(fc.integer({ min: 48, max: 200 }), fc.constant(2048)),
    slots: fc.integer({ min: 1, max: 8 }),
    spare: fc.integer({ min: 1, max: 6 }),
    chunk: fc.integer({ min: 1, max: 12 }),
    recurrent: fc.boolean(),
    variety: fc.integer({ min: 1, max: 4 }),
  })
  .map((machine) => ({ ...machine, sequences: machine.slots + machine.spare }));

const actions = fc.array(
  fc.record({
    kind: fc.constantFrom(
      "ask",
      "ask",
      "ask",
      "read",
      "step",
      "step",
      "stepSome",
      "fork",
      "resume",
      "edit",
      "pause",
      "release",
      "close",
    ),
    pick: fc.nat(999),
    size: fc.integer({ min: 1, max: 12 }),
  }),
  { maxLength: 60, size: "max" },
);

/** Carries out one action as far as the protocol allows it, and returns the branches that it made. */
function act(host, { kind, pick, size }) {
  const { cells } = host.backend.limits;
  const oneOf = (branches) => branches[pick % branches.length];
  const all = [...host.branches.values()];
  const paused = oneOf(all.filter(({ wanted, tokens }) => wanted === 0 && tokens.length + 2 * size < cells));
  if (kind === "ask") {
    const prompt = chatPrompt(tokensFrom(pick % 2, 5 + 6 * (pick % 3)), tokensFrom(pick % 7, pick % 11));
    // Replies that outgrow the room they were admitted with force evictions.
    const draws = pick % 3 === 0 ? Math.min(5 * size, cells - prompt.length) : size;
    return host.ask(pick % 4, prompt, 1 + (pick % 5), draws);
  }
  if (kind === "read") {
    const given = Array.from({ length: 2 * size }, (_, at) => (at * pick) % 5);
    return [host.read(pick % 4, chatPrompt(tokensFrom(0, 5), tokensFrom(pick % 2, 3)), given)];
  }
  if (kind === "fork" && paused) return [host.start(host.fork(paused), size), host.fork(paused)];
  if (kind === "edit" && paused) {
    // A stop string takes tokens back, and an append adds some.
    paused.tokens.length = Math.max(paused.promptLength, paused.tokens.length - (pick % 3));
    paused.tokens.push(...tokensFrom(pick % 2, size - 1));
  }
  if ((kind === "resume" || kind === "edit") && paused) host.start(paused, size);
  if (kind === "step") for (let step = 0; step < size; step++) host.step();
  if (kind === "stepSome") for (let step = 0; step < size; step++) host.step([pick % 4, size % 4]);
  if (kind === "pause" && host.running.length > 0) host.pause(oneOf(host.running));
  if (kind === "release" && all.length > 0) host.release(oneOf(all));
  if (kind === "close") host.close(pick % 4);
  return [];
}

test("whatever the cache and the commands, every branch ends, draws as it would alone, and leaves nothing open", () => {
  let evictions = 0;
  holds(
    fc.property(machines, actions, (machine, script) => {
      const host = new SchedulerHost(machine);
      const branches = script.flatMap((action) => act(host, action));
      host.finish();
      expect(branches.map(({ drawn }) => drawn)).toEqual(branches.map(({ expected }) => expected));
      for (const question of [0, 1, 2, 3]) host.close(question);
      const stats = host.scheduler.stats();
      expect(stats).toMatchObject({ openBranches: 0, decodedTokens: host.backend.decodedTokens });
      // Only prompts may stay behind, and drawn tokens are the ones below 50.
      expect(host.backend.contents.flat().filter((token) => token < 50)).toEqual([]);
      evictions += stats.evictions;
    }),
    200,
  );
  // The scripts must reach the hard case.
  expect(evictions).toBeGreaterThan(50);
});

test.each([false, true])("300 samples finish in a cache that holds a few (recurrent: %s)", (recurrent) => {
  const host = new SchedulerHost({ cells: 256, recurrent });
  const branches = host.ask(0, PROMPT, 300, 30);
  host.finish();
  expect(drawCount(branches)).toBe(300 * 30);
  expect(branches.map(({ drawn }) => drawn)).toEqual(branches.map(({ expected }) => expected));
});

test("branches that each grow to fill the whole cache finish one after another", () => {
  const host = new SchedulerHost({ cells: 128 });
  const branches = [0, 1, 2].flatMap((question) => host.ask(question, tokensFrom(question, 10), 2, 118));
  host.finish();
  expect(branches.map(({ tokens }) => tokens.length)).toEqual(Array(6).fill(128));
});

test.each([false, true])("a prompt is decoded once for all its samples (recurrent: %s)", (recurrent) => {
  const host = new SchedulerHost({ recurrent });
  host.ask(0, PROMPT, 12, 10);
  host.finish();
  const decoded = host.backend.batches.flat().flatMap(({ tokens }) => tokens);
  expect(decoded.filter((token) => PROMPT.includes(token))).toEqual(PROMPT);
});

test("samples that wait for a slot do not read the prompt again", () => {
  const host = new SchedulerHost({ slots: 2, variety: 40 });
  host.ask(0, PROMPT, 20, 10);
  host.finish();
  expect(host.backend.decodedTokens).toBeLessThanOrEqual(PROMPT.length + 20 * 9);
});

test.each([1, 2, 3])("each distinct prefix is computed once, with %i tokens to draw from", (variety) => {
  const host = new SchedulerHost({ variety });
  const branches = host.ask(0, PROMPT, 16, 6);
  host.finish();
  const replyPrefixes = branches.flatMap(({ tokens }) =>
    [1, 2, 3, 4, 5].map((length) => tokens.slice(0, PROMPT.length + length).join()),
  );
  expect(host.backend.decodedTokens).toBe(PROMPT.length + new Set(replyPrefixes).size);
});

test.each([false, true])("a paused branch and its forks go on without recomputing (recurrent: %s)", (recurrent) => {
  const host = new SchedulerHost({ recurrent });
  const [parent] = host.ask(0, PROMPT, 1, 10);
  host.finish();
  const before = host.backend.decodedTokens;
  const forks = [host.fork(parent), host.fork(parent)];
  host.release(parent);
  for (const fork of forks) host.start(fork, 1);
  host.finish();
  expect(host.backend.decodedTokens - before).toBe(1);
});

test("questions that arrive together read their common prefix once", () => {
  const host = new SchedulerHost();
  for (const question of [0, 1, 2]) host.ask(question, chatPrompt(PROMPT, [200 + question]), 2, 3);
  host.finish();
  const decoded = host.backend.batches.flat().flatMap(({ tokens }) => tokens);
  expect(decoded.filter((token) => PROMPT.includes(token))).toEqual(PROMPT);
});

test("the branches of all questions share each decode", () => {
  const host = new SchedulerHost({ variety: 40 });
  for (const question of [0, 1, 2]) host.ask(question, tokensFrom(question, 2), 4, 20);
  for (let step = 0; step < 5; step++) host.step();
  const decodes = host.backend.batches.length;
  expect(host.step()).toHaveLength(12);
  expect(host.backend.batches).toHaveLength(decodes + 1);
});

test("a late question gets half of the slots from one that had them all", () => {
  const host = new SchedulerHost({ slots: 8, variety: 40 });
  host.ask(0, PROMPT, 50, 100);
  for (let step = 0; step < 10; step++) host.step();
  host.ask(1, tokensFrom(50, 5), 50, 100);
  for (let step = 0; step < 10; step++) host.step();
  const questions = host.step().map(({ question }) => question);
  expect(questions.sort()).toEqual([0, 0, 0, 0, 1, 1, 1, 1]);
});

test("a long prompt is not starved of cells by a question with many short samples", () => {
  const host = new SchedulerHost({ cells: 256, variety: 40 });
  const many = host.ask(0, tokensFrom(0, 5), 200, 20);
  for (let step = 0; step < 10; step++) host.step();
  const [long] = host.ask(1, tokensFrom(300, 220), 1, 5);
  for (let step = 0; step < 100; step++) host.step();
  expect(long.drawn).toHaveLength(5);
  expect(many.some(({ wanted }) => wanted > 0)).toBe(true);
});

test.each([
  [1, 8],
  [2, 1],
  [4, 1],
  [2, 4],
])("a short question does not wait for %i others whose %i samples run to the end of the context", (count, samples) => {
  for (const arrival of [50, 150, 280, 350, 420]) {
    const host = new SchedulerHost({ cells: 512, variety: 40 });
    const questions = Array.from({ length: count }, (_, question) => question);
    const endless = questions.flatMap((question) => host.ask(question, tokensFrom(50 * question, 20), samples, 492));
    for (let step = 0; step < arrival; step++) host.step();
    const [short] = host.ask(count, tokensFrom(900, 20), 1, 20);
    // It needs 23 steps alone, and more if it comes just as the cache fills.
    for (let step = 0; step < 100; step++) host.step();
    expect(short.drawn, `arriving at step ${arrival}`).toHaveLength(20);
    host.finish();
    expect(drawCount(endless)).toBe(count * samples * 492);
  }
});

test("a long prompt is not starved by a steady stream of short questions", () => {
  const host = new SchedulerHost({ cells: 256, variety: 40 });
  host.ask(0, tokensFrom(0, 20), 1, 30);
  host.step();
  const [long] = host.ask(1, tokensFrom(300, 220), 1, 5);
  for (let step = 0; step < 120; step++) {
    if (step % 10 === 0) host.ask(2 + step, tokensFrom(600 + step, 8), 1, 25);
    host.step();
  }
  expect(long.drawn).toHaveLength(5);
});

test("a long prompt is read in chunks while others draw, and can be cancelled", () => {
  const host = new SchedulerHost({ chunk: 8 });
  const [short] = host.ask(0, [100], 1, 100);
  host.ask(1, tokensFrom(300, 1000), 1, 1);
  for (let step = 0; step < 10; step++) host.step();
  expect(short.drawn).toHaveLength(10);
  expect(host.backend.decodedTokens).toBe(10 + 10 * 8);
  host.close(1);
  host.step();
  expect(host.backend.decodedTokens).toBe(11 + 10 * 8);
});

test("a short prompt does not wait for a long one to be read", () => {
  const host = new SchedulerHost({ chunk: 8 });
  host.ask(0, tokensFrom(300, 1000), 1, 1);
  const [short] = host.ask(1, PROMPT, 1, 1);
  for (let step = 0; step < 12; step++) host.step();
  expect(short.drawn).toHaveLength(1);
});

test("old prompts do not pile up beside a question that stays open", () => {
  const host = new SchedulerHost({ sequences: 256 });
  host.ask(0, PROMPT, 1, 1);
  for (let question = 1; question <= 50; question++) {
    host.ask(question, tokensFrom(100 * question, 10), 2, 2);
    host.finish();
    host.close(question);
  }
  expect(host.backend.contents.length).toBeLessThan(10);
});

test("a branch waits while its sibling reads appended text, so that both keep to the token clock", () => {
  const host = new SchedulerHost({ chunk: 8 });
  const [parent] = host.ask(0, PROMPT, 1, 1);
  host.finish();
  const fork = host.fork(parent);
  fork.tokens.push(...tokensFrom(300, 40));
  for (const branch of [parent, fork]) host.start(branch, 3);
  const drawsPerStep = Array.from({ length: 12 }, () => host.step().length);
  expect(drawsPerStep.filter((count) => count > 0)).toEqual([2, 2, 2]);
});

test("given text is read many tokens a step, each once, and never past its end", () => {
  const host = new SchedulerHost({ slots: 4, chunk: 32 });
  const branch = host.read(0, PROMPT, Array(72).fill(7));
  host.finish();
  expect(branch.drawn).toEqual(branch.expected);
  expect(host.scheduler.stats()).toMatchObject({ steps: 3, decodedTokens: PROMPT.length + 71 });
});
