import { expect, test } from "vitest";
import { randomStream } from "../../support/random.js";
import { LabelTree } from "./label-tree.js";
import { withLabelCorrection } from "./outcome.js";

const listOf = (tokens) => Object.entries(tokens).map(([text, p]) => ({ text, logprob: Math.log(p) }));

/** `model` gives the next tokens after each text. A prefix that it lacks is not followed. */
function read(labels, model) {
  const tree = new LabelTree(Array.isArray(labels) ? { choices: labels } : labels);
  for (let prefix = tree.root; prefix; prefix = [...tree.open].find(({ written }) => written in model)) {
    tree.expand(prefix, listOf(model[prefix.written]));
  }
  return tree.distribution();
}

function near(weights) {
  const total = Object.values<number>(weights).reduce((a, b) => a + b);
  return Object.fromEntries(Object.entries<number>(weights).map(([label, p]) => [label, expect.closeTo(p / total, 9)]));
}

test("a label has the probability of all its spellings, and other words have none", () => {
  const first = { " yes": 0.2, " Yes": 0.1, YES: 0.05, " no": 0.15, " No.": 0.05, " not": 0.3, " yesterday": 0.1 };
  expect(read(["yes", "no"], { "": first })).toEqual(near({ yes: 0.35, no: 0.2 }));
});

test("a letter is found after brackets and in bold, and in its option's words, but not in the word a", () => {
  const labels = { choices: ["A", "B"], options: { A: "Bark", B: "the sun." } };
  const model = {
    "": { " A": 0.1, " B": 0.1, " a": 0.2, " (": 0.2, " **": 0.1, " Bark": 0.1, " the": 0.2 },
    " (": { B: 0.5, a: 0.25, see: 0.25 },
    " **": { B: 1 },
    " the": { " sun": 0.5, " moon": 0.5 },
  };
  expect(read(labels, model)).toEqual(near({ A: 0.25, B: 0.4 }));
});

test("a label that begins another keeps whatever does not go on to that one", () => {
  const model = { "": { " bill": 0.6, " billing": 0.1, " ship": 0.3 }, " bill": { ing: 0.25, "\n": 0.5, "": 0.2 } };
  expect(read(["bill", "billing", "ship"], model)).toEqual(near({ bill: 0.45, billing: 0.25, ship: 0.3 }));
  const digits = { "": { " ": 1 }, " ": { 1: 0.8, 2: 0.2 }, " 1": { 0: 0.25, ".": 0.75 } };
  expect(read(["1", "2", "10"], digits)).toEqual(near({ 1: 0.6, 2: 0.2, 10: 0.2 }));
});

test("labels that differ only in case or in signs, or that begin with a bracket, are told apart", () => {
  expect(read(["us", "US"], { "": { " us": 0.3, " US": 0.6 } })).toEqual(near({ us: 1, US: 2 }));
  const model = { "": { " C": 0.5, " (": 0.5 }, " C": { "++": 0.4, "\n": 0.6 }, " (": { "none)": 0.2 } };
  expect(read(["C", "C++", "(none)"], model)).toEqual(near({ C: 0.3, "C++": 0.2, "(none)": 0.1 }));
});

test("a token may end inside a character", () => {
  const tree = new LabelTree({ choices: ["退", "送"] });
  tree.expand(tree.root, [{ text: "", bytes: " \xe9\x80", logprob: 0 }]);
  const last = (bytes, p) => ({ text: "", bytes, logprob: Math.log(p) });
  tree.expand([...tree.open][0], [last("\x80", 0.3), last("\x81", 0.1), last("\x82", 0.6)]);
  expect(tree.distribution()).toEqual(near({ 退: 3, 送: 1 }));
});

test("labels share a first token that was not followed equally", () => {
  const model = { "": { " card": 0.6, " cash": 0.4 } };
  expect(read(["card fee", "card lost", "cash"], model)).toEqual(near({ "card fee": 3, "card lost": 3, cash: 4 }));
});

test("a label that the list leaves out gets half of its last token, or its share of the rest if that is less", () => {
  expect(read(["A", "B", "C"], { "": { A: 0.6, B: 0.1 } })).toEqual(near({ A: 0.6, B: 0.1, C: 0.05 }));
  expect(read(["A", "B", "C"], { "": { A: 0.9 } })).toEqual(near({ A: 0.9, B: 0.05, C: 0.05 }));
  expect(read(["A", "B"], { "": { Sorry: 0.9, " (": 0.1 } })).toBeUndefined();
});

test("whatever the tokens, there is no distribution, or one over all the labels that adds up to 1", () => {
  const random = randomStream(3);
  const word = (most) => Array.from({ length: 1 + random() * most }, () => "ab A(é"[Math.floor(random() * 6)]).join("");
  let read = 0;
  for (let round = 0; round < 200; round++) {
    const choices = [...new Set([word(3), word(3), word(3), "__proto__"])];
    const tree = new LabelTree({ choices });
    for (let step = 0, prefix = tree.root; prefix && step < 6; step++, [prefix] = tree.open) {
      tree.expand(prefix, listOf(Object.fromEntries([0, 1, 2, 3].map(() => [word(2), random() / 4]))));
    }
    const distribution = tree.distribution();
    if (!distribution) continue;
    read++;
    expect(Object.keys(distribution)).toEqual(choices);
    expect(Math.min(...Object.values(distribution))).toBeGreaterThan(0);
    expect(Object.values(distribution).reduce((a, b) => a + b)).toBeCloseTo(1, 9);
  }
  expect(read).toBeGreaterThan(100);
});

test("a correction changes all that follows from the distribution, and nothing else", () => {
  const sample = { model: "m", answer: "a", text: "a", tokens: 1, status: "finished", scores: { meanLogprob: -1 } };
  const outcome = {
    answer: "a",
    text: "a",
    distribution: { a: 0.6, b: 0.4 },
    candidates: [sample],
    warnings: ["w"],
  };
  const correction = { scale: 1, bias: { b: Math.log(6) } };
  const text = "The answer is: b";
  const scores = { meanLogprob: -1, answerLogprob: expect.closeTo(Math.log(0.8)) };
  expect(withLabelCorrection(outcome, correction)).toEqual({
    ...{ answer: "b", text, model: "m", confidence: expect.closeTo(0.8), confidenceKind: "estimated", warnings: ["w"] },
    ...{ tally: [{ answer: "b", count: 1, weight: 1 }], distribution: near({ a: 1, b: 4 }) },
    candidates: [{ ...sample, answer: "b", text, scores }],
  });
  expect(withLabelCorrection({ answer: "a", text: "a" }, correction)).toEqual({ answer: "a", text: "a" });
});
