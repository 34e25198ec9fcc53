import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ROOT } from "../../test/support/processes.js";
import { QUESTION } from "../../test/support/runs.js";
import { holds } from "../../test/support/seeded.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { InputError, solve } from "../index.js";
import { scriptedModel } from "../testing.js";
import { policyOf } from "./policy-file.js";

const FROZEN = join(ROOT, "test/fixtures/policy-v1.json");
const content = JSON.parse(readFileSync(FROZEN, "utf8"));

async function fileWith(text) {
  const path = join(await temporaryFolder(), "policy.json");
  writeFileSync(path, text);
  return path;
}

test("the frozen policy of version 1 decides as it did", async () => {
  const reply = (answer, selfCertainty) => [{ text: `The answer is: ${answer}`, selfCertainty }];
  const model = scriptedModel([reply(41, 12), reply(42, 14), reply(42, 13)]);
  const { answer, confidence, candidates } = await solve(QUESTION, { model, policy: FROZEN });
  expect([answer, candidates.length, confidence.toFixed(3)]).toEqual(["42", 5, "0.961"]);
});

test("a file, one with a byte-order mark and a reordered object give the same policy", async () => {
  const reversed = Object.fromEntries(Object.entries(content).reverse());
  const marked = await fileWith(`\uFEFF${JSON.stringify(content)}\r\n`);
  expect(new Set([FROZEN, marked, reversed].map((given) => JSON.stringify(policyOf(given)))).size).toBe(1);
});

test.each([
  ["", /is not valid JSON/],
  ["[]", /is not a policy/],
  ['{"version":1,"format":"thinkfold-run"}', /is not a policy/],
  ['{"version":4}', /version 4, from a newer thinkfold/],
  [" ".repeat(1_000_001), /too large/],
  [{ version: 2 }, /needs tunedOn to be/],
  [{ tunedOn: { models: [], tasks: [] } }, /unknown field "tunedOn"/],
  [{ effort: 2 }, /needs effort to be a number from 0 to 1/],
  [{ efort: 1 }, /unknown field "efort"/],
  [{ weights: { ...content.weights, verifier: 1e9 } }, /needs weights to be .* from -20 to 20/],
])("bad file %# is refused by its fault", async (given, message) => {
  const policy = await fileWith(typeof given === "string" ? given : JSON.stringify({ ...content, ...given }));
  await expect(solve(QUESTION, { policy })).rejects.toMatchObject({
    code: "bad-file",
    message: expect.stringMatching(message),
  });
});

test("a path that leads to no file is refused", async () => {
  for (const path of ["absent.json", await temporaryFolder()]) expect(() => policyOf(path)).toThrow(/Cannot read/);
});

test("any value in any field is taken, or refused as bad input", () => {
  holds(
    fc.property(fc.constantFrom(...Object.keys(content)), fc.jsonValue(), (field, value) => {
      try {
        expect(policyOf({ ...content, [field]: value }).samples).toBeGreaterThan(0);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
      }
    }),
  );
});
