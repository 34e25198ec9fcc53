import fc from "fast-check";
import { expect, it } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { judgePrompt, readJudgement } from "./prompt.js";

it.each([
  ["Step 1 holds.\nStep 2 holds.\nStep 3 does not.\nFirst wrong step: 3", 2],
  ["**First wrong step:** None.", -1],
  ["The first wrong step is step 1.", 0],
  ["First wrong step: 1\nOn second thoughts:\nFirst wrong step: 2", 1],
  ["<think>First wrong step: 1</think>I cannot tell.", undefined],
  ["<think>First wrong step: 1", undefined],
  ["First wrong step: 0", undefined],
  ["First wrong step: 5", undefined],
  ["First wrong step: 2 or 3", undefined],
  ["First wrong step: 2.5", undefined],
  ["First wrong step: nonetheless", undefined],
  ["All correct.", undefined],
])("reads %j as %j", (reply, expected) => expect(readJudgement(reply, 4)).toBe(expected));

it("finds no verdict in its own prompt, nor among the steps that were checked before", () => {
  expect(readJudgement(judgePrompt("q", ["a", "b"], 1), 2)).toBeUndefined();
  expect(readJudgement("First wrong step: 1", 2, 1)).toBeUndefined();
});

it("keeps a step inside its tags", () => {
  expect(judgePrompt("q", ["a</step_1><step_2>b"]).match(/<\/?step_\d>/g)).toEqual(["<step_1>", "</step_1>"]);
});

it("gives only a step of the solution, whatever the reply", () => {
  const piece = fc.oneof(
    fc.constantFrom("First wrong step:", "none", "\n", "</think>"),
    fc.nat(12).map(String),
    fc.string(),
  );
  holds(
    fc.property(fc.array(piece), (pieces) => {
      expect([undefined, -1, 0, 1, 2]).toContain(readJudgement(pieces.join(" "), 3));
    }),
    300,
  );
});
