// Checks the correction tools with no model: node bench/tools HumanEval.jsonl.gz HOTPOTQA_FILE.

import { loadDataset } from "../dist/datasets/load.js";
import { TESTS_PASSED, TOOL_ERROR } from "../dist/runtime/tools.js";
import { openTools } from "../dist/tools/toolbox.js";

const [codeFile, factsFile] = process.argv.slice(2);
if (factsFile === undefined) {
  console.error("Usage: node bench/tools HumanEval.jsonl.gz HOTPOTQA_FILE");
  process.exit(2);
}
const { signal } = new AbortController();

function show(name, rows, holds) {
  const ids = rows.filter(holds).map(({ id }) => id);
  console.log(`${name}: ${ids.length} of ${rows.length}${ids.length <= 10 ? ` (${ids.join(", ")})` : ""}`);
}

const programs = [];
for (const { id, question, code, columns } of (await loadDataset(codeFile, {})).questions) {
  const { tests } = await openTools(["tests"], { question, code, isCode: true, mayHoldContext: false }, {});
  const [reference, empty] = [await tests(columns.canonical_solution, signal), await tests("pass", signal)];
  programs.push({ id, reference, empty });
}
show("The reference passes", programs, ({ reference }) => reference === TESTS_PASSED);
show("The reference fails", programs, ({ reference }) => reference.startsWith(TOOL_ERROR));
show("An empty body fails", programs, ({ empty }) => empty.startsWith(TOOL_ERROR));
show("No example has a value", programs, ({ empty }) => empty !== TESTS_PASSED && !empty.startsWith(TOOL_ERROR));

const searches = [];
for (const { id, question, columns } of (await loadDataset(factsFile, {})).questions) {
  const { search } = await openTools(["search"], { question, isCode: false, mayHoldContext: true }, {});
  const lines = (await search(columns.question, signal)).split("\n");
  const facts = JSON.parse(columns.supporting_facts);
  const titles = facts.title ?? facts.map(([title]) => title);
  searches.push({ id, ranks: titles.map((title) => lines.findIndex((line) => line.startsWith(`${title}: `))) });
}
show("The first passage is from a supporting paragraph", searches, ({ ranks }) => ranks.includes(0));
show("One of the three is", searches, ({ ranks }) => ranks.some((rank) => rank >= 0));
show("Both supporting paragraphs are among them", searches, ({ ranks }) => ranks.every((rank) => rank >= 0));
