/** No strategy can reach a gold answer or a hidden test: whatever they are, the same calls are made. */
import { expect, test } from "vitest";
import { STRATEGIES } from "../src/strategies/registry.js";
import { MARKED, promptName } from "./support/correcting.js";
import { evaluated } from "./support/evaluations.js";
import { watchedModel } from "./support/runs.js";
import { bubblewrapForTests } from "./support/sandbox.js";
import { temporaryFolder } from "./support/tiny-files.js";

const strategies = [
  ...STRATEGIES.map(({ name, size }) => (size ? `${name}@4` : name)),
  ...["reflexion@2:verdict=self,search=on", "cove+rci", "cons@4+rci"],
];

const policy = { version: 3, stages: [{ strategy: "cons@4", accept: { agreement: 1 } }, { strategy: "cons@6" }] };

const REMARKS = { plan: " is it?", program: "print(7)\n```", query: " Nile" };

/** Its drafts and its revisions give two answers, so a loop that stopped at the gold one would stop elsewhere. */
function scriptFor([first, second]) {
  return ({ prompt, text, sample }) => {
    const name = promptName(prompt);
    const reply = { draft: sample % 4 === 3 ? second : first, revise: second, retry: second }[name];
    const written = reply ?? REMARKS[name] ?? "It is off.\nVerdict: wrong";
    if (text !== "" && !(name in REMARKS)) return "";
    return written.split(/(?= )/).map((word) => ({ text: word, deep: true, selfCertainty: 1, topConfidence: 2 }));
  };
}

async function callsFor(row, answers) {
  const model = watchedModel(scriptFor(answers));
  const asked = [];
  const noting = (reply) => (input) => asked.push(input) && reply(input);
  const verifier = noting(({ steps }) => steps.map(() => 0.4));
  const search = noting(() => ["The Nile flows through Cairo."]);
  const options = {
    models: [model],
    strategies,
    prompts: MARKED,
    verifier,
    search,
    concurrency: 1,
    shuffles: 1,
    policy,
  };
  const { rows } = await evaluated([row], options, await temporaryFolder());
  expect(rows.map(({ strategy, failed }) => [strategy, failed])).toEqual(strategies.map((strategy) => [strategy, 0]));
  return {
    calls: { prompts: model.prompts, requests: model.requests, asked },
    marks: rows.map(({ accuracy }) => accuracy),
  };
}

const said = (...answers) => answers.map((answer) => `I think so.\n\nThe answer is: ${answer}`);
const fenced = (value) => `\`\`\`python\ndef f(x):\n    return ${value}\n\`\`\``;
const TASKS = [
  ["maths", (answer) => ({ question: "What is 6 times 7?", answer }), ["41", "42"], said(41, 42)],
  ["choice", (answer) => ({ question: "Pick one.", choices: ["cat", "dog"], answer }), ["A", "B"], said("A", "B")],
  [
    "text",
    (answer) => ({ question: "Which river flows through Cairo?", answer }),
    ["Seine", "Nile"],
    said("Seine", "Nile"),
  ],
  [
    "code",
    (value) => ({
      ...{ task_id: "0", entry_point: "f", prompt: 'def f(x):\n    """\n    >>> f(0)\n    3\n    """\n' },
      ...{ canonical_solution: `    return ${value}`, test: `def check(f):\n    assert f(5) == ${value}` },
    }),
    [1, 2],
    [fenced(1), fenced(2)],
  ],
];

test.skipIf(!(await bubblewrapForTests())).each(TASKS)(
  "another gold answer changes the marks of a %s task, and no call to the model, the verifier or the search",
  async (_kind, rowWith, [one, other], answers) => {
    const [first, second] = [await callsFor(rowWith(one), answers), await callsFor(rowWith(other), answers)];
    expect(second.calls).toEqual(first.calls);
    expect(second.marks).not.toEqual(first.marks);
    expect(first.calls.prompts.map(promptName)).toEqual(expect.arrayContaining(["critique", "retry", "weigh"]));
  },
  120_000,
);
