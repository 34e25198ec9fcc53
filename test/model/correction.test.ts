import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { openSmallEngine } from "../support/real-engine.js";
import { bubblewrapForTests } from "../support/sandbox.js";

const ANYWHERE = ["rci", "self-refine@1", "cove:checks=2", "reflexion", "critic@1"];
const SEARCHING = [...ANYWHERE, "rarr:queries=1", "reflexion:search=on"];
const CONTEXT = "Context: The Nile flows through Cairo.\n\nThe Seine flows through Paris.\n\nQuestion: ";
const STUB = '```python\ndef twice(x):\n    """\n    >>> twice(3)\n    6\n    """\n```';

test.for([
  ["number", "What is 6 times 7?", ANYWHERE, "python"],
  ["choice", `${CONTEXT}Which river flows through Paris?\n(A) Nile\n(B) Seine`, SEARCHING, "search"],
  ["text", `${CONTEXT}Which river flows through Paris?`, SEARCHING, "search"],
  ["code", `Complete this Python function.\n\n${STUB}`, ANYWHERE, "tests"],
])("every method that suits a %s task completes it, and is billed exactly", async (row, { skip }) => {
  const [answerType, question, strategies, tool] = row;
  if (tool !== "search" && !(await bubblewrapForTests())) skip("This test needs bubblewrap and Python.");
  const { model, stats, openBranches } = await openSmallEngine(skip);
  const steps = [];
  for (const strategy of strategies) {
    const before = await stats();
    const { trace, usage } = await solve(question, { model, strategy, answerType, maxTokens: 48, seed: 1 });
    expect(trace, strategy).toMatchObject([{ ending: expect.stringMatching(/revised|accepted|kept/) }]);
    expect(usage.generatedTokens, strategy).toBe((await stats()).sampledTokens - before.sampledTokens);
    steps.push(...trace[0].steps.map(({ name }) => name));
  }
  expect(steps).toEqual(expect.arrayContaining([tool, "revise"]));
  await expect.poll(openBranches).toBe(0);
});
