import { expect, test } from "vitest";
import { digest } from "../../support/digest.js";
import { promptFor } from "./backbone.js";
import { REVIEW_STEP_END, VERDICT_CUE } from "./review-prompt.js";

// The hashes are of the first release's prompts. A stored probe scores poorly under any others.
test.each([
  ["A ferry carries 47 adults and 28 children. How many people does it carry?", "375ebe386b74bc78bac6967c"],
  ["Simplify $\\frac{x^2-1}{x-1}$.", "0674676e33f091de0fdd8286"],
  ["Which is a fruit?\n(A) oak\n(B) pear\n(C) slate", "ff8c9f68dcacf84b64d63eef"],
  ["Which river flows through Cairo?", "1122639882a3df672434ddc5"],
])("a probe reads %j under the prompts that it was trained on", (question, hash) => {
  expect(digest(["examples", "instruction", "plain"].map((style) => promptFor(question, style)))).toBe(hash);
});

test("a review's prompt is the one that probes of version 2 were trained under", () => {
  expect(digest([promptFor("?", "review"), REVIEW_STEP_END, VERDICT_CUE])).toBe("68eb389529d4c205069ddf32");
});
