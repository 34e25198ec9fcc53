import { expect, test } from "vitest";
import { evaluated, sums } from "../../../test/support/evaluations.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { readReport } from "../store/stored-report.js";
import { storedVote } from "./shown.js";

test("an evaluation keeps the words before each cut, and the mark of the answer forced there", async () => {
  const out = await temporaryFolder();
  await evaluated(sums(3), { strategies: ["cons@4:budget=3"] }, out);
  let cuts = 0;
  for await (const { answer, outcomes, poolFault } of (await readReport([out])).questions) {
    expect(poolFault).toBeUndefined();
    for (const { cut } of outcomes.flatMap(({ seen = [] }) => seen)) {
      expect(cut).toMatchObject({ at: 3, score: Number(cut.answer === answer) });
      expect(cut.before).toMatch(/^ w( \w+){2}$/);
      cuts++;
    }
  }
  expect(cuts).toBe(12);
});

test("of a record's fields, only those that were contested are kept", () => {
  const field = (...values) => ({ tally: values.map((value) => ({ value, count: 1, weight: 1 })) });
  const { fields } = storedVote({ answer: "{}", text: "", fields: { name: field("a"), city: field("b", undefined) } });
  expect(fields).toEqual({
    city: [
      { answer: '"b"', count: 1 },
      { answer: "(left out)", count: 1 },
    ],
  });
});
