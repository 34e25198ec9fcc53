import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { openGrammars } from "../../../../test/support/grammars.js";
import { holds } from "../../../../test/support/seeded.js";
import { extractAnswer } from "../../../answers/extract.js";
import { CHANNELS, THINK_TAGS } from "../../../runtime/text/thinking.js";
import { randomStream } from "../../../support/random.js";
import { choiceConstraint, noCallConstraint, replyConstraint } from "../grammar/constraint.js";
import { HERMES_FORMAT } from "../tool-calls/call-format.js";
import { parseCalls } from "../tool-calls/parse-calls.js";
import { drawAmong } from "./draw.js";

let grammars: Awaited<ReturnType<typeof openGrammars>>;
beforeAll(async () => {
  grammars = await openGrammars();
});

const schema = { type: "object", properties: { a: { enum: ["é", "b"] } }, required: ["a"] };
const json = replyConstraint({ responseFormat: { schema } }, undefined);
const after = ({ open, close }, isOpen) => ({ ...json, thought: { open, close, isOpen } });
const GOOD = '{"a": "é"}';

test.each([
  ["an open thought", after(THINK_TAGS, true), "So {no JSON}.\n</think>\n\n"],
  ["a thought that the model opens", after(THINK_TAGS, false), "<think>\nHm.\n</think>\n\n"],
  ["a thought that it does without", after(THINK_TAGS, false), ""],
  ["channels", after(CHANNELS, false), `${CHANNELS.opening}Hm.${CHANNELS.closing}`],
  ["the final channel alone", after(CHANNELS, false), CHANNELS.close],
])("the grammar holds after %s, wherever the branch was cut", (_, constraint, thought) => {
  const whole = thought + GOOD;
  for (let cut = 0; cut <= whole.length; cut++) {
    expect(grammars.accepts(constraint, whole.slice(cut), whole.slice(0, cut))).toBe(true);
  }
  expect(grammars.accepts(constraint, `${thought}Yes`)).toBe(false);
  expect(grammars.accepts(constraint, '{"a": 1}', thought)).toBe(false);
});

test("a marker that has begun is finished", () => {
  expect(grammars.babble(after(THINK_TAGS, false), randomStream(1), "<thi", (vocabulary) => vocabulary.eosToken)).toBe(
    "nk>",
  );
});

test("after any text that was put in, the model can still reach a whole value", () => {
  holds(
    fc.property(fc.nat(GOOD.length), fc.string({ unit: "binary" }), fc.nat(), (cut, text, seed) => {
      const written = grammars.babble(json, randomStream(seed), `${GOOD.slice(0, cut)}${text}\nWait`);
      expect(Object.keys(JSON.parse(written))).toEqual(["a"]);
    }),
  );
});

const choices = ["C", "C++", "no, because of cost", "né"];
const choosing = { cue: "The answer is:", choices };

test("a reply is free while it names a choice, and is made to state one if it ends without", () => {
  const constraint = choiceConstraint(choosing, undefined);
  expect(grammars.accepts(constraint, "Hm.\nThe answer is: **né**. Surely.")).toBe(true);
  const stated = Array.from({ length: 60 }, (_, seed) =>
    grammars.babble(constraint, randomStream(seed), "Who knows?", (vocabulary) => vocabulary.eosToken),
  );
  expect(new Set(stated.map((text) => extractAnswer(text, { type: "choice", choices })))).toEqual(
    new Set(["C", "no, because of cost", "né"]),
  );
});

test("a forced answer is a choice, in its usual dress", () => {
  const forced = choiceConstraint({ ...choosing, choices: ["A", "B"], options: { A: "Rome", B: "Paris" } }, 0);
  const texts = [" B", " (B) Paris", " **A**.\n", " paris", " C", " A or B", ""];
  expect(texts.map((text) => grammars.accepts(forced, text))).toEqual([true, true, true, true, false, false, false]);
});

const tools = [{ name: "set", parameters: schema }, { name: "now" }];
const call = (name, values) => HERMES_FORMAT.opening + name + HERMES_FORMAT.middle + values + HERMES_FORMAT.closing;
const REPLIES = {
  words: "No <tool> needed.",
  json: GOOD,
  set: call("set", GOOD),
  now: call("now", "{}"),
  both: `${call("set", GOOD)}\n${call("now", "{}")}`,
  mixed: `One moment. ${call("now", "{}")}`,
  misfit: call("set", "{}"),
  unknown: call("get", "{}"),
};

test.each([
  [{}, "words json set now both mixed"],
  [{ parallelToolCalls: false }, "words json set now mixed"],
  [{ toolChoice: "required" }, "set now both"],
  [{ toolChoice: { name: "set" } }, "set"],
  [{ responseFormat: { schema } }, "json set now both"],
])("with tools and %j, a model may write: %s", (settings, allowed) => {
  const constraint = replyConstraint({ tools, ...settings }, HERMES_FORMAT);
  const passed = Object.keys(REPLIES).filter((name) => grammars.accepts(constraint, REPLIES[name]));
  expect(passed.join(" ")).toBe(allowed);
});

test("where no tool may be called, a reply does not open with a call", () => {
  const passes = (reply) => grammars.accepts(noCallConstraint(HERMES_FORMAT), reply);
  expect([REPLIES.words, REPLIES.json, `\n${REPLIES.now}`].map(passes)).toEqual([true, true, false]);
});

test("whatever follows a trigger parses as calls", () => {
  const constraint = replyConstraint({ tools }, HERMES_FORMAT);
  holds(
    fc.property(fc.nat(), (seed) => {
      const reply = `Well. <tool_call>${grammars.babble(constraint, randomStream(seed), "Well. <tool_call>")}`;
      const { words, calls } = parseCalls(reply, HERMES_FORMAT, tools);
      expect([words, calls.length]).toEqual(["Well.", reply.split("<tool_call>").length - 1]);
    }),
    30,
  );
});

test("a draw among unlikely tokens keeps their odds, at the temperature", () => {
  const sampling = { temperature: 0.5, topP: 1, topK: 0, minP: 0 };
  const logprob = (token) => -500 + Math.log(token);
  const draws = Array.from({ length: 100 }, (_, index) => drawAmong([1, 3], logprob, sampling, (index + 0.5) / 100));
  expect(draws.filter((token) => token === 1)).toHaveLength(10);
  expect(drawAmong([1, 3], logprob, { ...sampling, temperature: 0 }, 0)).toBe(3);
});
