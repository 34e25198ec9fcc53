import { expect, test } from "vitest";
import { z } from "zod";
import { jsonLines, saveFile } from "../../test/support/data-files.js";
import { evaluated as run, sums } from "../../test/support/evaluations.js";
import { bubblewrapForTests } from "../../test/support/sandbox.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { scriptedModel } from "../testing.js";
import { loadData } from "./plan/load-data.js";
import { runReplay } from "./run-replay.js";
import { readReport } from "./store/stored-report.js";

const stating = (answer) => `That takes 77 steps.\nThe answer is: ${answer}`;

async function marksIn(folder, id) {
  for await (const shown of (await readReport([folder])).questions) {
    if (shown.id === id) return shown.samples.map(({ score }) => score);
  }
}

const CASES = [
  [
    "What is the date 10 days after 2024-03-05?",
    "2024-03-15",
    ["2024-03-15", "March 15, 2024"],
    ["2024-03-16", "2006"],
  ],
  ["The invoice is dated 3 May and due in 30 days. When is it due?", "2 June", ["June 2"], ["2 July", "2"]],
  ["How much is the dose for 20 kg at 25 mg per kg?", "500 mg", ["500mg"], ["500 g"]],
  ["How long does a 90 km trip take at 36 km/h?", "2 hours 30 minutes", ["2 hours 30 minutes"], ["2 hours"]],
  ["What is the account balance?", "-$20", ["-$20"], ["$20", "-€20"]],
  ["What is the blood type?", "O-", ["O-"], ["O", "O+"]],
  ["Ticket: charged 2 times $59 for order 4417. Which team?", "billing", ["Billing"], ["non-billing", "118"]],
  ["Sort 3, 1, 2 in ascending order. What is the result?", [1, 2, 3], ["1, 2, 3", "[1, 2, 3]"], ["1", "3, 2, 1"]],
  [
    "Sort these words: pear, fig, apple.",
    ["apple", "fig", "pear"],
    ["apple, fig, pear"],
    ["apple", "fig, apple, pear"],
  ],
  ["Solve $|x-4.5| \\le 2.5$.", "[2, 7]", ["[2,7]"], ["2", "(2, 7)"]],
];

test.each(CASES)("among sums, no guessed type reduces an answer to %j", async (question, answer, right, wrong) => {
  const [out, all] = [await temporaryFolder(), [...right, ...wrong]];
  const options = { models: [scriptedModel(all.map(stating))], strategies: [`cons@${all.length}`] };
  await run([{ id: "mine", question, answer }, ...sums(2)], options, out);
  expect(await marksIn(out, "mine")).toEqual(all.map((one) => Number(right.includes(one))));
});

test.each(CASES.slice(0, 7))("nor does the type that a pool's gold implies: %j", async (_, answer, right, wrong) => {
  const [out, all] = [await temporaryFolder(), [...right, ...wrong]];
  const samples = all.map((one) => ({ text: stating(one), tokens: 9 }));
  await runReplay(
    [saveFile("p.jsonl", jsonLines([{ id: "mine", answer, samples }]))],
    { strategies: ["single"], out },
    async () => {},
  );
  expect(await marksIn(out, "mine")).toEqual(all.map((one) => Number(right.includes(one))));
});

test("dates and times are not said to want the type number", async () => {
  const rows = [
    { question: "What is the due date?", answer: "2024-03-15" },
    { question: "When does it leave?", answer: "15:45" },
  ];
  expect((await loadData(rows, {}))[0].warnings).toEqual([]);
});

test("a question whose guessed type changes keeps the prompt of its stored samples", async () => {
  const [out, prompts] = [await temporaryFolder(), new Set()];
  const open = { id: "open", question: "Describe it.", answer: "1" };
  const model = scriptedModel(({ messages }) => {
    if (messages.at(-1).content.includes(open.question)) prompts.add(messages.at(-1).content);
    return "The answer is: 1";
  });
  await run([open], { models: [model], strategies: ["cons@2"] }, out);
  const { warnings } = await run([open, ...sums(2)], { models: [model], strategies: ["cons@4"] }, out);
  expect([...prompts]).toEqual([expect.stringContaining("in a few words")]);
  expect(warnings.join()).toContain("keep the answer type that their stored samples were asked with");
});

test("a schema's own check is applied to stored replies, whatever it was before", async () => {
  const [out, model] = [await temporaryFolder(), scriptedModel(['{"n":5}'])];
  const accuracies = async (most) => {
    const schema = z.object({ n: z.number() }).refine(({ n }) => n <= most);
    const options = { models: [model], schema, strategies: ["single", "greedy"] };
    return (await run([{ question: "How many?", answer: { n: 5 } }], options, out)).rows.map(
      ({ accuracy }) => accuracy,
    );
  };
  expect([await accuracies(1), await accuracies(9)]).toEqual([
    [0, 0],
    [1, 1],
  ]);
});

test("field rules shape the replayed and the live vote", async () => {
  const out = await temporaryFolder();
  const model = scriptedModel([5, 5, 10, 10.01, 10.02].map((total) => JSON.stringify({ total })));
  const schema = { type: "object", properties: { total: { type: "number" } }, required: ["total"] };
  const accuracies = async (fields) => {
    const options = { models: [model], schema, fields, strategies: ["cons@5", "cons@5:temperature=1"] };
    return (await run([{ question: "What total?", answer: { total: 5 } }], options, out)).rows.map(
      ({ accuracy }) => accuracy,
    );
  };
  expect([await accuracies(undefined), await accuracies({ total: { tolerance: 0.1 } })]).toEqual([
    [1, 1],
    [0, 0],
  ]);
});

test.skipIf(!(await bubblewrapForTests()))(
  "a right function passes its tests though a fenced example follows it (needs bubblewrap and Python)",
  async () => {
    const prompt = 'def twice(n):\n    """Doubles n."""\n';
    const row = { task_id: "T/0", prompt, entry_point: "twice", test: "def check(f):\n    assert f(5) == 10\n" };
    const fenced = (code) => `\`\`\`python\n${code}\n\`\`\`\n`;
    const [right, wrong] = ["2 * n", "n + 2"].map((body) => fenced(`def twice(n):\n    return ${body}`));
    const example = `Use it like this:\n${fenced("print(twice(4))")}`;
    const replies = [right + example, `${wrong}No, rather:\n${right}`, wrong + example];
    const out = await temporaryFolder();
    await run([row], { models: [scriptedModel(replies)], strategies: ["mean@3"] }, out);
    expect(await marksIn(out, "T/0")).toEqual([1, 1, 0]);
  },
);
