import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { InputError } from "../../support/errors.js";
import { featureLength, featureRows } from "./pooling.js";
import { decodeProbe, encodeProbe } from "./probe-file.js";
import { StepReader } from "./step-reader.js";

const backbone = { model: "a/ü", quantisation: "Q8_0", digest: "00", layers: [1, 2], width: 2, prompt: "plain" };
const weights = Float32Array.from({ length: 2 * featureLength(4) }, (_, index) => index / 7);
const probe = { backbone, target: "step", heads: { weights, biases: Float32Array.of(0.5, -1) }, spreads: [1.25, 2] };
const bytes = encodeProbe(probe);

test("a probe comes back as it was written, with its numbers aligned", () => {
  expect(decodeProbe(bytes, "p")).toMatchObject(probe);
  expect(Number(bytes.readBigUInt64LE()) % 8).toBe(0);
});

test("a file that is cut off is refused, and so is any changed byte that would change a score", () => {
  const place = fc.nat(bytes.length - 1);
  holds(
    fc.property(place, fc.integer({ min: 1, max: 255 }), (at, flip) => {
      expect(() => decodeProbe(bytes.subarray(0, at), "p")).toThrow(InputError);
      const changed = Buffer.from(bytes);
      changed[at] ^= flip;
      let opened = null;
      try {
        opened = decodeProbe(changed, "p");
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        return;
      }
      expect(opened).toMatchObject(probe);
    }),
    1000,
  );
});

test("another safetensors file and a later version each get their own message", () => {
  const edited = (from, to) => Buffer.from(bytes.toString("latin1").replace(from, to), "latin1");
  expect(() => decodeProbe(edited("thinkfold-probe", "something-other"), "p")).toThrow("p is not a probe");
  expect(() => decodeProbe(edited('"version":"2"', '"version":"3"'), "p")).toThrow("Upgrade thinkfold");
});

test("a solution with more words than the context has tokens is refused unread", async () => {
  const open = () => expect.unreachable("It began to read.");
  const reader = new StepReader({ traits: { contextTokens: 5 }, open }, backbone);
  const solution = { question: "Count.", steps: ["one two three", "four five six"], delimiter: "\n" };
  await expect(reader.read(solution, true)).rejects.toThrow("longer than the 5 tokens");
});

test("a step's features are the means so far, then its own; one without states takes those so far", () => {
  // A state of one number, then the count, the summed logprob and certainty, and the lowest logprob.
  const rows = featureRows(
    [Float32Array.of(2, 1, -1, 4, -1), Float32Array.of(12, 3, -3, 4, -2), new Float32Array(5)],
    backbone,
  );
  const soFar = [3.5, -1, 2, -2, Math.log(5)];
  expect(rows[1]).toEqual(Float32Array.of(...soFar, 4, -1, 4 / 3, -2, Math.log(4)));
  expect(rows[2]).toEqual(Float32Array.of(...soFar, ...soFar));
});

test("a review's features are the means over the step, and then over its cue", () => {
  const [row] = featureRows([Float32Array.of(6, 3, 0, 0, 0, 8, 4, 0, 0, 0)], { prompt: "review" });
  expect(row).toEqual(Float32Array.of(2, 0, 0, 0, Math.log(4), 2, 0, 0, 0, Math.log(5)));
});
