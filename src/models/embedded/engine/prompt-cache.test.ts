import fc from "fast-check";
import { expect, test } from "vitest";
import { chatPrompt, SchedulerHost, tokensFrom } from "../../../../test/support/scheduler-host.js";
import { holds } from "../../../../test/support/seeded.js";

/** Asks the questions at once, then closes them. Returns the first one's samples. */
function answer(host, prompts) {
  const [first] = prompts.map((prompt, question) => host.ask(question, prompt, 3, 6));
  host.finish();
  for (const question of prompts.keys()) host.close(question);
  return first;
}

const prompts = fc
  .tuple(fc.nat(1), fc.constantFrom(0, 7, 12, 20), fc.nat(1), fc.nat(14), fc.boolean())
  .map(([preamble, stemLength, question, questionLength, followsUp]) => {
    const prompt = chatPrompt(tokensFrom(preamble, stemLength), tokensFrom(question, questionLength));
    return followsUp ? chatPrompt(prompt, [200]) : prompt;
  });

test("a question that runs alone repeats exactly, whatever ran before it", () => {
  const machines = fc.record({
    cells: fc.constantFrom(64, 128, 1024),
    chunk: fc.integer({ min: 2, max: 12 }),
    recurrent: fc.boolean(),
    feelsBatchShape: fc.constant(true),
  });
  const histories = fc.array(fc.array(prompts, { minLength: 1, maxLength: 2 }), { maxLength: 6 });
  holds(
    fc.property(machines, histories, prompts, (machine, history, prompt) => {
      const used = new SchedulerHost(machine);
      for (const together of history) answer(used, together);
      const draws = (host) => answer(host, [prompt]).map(({ drawn }) => drawn);
      expect(draws(used)).toEqual(draws(new SchedulerHost(machine)));
    }),
    200,
  );
});

const EXAMPLES = tokensFrom(0, 45);

test("a prefix that questions share is kept between them", () => {
  const host = new SchedulerHost();
  expect(answer(host, [chatPrompt(EXAMPLES, [200, 201])])[0].reused).toBe(0);
  host.backend.batches.length = 0;
  expect(answer(host, [chatPrompt(EXAMPLES, [202])])[0].reused).toBe(EXAMPLES.length + 1);
  expect(Math.min(...host.backend.batches.flat().map(({ position }) => position))).toBe(EXAMPLES.length + 1);
});

test("a question that fits one chunk is read in one, wherever the preamble ends", () => {
  holds(
    fc.property(fc.nat(30), (length) => {
      const host = new SchedulerHost({ chunk: 8 });
      answer(host, [chatPrompt(tokensFrom(0, length), tokensFrom(100, 7))]);
      const chunks = host.backend.batches.flat().filter(({ position, output }) => position > length && !output);
      expect(chunks.map(({ tokens }) => tokens.length)).toEqual([8]);
    }),
  );
});

test("a shared prefix outlasts a question with another one", () => {
  const host = new SchedulerHost();
  answer(host, [chatPrompt(EXAMPLES, [200])]);
  answer(host, [chatPrompt(tokensFrom(300, 20), [200])]);
  const [sample] = answer(host, [chatPrompt(EXAMPLES, [201])]);
  expect(sample.reused).toBe(EXAMPLES.length + 1);
  expect(sample.drawn).toEqual(sample.expected);
});

test("a prefix that was first read in company is kept after one more reading", () => {
  const host = new SchedulerHost();
  answer(host, [chatPrompt(EXAMPLES, [200]), chatPrompt(EXAMPLES, [201])]);
  answer(host, [chatPrompt(EXAMPLES, [202])]);
  expect(answer(host, [chatPrompt(EXAMPLES, [203])])[0].reused).toBe(EXAMPLES.length + 1);
});

function diskInMemory() {
  const files = new Map();
  const disk = {
    files,
    reads: 0,
    read(prefix) {
      disk.reads++;
      return files.get(JSON.stringify(prefix));
    },
    write: (prefix, state) => files.set(JSON.stringify(prefix), state),
  };
  return disk;
}

function program(machine, disk, builtIn = EXAMPLES) {
  return Object.assign(new SchedulerHost(machine, disk), { builtInTokens: chatPrompt(builtIn, [999]) });
}

test("the next program reads a built-in preamble from disk, once, and decodes only what follows", () => {
  const disk = diskInMemory();
  answer(program({}, disk), [chatPrompt(EXAMPLES, [200])]);
  disk.reads = 0;
  const next = program({}, disk);
  for (const question of [201, 202]) {
    expect(answer(next, [chatPrompt(EXAMPLES, [question])])[0].reused).toBe(EXAMPLES.length + 1);
  }
  expect(Math.min(...next.backend.batches.flat().map(({ position }) => position))).toBe(EXAMPLES.length + 1);
  expect(disk.reads).toBe(1);
});

test("whatever earlier programs asked, the disk holds only built-in tokens and changes no draw", () => {
  const machines = fc.record({
    cells: fc.constantFrom(64, 1024),
    chunk: fc.constantFrom(3, 8),
    feelsBatchShape: fc.constant(true),
  });
  const histories = fc.array(fc.array(prompts, { minLength: 1, maxLength: 2 }), { maxLength: 5 });
  const programs = fc.array(fc.tuple(machines, histories), { minLength: 2, maxLength: 4 });
  let restored = 0;
  holds(
    fc.property(programs, fc.constantFrom(7, 12, 20), fc.nat(9), (earlier, length, questionLength) => {
      const disk = diskInMemory();
      const builtIn = tokensFrom(0, length);
      const prompt = chatPrompt(builtIn, tokensFrom(50, questionLength));
      for (const [machine, history] of earlier) {
        const used = program(machine, disk, builtIn);
        for (const together of history) answer(used, together);
        const samples = answer(used, [prompt]);
        const alone = answer(new SchedulerHost(machine), [prompt]);
        expect(samples.map(({ drawn }) => drawn)).toEqual(alone.map(({ drawn }) => drawn));
        if (history.length === 0 && samples[0].reused > 0) restored++;
      }
      for (const state of disk.files.values()) {
        expect(JSON.parse(state.toString()).map(({ token }) => token)).toEqual(prompt.slice(0, length + 1));
      }
    }),
    100,
  );
  expect(restored).toBeGreaterThan(5);
});
