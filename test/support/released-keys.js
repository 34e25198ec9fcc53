/**
 * The calls with which release 0.1.0 (commit ca7dfcd) made `test/fixtures/keys-v1`. A later release repeats them, so
 * never change a call, an input or the port: each is part of a stored key. `record-keys.js` makes the fixtures.
 */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";

/** A remote model is known by its address, so the port is fixed. It is below those that systems hand out. */
const PORT = 24816;
const ORIGIN = `http://127.0.0.1:${PORT}`;
const baseUrl = `${ORIGIN}/v1`;

export const rowsUpTo = (count) =>
  Array.from({ length: count }, (_, n) => ({ id: `q${n}`, question: `What is ${n} + ${42 - n}?`, answer: "42" }));

const schema = { type: "object", properties: { sum: { type: "integer" } }, required: ["sum"] };
const prices = { prompt: 1, generated: 2 };
const prompts = { revise: "Mend it: {notes}", critique: "Find the fault in {draft}" };
const sampling = { topP: 0.8, temperature: 0.3, minP: 0.05, topK: 7 };
const policy = {
  ...{ version: 1, effort: 0.5, samples: 3, readsLayers: false, usual: { tokens: 14, selfCertainty: 0 } },
  weights: { thoughtLength: -0.4, replyLength: 0.02, selfCertainty: 0.5, deepThinkingRatio: 0.2, verifier: 1 },
  confidence: { base: -0.8, lead: 0.1, share: 1, length: -0.1, selfCertainty: 0, verifier: 0 },
  about: {
    pools: [{ model: "small", dataset: "sums", questions: 60 }],
    target: null,
    heldOut: { accuracy: { value: 0.5, low: 0.4, high: 0.6 }, tokens: 66, gain: { value: 0, low: -0.1, high: 0.1 } },
  },
};
const MODELS = {
  tuned: { model: "small", baseUrl, sampling, prices, group: "open" },
  continuing: { model: "small", baseUrl, dialect: "vllm", sampling },
  marker: { model: "large", baseUrl: `${ORIGIN}/v1/`, sampling: { temperature: 0.1 }, prices },
};

/** It tells the server of each call, so that its work is counted as a model's is. */
const moduleOf = (parameter, result) =>
  `export default async (${parameter}) => {\n  await fetch("${ORIGIN}/module", { method: "POST", body: "{}" });\n  return ${result};\n};\n`;
const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

