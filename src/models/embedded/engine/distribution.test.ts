import { expect, test } from "vitest";
import { PLAIN_SAMPLING } from "../../../../test/support/runs.js";
import { LogitRow } from "./distribution.js";

function rowOf(values) {
  const logits = Float32Array.from(values);
  const sum = (numbers) => numbers.reduce((total, value) => total + value, 0);
  const softmax = (temperature) => {
    const weights = [...logits].map((logit) => Math.exp((logit - Math.max(...logits)) / temperature));
    return Float32Array.from(weights, (weight) => weight / sum(weights));
  };
  return new LogitRow(logits, sum(logits), softmax(1), softmax);
}

const SKEWED = [0.7, 0.2, 0.06, 0.04].map(Math.log);

test.each([
  [[0.7, 0.2, 0.06, 0.04], 0.613305],
  [[0.25, 0.25, 0.25, 0.25], 0],
  [[0.97, 0.01, 0.01, 0.01], 2.075198],
])("the self-certainty of %j is %d, wherever the logits are centred", (probabilities, expected) => {
  for (const shift of [0, 20, -20]) {
    expect(rowOf(probabilities.map((p) => Math.log(p) + shift)).selfCertainty).toBeCloseTo(expected, 5);
  }
});

test("forbidden tokens do not count towards self-certainty", () => {
  expect(rowOf([-Infinity, ...SKEWED, -Infinity]).selfCertainty).toBeCloseTo(0.613305, 5);
});

test("a logprob is the model's own, whatever was drawn at another temperature", () => {
  const row = rowOf(SKEWED.map((logit) => logit + 5));
  row.draw({ ...PLAIN_SAMPLING, temperature: 0.1, topK: 2 }, 0.5);
  expect(row.logprob(1)).toBeCloseTo(Math.log(0.2), 5);
});

test("a token whose probability underflows still has a logprob", () => {
  const row = rowOf([-200, 0]);
  expect(row.logprob(0)).toBeCloseTo(-200, 4);
  expect(row.logprob(1)).toBeCloseTo(0, 6);
});

test("branches that share a row each draw with their own settings", () => {
  const row = rowOf(SKEWED);
  const settings = [{}, { topK: 2 }, {}, { topP: 0.5 }, {}, { minP: 0.08 }, {}, { temperature: 0.5 }];
  expect(settings.map((each) => row.draw({ ...PLAIN_SAMPLING, ...each }, 0.98))).toEqual([3, 1, 3, 0, 3, 2, 3, 1]);
});

test.each([0, 1e-320])("temperature %d takes the likeliest token", (temperature) => {
  expect(rowOf([1, 3, 2]).draw({ ...PLAIN_SAMPLING, temperature }, 0.999)).toBe(1);
});

test.each([[[1, Number.NaN]], [[1, Infinity]], [[-Infinity, -Infinity]]])(
  "the logits %o are a typed error",
  (logits) => {
    expect(() => rowOf(logits)).toThrow(expect.objectContaining({ code: "engine-failed" }));
  },
);
