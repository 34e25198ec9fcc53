/** The files that the docs' examples name, as small as will do. For a new name, add a line to `FILES`. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { png } from "../data-files.js";
import { ROOT } from "../processes.js";

const jsonLines = (rows: object[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** The answer is always 4, which the toy model says half of the time. */
function sums(count: number, name = "Tom") {
  return Array.from({ length: count }, (_, n) => ({ question: `${name}: what is ${n + 4} - ${n}?`, answer: "4" }));
}

function solutions(count: number, name?: string) {
  return sums(count, name).flatMap(({ question: problem, answer }) =>
    ["4", "5"].map((said) => {
      const steps = [`That leaves ${said}.`, `The answer is: ${said}`];
      return { problem, answer, steps, label: said === answer ? -1 : 0 };
    }),
  );
}

const questionsCsv = `question,answer\n${sums(10)
  .map(({ question, answer }) => `${question},${answer}\n`)
  .join("")}`;

const pool = sums(20).map((row, place) => ({
  ...row,
  samples: Array.from({ length: 64 }, (_, n) => {
    const answer = (n * (place + 1)) % 7 < 2 + (place % 4) ? "4" : String(5 + (n % 3));
    return { answer, text: `The answer is: ${answer}`, tokens: 20 + (n % 11) };
  }),
}));

const choices = { label: ["A", "B"], text: ["ice", "steam"] };

/** By the catalogue's names, each in its benchmark's layout. */
export const BENCHMARKS: Record<string, string> = {
  gsm8k: jsonLines(sums(4).map(({ question }) => ({ question, answer: "#### 4" }))),
  math500: jsonLines([{ problem: "Find $2^2$.", answer: "4", solution: "4", subject: "Algebra", level: 1 }]),
  aqua: jsonLines([{ question: "What is 2 + 2?", options: ["A)3", "B)4"], rationale: "Add.", correct: "B" }]),
  commonsenseqa: jsonLines([{ question: "Which is colder?", choices, answerKey: "A" }]),
  hotpotqa: readFileSync(join(ROOT, "examples/figures/mini/paragraphs.jsonl"), "utf8"),
  humaneval: jsonLines([
    { prompt: 'def four():\n    """Four."""\n', entry_point: "four", test: "def check(f):\n    assert f() == 4\n" },
  ]),
  multiarith: jsonLines(sums(10).map(({ question, answer }) => ({ question, final_ans: answer }))),
};

export const FILES: Record<string, string | Buffer> = {
  ...Object.fromEntries(Object.entries(BENCHMARKS).map(([name, rows]) => [`benchmarks/${name}.jsonl`, rows])),
  "my-questions.csv": questionsCsv,
  "questions.csv": questionsCsv,
  "gsm8k.jsonl": BENCHMARKS.gsm8k as string,
  // bench/split.js sets 100 of these aside.
  "MultiArith.json": JSON.stringify(sums(124)),
  "SVAMP.json": JSON.stringify(sums(4)),
  "gpqa_diamond.csv": `Question,Correct Answer,${[1, 2, 3].map((n) => `Incorrect Answer ${n}`)}\nWhat is 2 + 2?,4,3,5,6\n`,
  "handbook/returns.md": "Goods may be returned within 30 days.\n",
  "routed.csv": `question,answer\n${Array.from({ length: 10 }, (_, at) => `Ticket ${at},${at % 2 ? "billing" : "shipping"}\n`).join("")}`,
  "tickets.csv": "text\nThe site is down.\nPlease send last year's invoice.\n",
  "reviews.csv": "title,review,label\nThe kettle,It boils fast.,good\nThe lamp,It broke.,bad\n",
  "chart.png": png(),
  "charts.csv": "question,answer,image\nHow many bars are there?,4,chart.png\n",
  "replies.csv": "response,answer\nThe answer is 4.,4\n",
  "ticket.json": JSON.stringify({
    type: "object",
    properties: { topic: { enum: ["billing", "delivery"] }, order: { type: "integer" } },
    required: ["topic", "order"],
  }),
  "traffic.jsonl": jsonLines(sums(10).map(({ question }) => ({ messages: [{ role: "user", content: question }] }))),
  "pool.jsonl": jsonLines(pool),
  "solutions.jsonl": jsonLines(solutions(6)),
  "test.jsonl": jsonLines(solutions(3, "Ida")),
  "mr-gsm8k/processed_test.json": JSON.stringify(solutions(6)),
  "processbench/gsm8k.json": JSON.stringify(solutions(6, "Ida")),
};

const TOY = "--model toy.gguf";
const train = (out: string, labeller: string): string =>
  `thinkfold verifier train solutions.jsonl --test test.jsonl ${TOY} --labeller ${labeller} --compare --seeds 1 --out ${out}`;

/** What a reader would have made earlier. Each is made when a block names it and it is not there. */
export const MADE: Record<string, string> = {
  "judged/": train("judged", "bisect@2"),
  "rollouts/": train("rollouts", "rollouts@2"),
  "probe.safetensors": `thinkfold verifier train solutions.jsonl ${TOY} --holdout 0 --out made && cp made/*.safetensors .`,
  "general/probe.safetensors": `thinkfold verifier train solutions.jsonl ${TOY} --holdout 0 --out general`,
  "thinkfold-runs/gsm8k": `thinkfold eval gsm8k ${TOY}`,
  "thinkfold-runs/multiarith": `thinkfold eval multiarith ${TOY}`,
};