export function writeInputs(folder, questions = 1) {
  const rows = rowsUpTo(questions);
  const wrong = { "Incorrect Answer 1": "41", "Incorrect Answer 2": "40", "Incorrect Answer 3": "39" };
  const files = {
    "sums.jsonl": jsonLines(rows),
    "unnamed.jsonl": jsonLines(rows.map(({ question, answer }) => ({ text: question, answer }))),
    "gpqa.jsonl": jsonLines(rows.map(({ question }) => ({ Question: question, "Correct Answer": "42", ...wrong }))),
    "code.jsonl": jsonLines(
      rows.map(({ id }) => ({
        ...{ task_id: id, prompt: 'def same(n):\n    """\n    >>> same(1)\n    1\n    """\n', entry_point: "same" },
        test: "def check(candidate):\n    assert candidate(2) == 2\n",
      })),
    ),
    "training.jsonl": jsonLines(rowsUpTo(4)),
    "solutions.jsonl": jsonLines([
      { problem: "What is 40 + 2?", steps: ["40 + 2 = 42.", "The answer is: 42"], label: -1 },
      { problem: "What is 39 + 3?", steps: ["39 + 3 = 41.", "The answer is: 41"], label: 0 },
    ]),
    "notes/sums.txt": "The sum of 0 and 42 is 42.\n",
    "notes/more.jsonl": jsonLines([{ title: "Sums", text: "Adding 0 changes nothing." }]),
    "verifier.mjs": moduleOf("{ steps }", 'steps.map((step) => (step.includes("41") ? 0.25 : 0.75))'),
    "scorer.mjs": moduleOf("", "0.5"),
    "search.mjs": moduleOf("", '["The sum is 42."]'),
    "thinkfold.json": JSON.stringify({ models: MODELS }),
    "prompts.json": JSON.stringify(prompts),
    "policy.json": JSON.stringify(policy),
    "schema.json": JSON.stringify(schema),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Every third sample is wrong. */
function replyTo(prompt, sample) {
  if (prompt.includes("First wrong step")) return `First wrong step: ${prompt.includes("41") ? 1 : "none"}`;
  if (prompt.includes("<reference>")) return `Verdict: ${prompt.includes("<answer>\n42") ? "correct" : "incorrect"}`;
  if (prompt.includes("Verdict:")) return "Verdict: wrong";
  if (prompt.includes("Write up to")) return "What is the sum?";
  if (prompt.includes("def same")) return `\`\`\`python\ndef same(n):\n    return n + ${sample % 3}\n\`\`\``;
  const sum = sample % 3 === 1 ? 41 : 42;
  return prompt.includes('"sum"') ? `{"sum":${sum}}` : `Add them.\n\nThe answer is: ${sum}`;
}

const promptOf = (messages) => messages.map(({ content }) => content).join("\n");

/** A scripted model's replies, with every signal that a strategy may rank by. */
export function script({ messages, text, sample }) {
  if (text !== "") return " 42";
  const words = replyTo(promptOf(messages), sample).match(/\s*\S+/g);
  return words.map((word) => ({ text: word, logprob: -0.5, selfCertainty: 8 - (sample % 3), confidence: 2 }));
}

/** Starts a server of chat completions and of vLLM's `/pooling`. `calls` gets the body of each request for work. */
export async function startServer() {
  const calls = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const send = (value) => response.setHeader("content-type", "application/json").end(JSON.stringify(value));
    if (request.url === "/v1/models") return send({ data: [{ id: "small" }, { id: "large" }] });
    if (!["/v1/chat/completions", "/pooling", "/module"].includes(request.url)) return response.writeHead(404).end();
    calls.push(text);
    const { messages, input, seed = 0 } = JSON.parse(text);
    if (input) return send({ data: [{ data: input[0].match(/<extra_0>/g).map(() => [0.25, 0.75]) }] });
    if (!messages) return send({});
    // Like the judge, rollouts fail where 41 is written, so that the two agree on some labels.
    const prompt = promptOf(messages);
    const isRollout = messages.at(-1).role === "assistant";
    const content = isRollout ? `The answer is: ${prompt.includes("41") ? 41 : 42}` : replyTo(prompt, seed);
    const choices = [{ index: 0, delta: { content }, finish_reason: "stop" }];
    const event = { choices, usage: { prompt_tokens: 20, completion_tokens: 8 } };
    response.setHeader("content-type", "text/event-stream").end(`data: ${JSON.stringify(event)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(PORT, "127.0.0.1"), "listening");
  return { calls, close: () => server.close().closeAllConnections() };
}

const server = { baseUrl, apiKey: "" };
const remote = (name) => ({ name, ...MODELS[name], apiKey: "" });
const POOLED_AND_LIVE = ["cons@2", "greedy"];
const VERIFIED = ["best-of@2", "beam@2:width=2"];

/**
 * Options of `evaluate()`. The model is a scripted one unless they name another. `questions` is the number of rows, by
 * default 1, `data` names files in their place, and `thinks` is the scripted model's kind of thinking.
 */
export const EVALUATIONS = {
  remote: { ...server, models: ["small"], references: ["large"], strategies: POOLED_AND_LIVE },
  named: { models: [remote("tuned")], references: [remote("marker")], strategies: POOLED_AND_LIVE },
  sampling: {
    ...{ strategies: POOLED_AND_LIVE, system: "Be brief.", answerType: "math", examples: true, thinking: false },
    ...{ reasoningEffort: "low", maxTokens: 50, ...sampling, seed: 5, template: "Sum: {question}", thinks: "model" },
  },
  choices: { strategies: POOLED_AND_LIVE, choices: ["41", "42"] },
  schema: { strategies: POOLED_AND_LIVE, schema },
  caps: {
    strategies: ["single", "direct", "cons@2", "adaptive@2", "auto@2", "short@2", "long@2", "universal@2", "budget@4"],
    ...{ maxTotalTokens: 5000, maxSeconds: 600, maxQuestionCost: 1, prices },
  },
  signals: { strategies: ["think@2", "self-certainty@2", "deepconf@2:warmup=2"], maxTotalTokens: 5000 },
  budgets: { strategies: ["budget@2", "cons@2:budget=3", "budget@16:min=8", "budget@16:extensions=1"] },
  policy: { ...server, models: ["small"], strategies: ["auto"], policy, maxTotalTokens: 5000 },
  shard: { strategies: ["greedy"], questions: 12, limit: 4, shard: "2/2", seed: 3 },
  corrections: { strategies: ["rci", "self-refine@1", "cove", "reflexion", "cove+rci", "cons@2+rci"], vote: 2 },
  critic: { strategies: ["rci", "self-refine@1+rci"], critic: remote("marker"), prompts, vote: 0 },
  corpus: { strategies: ["rarr", "critic@1:tool=search", "rci"], corpus: ["notes"], vote: 0 },
  "search-module": { strategies: ["rarr", "reflexion:search=on"], search: "./search.mjs", vote: 0 },
  "verifier-module": {
    strategies: [...VERIFIED, "weighted@2:agg=min", "dvts@2:width=2", "particle@2", "auto@2", "reflexion"],
    ...{ verifier: "./verifier.mjs", vote: 0 },
  },
  "verifier-self": { strategies: VERIFIED, verifier: "self" },
  "verifier-judge": { ...server, strategies: VERIFIED, verifier: "judge:large" },
  "verifier-prm": { ...server, strategies: VERIFIED, verifier: "prm@pooling:large" },
  "scorer-judge": { ...server, strategies: ["cons@2"], scorer: "judge:large" },
  "scorer-module": { strategies: ["cons@2"], scorer: "./scorer.mjs" },
  "hashed-ids": { strategies: POOLED_AND_LIVE, data: "unnamed.jsonl", questionColumn: "text" },
  "shuffled-choices": { strategies: POOLED_AND_LIVE, data: "gpqa.jsonl" },
  "verifier-prm-any": { ...server, strategies: VERIFIED, verifier: "prm:large" },
  "policy-file": { ...server, models: ["small"], strategies: ["auto", "auto+rci"], policy: "policy.json", vote: 0 },
};

async function oneSample(run) {
  const { text } = await run.open().extend();
  return { answer: "42", text };
}

/** These need a sandbox, or have a part that is meant to run again. */
export const OTHER_EVALUATIONS = {
  code: { strategies: [...POOLED_AND_LIVE, "reflexion"], data: "code.jsonl", vote: 0 },
  "strategy-function": { strategies: [...POOLED_AND_LIVE, oneSample] },
  "verifier-function": { strategies: ["best-of@2"], verifier: ({ steps }) => steps.map(() => 0.5) },
  "search-function": { strategies: ["rci", "rarr"], search: async () => ["The sum is 42."], vote: 0 },
};

/** Runs one of them in the working folder, with one release's `evaluate` and `scriptedModel`. */
export async function runEvaluation({ evaluate, scriptedModel }, name, changes = {}) {
  const { questions = 1, data, thinks, ...options } = { ...(EVALUATIONS[name] ?? OTHER_EVALUATIONS[name]), ...changes };
  const model = scriptedModel(script, { thinking: thinks });
  const summary = await evaluate(data ?? rowsUpTo(questions), { models: [model], shuffles: 1, ...options, out: name });
  return { results: resultsOf(summary), generatedTokens: model.generatedTokens };
}

export const resultsOf = ({ rows }) =>
  rows.map(({ model, strategy, questions, failed, accuracy, tokens }) =>
    [model, strategy, questions, failed, accuracy, tokens].join(" "),
  );

const SAMPLING = "--temperature 0.3 --top-p 0.8 --top-k 7 --min-p 0.05 --max-tokens 50 --examples on --thinking off";
const SMALL = `--base-url ${baseUrl} --model small`;

/** Flags of `ask`, whose output is `NAME/out.jsonl`. */
export const BATCHES = {
  "ask-sampling": `--input sums.jsonl ${SMALL} ${SAMPLING} --strategy cons@2 --system Briefly. --answer-type math --reasoning-effort low --max-total-tokens 5000 --max-seconds 600 --seed 5`,
  "ask-usual": "--input unnamed.jsonl --template Sum:{text} --model tuned --choices 41,42",
  "ask-schema": `--input sums.jsonl ${SMALL} --schema schema.json --verifier ./verifier.mjs`,
  "ask-policy": `--input sums.jsonl ${SMALL} --policy policy.json --verifier judge:marker`,
  "ask-critic":
    "--input sums.jsonl --model tuned --strategy rci+rarr --critic marker --prompts prompts.json --corpus notes",
  "ask-search": "--input sums.jsonl --model tuned --strategy rarr --search ./search.mjs",
};

export const batchArguments = (name) => ["ask", ...BATCHES[name].split(" "), "--out", `${name}/out.jsonl`];

const TRAIN = "verifier train training.jsonl --backbone ./tiny --samples 3 --heads 2 --threads 1";
const labelsOf = ({ solutions, labels, usage }) => ({ solutions, labels, usage: { ...usage, readTokens: undefined } });
const scoresOf = ({ verifier, f1, rows }) => ({ verifier, f1, failed: rows[0].failed });

/**
 * Other commands, each with what is compared of its JSON. `./tiny` is the random model of `tiny-llama.ts`, whose
 * weights are hashed too. Some read the fixtures `train-judges` and `remote`.
 */
export const COMMANDS = {
  "train-judges": [
    `${TRAIN} --model tuned ${SAMPLING} --seed 5 --labeller judges:marker,tuned --labels 100%`,
    labelsOf,
  ],
  "train-rollouts": [
    `${TRAIN} --model continuing --max-tokens 50 --labeller consensus@2:marker --labeller bisect@2 --compare --seeds 1 --test solutions.jsonl`,
    labelsOf,
  ],
  "eval-config": [
    "eval sums.jsonl --model tuned --strategy best-of@2 --strategy reflexion --vote 0 --shuffles 1 --critic marker --verifier judge:marker --scorer judge:marker",
    resultsOf,
  ],
  "eval-embedded": [
    "eval sums.jsonl --model ./tiny --threads 1 --max-tokens 12 --strategy best-of@2 --strategy greedy --shuffles 1 --verifier train-judges/probe.safetensors",
    resultsOf,
  ],
  replay: ["replay remote --strategy cons@2 --shuffles 1 --scorer ./scorer.mjs", resultsOf],
  "scores-judge": ["verifier eval solutions.jsonl --verifier judge:marker", scoresOf],
  "scores-reader": ["verifier eval solutions.jsonl --verifier self:./tiny --threads 1", scoresOf],
};

export const commandArguments = (name) => [...COMMANDS[name][0].split(" "), "--out", name, "--json"];

/** Runs one release's CLI in the working folder, with no key, and with caches of its own. */
export async function thinkfold(cli, args) {
  const caches = { THINKFOLD_CACHE: resolve("cache"), HF_HUB_CACHE: resolve("cache"), HF_HUB_OFFLINE: "1" };
  const env = { ...process.env, ...caches, OPENAI_API_KEY: "" };
  return (await promisify(execFile)(process.execPath, [cli, ...args], { env })).stdout;
}
