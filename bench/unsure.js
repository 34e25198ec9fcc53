// Picks the questions of which a model is least sure, as its samples are then likely to disagree:
//   node bench/unsure DATA OUT.jsonl --from 200 --keep 40 [--model M]
// Sureness is the probability of a direct answer, with no reasoning. Gold answers play no part.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { loadDataset } from "../dist/datasets/load.js";
import { subsetOf } from "../dist/eval/plan/subset.js";
import { solve } from "../dist/index.js";

const options = { from: { type: "string" }, keep: { type: "string" }, model: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [data, out] = positionals;
if (!out || !values.from || !values.keep) throw new Error("Usage: node bench/unsure DATA OUT --from N --keep N");

const { questions } = await loadDataset(data, {});
const rated = await Promise.all(
  subsetOf(questions, { seed: 0, limit: Number(values.from) }).map(async ({ id, question, answer }) => {
    const { candidates } = await solve(question, { model: values.model, strategy: "direct", temperature: 0 });
    const [{ scores, tokens }] = candidates;
    return { id, question, answer, probability: Math.exp(scores.meanLogprob * tokens) };
  }),
);
const kept = rated.sort((a, b) => a.probability - b.probability).slice(0, Number(values.keep));
writeFileSync(out, kept.map((row) => `${JSON.stringify(row)}\n`).join(""));
console.log(`${out}: ${kept.length} questions, with probabilities up to ${kept.at(-1).probability.toFixed(2)}`);
