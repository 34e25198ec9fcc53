import { expect, test } from "vitest";
import { keptWarning, mergeKeptWarnings } from "./kept-warning.js";

test("methods that kept an answer for one reason share a line, and no other warning is lost", () => {
  const warnings = [keptWarning("rci", "no answer"), "Another.", keptWarning("cove", "no list")];
  expect(mergeKeptWarnings([...warnings, keptWarning("self-refine", "no answer")])).toEqual([
    "Another.",
    "rci, self-refine kept the earlier answer: no answer.",
    "cove kept the earlier answer: no list.",
  ]);
});
