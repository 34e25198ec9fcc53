import fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf, FakeLocalModel, writes } from "../../../test/support/fake-engine.js";
import { runOn } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";

const promptOf = (content) => ({ messages: [{ role: "user", content }] });

function cutInto(bytes, lengths) {
  const tokens = [];
  for (let at = 0; at < bytes.length; at += tokens.at(-1).length) {
    tokens.push(bytes.slice(at, at + lengths[tokens.length % lengths.length]));
  }
  return tokens;
}

const characters = fc.constantFrom("a", "b", "\n", "é", "€", "😀");
const texts = fc.string({ unit: characters, maxLength: 12 });
const tokenLengths = fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1 });

test("a stop string is found across tokens and characters, and the model goes on from the text before it", async () => {
  const stops = fc.string({ unit: characters, minLength: 1, maxLength: 3 });
  await holds(
    fc.asyncProperty(texts, stops, texts, tokenLengths, async (before, stop, after, lengths) => {
      const reply = before + stop + after;
      const model = new FakeLocalModel(writes(cutInto(bytesOf(reply), lengths)));
      const { value } = await runOn(model, async (run) => {
        const branch = run.open();
        const segment = await branch.extend({ stop: [stop] });
        await branch.extend({ maxTokens: 1 });
        return segment;
      });
      const kept = reply.slice(0, reply.indexOf(stop));
      expect(value).toMatchObject({ text: kept, finish: "stop", stopString: stop });
      expect(model.startedFrom).toEqual(["", kept]);
    }),
  );
});

test("a character that a limit cuts in two is finished by the next extend, in a fork too", async () => {
  await holds(
    fc.asyncProperty(texts, tokenLengths, fc.nat(8), async (reply, lengths, maxTokens) => {
      const { value } = await runOn(new FakeLocalModel(writes(cutInto(bytesOf(reply), lengths))), async (run) => {
        const branch = run.open();
        await branch.extend({ maxTokens });
        const fork = branch.fork();
        await Promise.all([branch.extend(), fork.extend()]);
        return [branch.text, fork.text];
      });
      expect(value).toEqual([reply, reply]);
    }),
  );
});

test("the model sees the branch's own text after any mix of limits, stop strings and appends", async () => {
  const moves = fc.array(
    fc.record({
      maxTokens: fc.integer({ min: 1, max: 4 }),
      stop: characters,
      appends: fc.boolean(),
      forks: fc.boolean(),
    }),
  );
  await holds(
    fc.asyncProperty(texts, tokenLengths, moves, async (reply, lengths, script) => {
      const tokens = cutInto(bytesOf(reply.repeat(5)), lengths);
      // A real model, too, writes the rest of a character only after its start.
      const next = ({ context, position }) =>
        context.endsWith("\uFFFD") ? tokens[position] : tokens[position]?.replace(/^[\x80-\xbf]+/, "");
      const model = new FakeLocalModel({ next });
      const { value } = await runOn(model, async (run) => {
        let branch = run.open();
        for (const { maxTokens, stop, appends, forks } of script) {
          await branch.extend({ maxTokens, stop: [stop] });
          if (forks) branch = branch.fork();
          if (appends) branch.append("+");
        }
        branch.append(".");
        const { text } = branch;
        await branch.extend({ maxTokens: 1 });
        return text;
      });
      expect(model.startedFrom.at(-1)).toBe(value);
    }),
  );
});

test("text that is appended after the end of a reply follows it directly", async () => {
  const model = new FakeLocalModel(writes(["Yes", "."]));
  const { value } = await runOn(model, async (run) => {
    const branch = run.open();
    const segment = await branch.extend();
    branch.append(" Wait");
    await branch.extend();
    return segment;
  });
  expect(value).toMatchObject({ text: "Yes.", tokens: 3, finish: "end" });
  expect(model.startedFrom).toEqual(["", "Yes. Wait"]);
});

test("a prompt and appended text are billed once, however many forks share them", async () => {
  const { usage } = await runOn(new FakeLocalModel(writes(["x"])), (run) => {
    const root = run.open(promptOf("12345"));
    root.append("678");
    return Promise.all([root.fork().extend(), root.fork().extend(), root.extend()]);
  });
  expect(usage.promptTokens).toBe(8);
});

test("shared appended text is still billed once when each fork appends more", async () => {
  const { usage } = await runOn(new FakeLocalModel(writes(["x"])), (run) => {
    const root = run.open(promptOf("12345"));
    root.append("678");
    const branches = [root.fork(), root.fork(), root];
    for (const branch of branches) branch.append("9");
    return Promise.all(branches.map((branch) => branch.extend()));
  });
  expect(usage.promptTokens).toBe(8 + 3);
});

test("text before a stop string is not billed again as prompt", async () => {
  const { usage } = await runOn(new FakeLocalModel(writes(["one\ntwo", "x"])), async (run) => {
    const branch = run.open(promptOf("12345"));
    await branch.extend({ stop: ["\n"] });
    await branch.extend();
  });
  expect(usage.promptTokens).toBe(5);
});

test("a branch ends at the end of the context, and stays there", async () => {
  const { value, limited } = await runOn(new FakeLocalModel({ next: () => "x", contextLength: 8 }), async (run) => {
    const branch = run.open(promptOf("12345"));
    return [await branch.extend(), await branch.extend()];
  });
  expect(value).toMatchObject([
    { tokens: 3, finish: "length" },
    { tokens: 0, finish: "length" },
  ]);
  expect(limited).toBe(false);
});

test.each([8, 100_000])("a prompt of %i bytes leaves no room in a context of 8", async (length) => {
  const model = new FakeLocalModel({ next: () => "x", contextLength: 8 });
  const asked = runOn(model, (run) => run.open(promptOf("x".repeat(length))).extend());
  await expect(asked).rejects.toMatchObject({ name: "InputError", code: "prompt-too-long" });
});
