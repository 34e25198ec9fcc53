import { expect, test } from "vitest";
import { correctedDistribution } from "../../strategies/labels/correction.js";
import { randomStream } from "../../support/random.js";
import { fitLabelCorrection } from "./label-bias.js";

/** Targets are drawn from the model's distribution under the given correction. */
function casesUnder(correction, count, seed = 1) {
  const random = randomStream(seed);
  return Array.from({ length: count }, () => {
    const raw = Object.fromEntries(Object.keys(correction.bias).map((label) => [label, Math.exp(8 * random())]));
    const distribution = correctedDistribution(raw, { scale: 1, bias: { billing: 3 } });
    let left = random();
    const [target] = Object.entries(correctedDistribution(distribution, correction)).find(([, p]) => {
      left -= p;
      return left < 0;
    });
    return { distribution, target };
  });
}

test("it finds the scale and the offsets that the targets were drawn under", () => {
  const { scale, bias } = fitLabelCorrection(
    casesUnder({ scale: 0.5, bias: { billing: -2, shipping: 1, x: 1 } }, 1500),
  );
  expect(Math.abs(scale - 0.5)).toBeLessThan(0.05);
  expect(Math.abs(bias.shipping - bias.billing - 3)).toBeLessThan(0.25);
  expect(Math.abs(bias.shipping - bias.x)).toBeLessThan(0.2);
});

test("with no usable case it corrects nothing", () => {
  expect(fitLabelCorrection([])).toEqual({ scale: 1, bias: {} });
  const unusable = [
    { distribution: { a: 1, b: 0 }, target: "b" },
    { distribution: { a: 0.5, b: 0.5 }, target: "constructor" },
  ];
  expect(fitLabelCorrection(unusable)).toEqual({ scale: 1, bias: { a: 0, b: 0 } });
});

test("a model that is always right, or always wrong, gets a finite correction with a scale above 0", () => {
  const sure = (label, target) => ({ distribution: { a: 1e-40, b: 1e-40, [label]: 1 }, target });
  const times = (cases) => Array(50).fill(cases).flat();
  expect(fitLabelCorrection(times([sure("a", "a"), sure("b", "b")]))).toEqual({ scale: 1, bias: { a: 0, b: 0 } });
  expect(fitLabelCorrection(times([sure("a", "b"), sure("b", "a")]))).toEqual({ scale: 0.01, bias: { a: 0, b: 0 } });
});
