/** `tune --match` on pools, and `replay` of what it writes. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tuneToMatch } from "../src/eval/matching/match.js";
import { runReplay } from "../src/eval/run-replay.js";
import { evaluate } from "../src/index.js";
import { randomStream } from "../src/support/random.js";
import { scriptedModel } from "../src/testing.js";
import { loopback } from "./support/loopback.js";
import { CLI, startNode } from "./support/processes.js";
import { temporaryFolder } from "./support/tiny-files.js";

const thinkfold = (...args) => startNode([CLI, ...args]).ended;

/** Every gold answer is A. Each sample is right with a chance that it knows. */
async function pool(model, price, least, { questions = 200, samples = 1, first = 0, ...more } = {}) {
  const random = randomStream(price);
  const lines = Array.from({ length: questions }, (_, index) => {
    const chance = least + (1 - least) * Math.sqrt(random());
    const sample = () => ({
      answer: random() < chance ? "A" : "B",
      tokens: 50,
      scores: { answerLogprob: Math.log(chance) },
    });
    const prices = { prompt: price, generated: 4 * price };
    const line = { id: `q${first + index}`, model, dataset: "quiz", answer: "A", promptTokens: 10, prices, ...more };
    return JSON.stringify({ ...line, samples: Array.from({ length: samples }, sample) });
  });
  const path = join(await temporaryFolder(), `${model}.jsonl`);
  writeFileSync(path, lines.join("\n"));
  return path;
}

const pair = (more, ofLarge = more) => Promise.all([pool("small", 1, 0.5, more), pool("large", 20, 1, ofLarge)]);
const replayed = async (pools, { cascade }, more) =>
  (await runReplay(pools, { strategies: ["cascade"], policy: { version: 3, ...cascade }, ...more }, async () => {}))
    .rows;

test("with no gold answers it certifies a cascade, and replay does just what it measured", async () => {
  const unlabelled = await pair({ answer: undefined });
  const out = `${unlabelled[0]}.policy.json`;
  const tuned = await thinkfold("tune", ...unlabelled, "--match", "large", "--tolerance", "0.1", "--out", out);
  expect(tuned.stdout).toMatch(/With 90% confidence, at most 10% of questions .* unlike that of single\/large/);
  const { certificate, about } = JSON.parse(readFileSync(out, "utf8"));
  expect(certificate).toMatchObject({ questions: 200, loss: "unlike" });
  expect(certificate.pValue).toBeLessThanOrEqual(0.1);

  const replay = await thinkfold("replay", ...(await pair()), "--strategy", "cascade", "--policy", out, "--json");
  const { rows } = JSON.parse(replay.stdout);
  expect(rows).toMatchObject([
    { strategy: "cascade", model: "large", accuracy: expect.closeTo(1 - certificate.losses / 200) },
  ]);
  expect(rows[0].stages).toEqual(about.measured.stages.map((share) => expect.closeTo(share)));
  expect(rows[0].cost / about.measured.cost).toBeCloseTo(1, 9);
  expect(about.measured.costRatio.value).toBeLessThan(0.6);
});

test("on one model with no prices, a small vote comes before the reference's, in tokens", async () => {
  const pools = [await pool("only", 1, 0.6, { samples: 8, prices: undefined, billsEachRequest: true })];
  const tuned = await tuneToMatch(pools, { match: "cons@8/only" });
  expect([tuned.unit, tuned.cascade.stages.at(-1).strategy]).toEqual(["tokens", "cons@8"]);
  const [row] = await replayed(pools, tuned, { shuffles: 1 });
  expect((row.tokens + row.promptTokens) / tuned.measured.cost).toBeCloseTo(1, 0);
  expect(tuned.measured.costRatio.high).toBeLessThan(0.8);
});

test("a verifier's scores make a stage of their own, which replay follows", async () => {
  const pools = await pair();
  const scored = readFileSync(pools[0], "utf8")
    .split("\n")
    .map((text) => {
      const line = JSON.parse(text);
      const [sample] = line.samples;
      return JSON.stringify({
        ...line,
        samples: [{ ...sample, scores: { verifier: sample.answer === "A" ? 0.9 : 0.1 } }],
      });
    });
  writeFileSync(pools[0], scored.join("\n"));
  const tuned = await tuneToMatch(pools, { match: "large" });
  expect(tuned.cascade.stages.map(({ strategy }) => strategy)).toEqual(["best-of@1", "single"]);
  expect(tuned.warnings).toEqual([expect.stringMatching(/uses a verifier for best-of@1\/small/)]);
  expect(await replayed(pools, tuned)).toMatchObject([{ accuracy: 1 }]);
});

test("pools are joined on the questions that they share", async () => {
  const pools = await pair({}, { first: 50 });
  const tuned = await tuneToMatch(pools, { match: "large" });
  expect([tuned.questions, tuned.warnings]).toEqual([150, [expect.stringMatching(/lacks 50 of the questions/)]]);
  expect((await replayed(pools, tuned))[0].questions).toBe(150);
});

test("with no strategy named, replay runs those that the pools can serve", async () => {
  const pools = [
    await pool("small", 1, 0.5, { questions: 5, samples: 4 }),
    await pool("large", 20, 1, { questions: 5 }),
  ];
  const { rows } = await runReplay(pools, {}, async () => {});
  expect(rows.map(({ strategy, model }) => `${strategy}/${model}`)).toEqual([
    "single/small",
    "cons@4/small",
    "auto/small",
    "single/large",
  ]);
});

test("a question that is asked twice counts once", async () => {
  const tuned = await tuneToMatch(await pair({ question: "The same?" }), { match: "large" });
  expect(tuned).toMatchObject({ questions: 1, certificate: null, questionsNeeded: 45 });
});

test.each([
  ["an unknown reference", {}, {}, "huge", /names no model of this run.*"small", "large"/],
  ["a strategy that was not recorded", {}, {}, "cons@4/large", /"cons@4\/large" is not in the recordings/],
  ["a model without prices", { prices: undefined }, {}, "large", /"small" has none/],
  ["other questions", { question: "This?" }, { question: "That?" }, "large", /different questions under the id "q0"/],
  ["other ids", {}, { first: 1000 }, "large", /share no questions/],
  ["another dataset", {}, { dataset: "other" }, "large", /share no questions/],
])("%s is refused", async (_, ofSmall, ofLarge, match, message) => {
  await expect(tuneToMatch(await pair(ofSmall, ofLarge), { match })).rejects.toThrow(message);
});

test("replay names a stage's missing pool or prices", async () => {
  const [small, large] = await pair();
  const tuned = await tuneToMatch([small, large], { match: "large", tolerance: 0.1 });
  await expect(replayed([small], tuned)).rejects.toThrow(/needs a pool of the model "large"/);
  await expect(replayed([large], tuned)).rejects.toThrow(/"small", which has no pool/);
  await expect(replayed([await pool("small", 1, 0.5, { prices: undefined }), large], tuned)).rejects.toThrow(
    /"small" has none/,
  );
});

test.each([
  [["--tolerance", "0.1"], /needs --match/],
  [["--match", "large", "--tolerance", "5"], /above 0 and below 1/],
  [["--match", "large", "--tokens", "9"], /does not go with --match/],
])("tune refuses %j", async (flags, message) => {
  expect(await thinkfold("tune", "pool.jsonl", ...flags)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});

/** A folder of tickets and two models, of which the small one wavers on every fifth ticket. */
async function ticketDesk() {
  const reply = ({ body, seed }) => {
    const ticket = Number(/Ticket ?(\d+)/.exec(JSON.stringify(body))?.[1]);
    const wavers = body.model === "small" && ticket % 5 === 0;
    return `The answer is: ${(wavers ? seed : ticket) % 2 ? "billing" : "shipping"}`;
  };
  const { options } = await loopback({ dialect: "ollama", models: ["small", "large"], reply });
  const entry = (model, price) => ({ baseUrl: options.baseUrl, model, prices: { prompt: price, generated: price } });
  const cwd = await temporaryFolder({
    "thinkfold.json": JSON.stringify({ models: { small: entry("small", 1), large: entry("large", 30) } }),
    "tickets.csv": `text\n${Array.from({ length: 60 }, (_, index) => `Ticket ${index}\n`).join("")}`,
  });
  const run = async (line) => {
    const { status, stdout, stderr } = await startNode([CLI, ...line.split(" ")], { cwd }).ended;
    expect(status, stderr).toBe(0);
    return stdout;
  };
  return { cwd, run };
}

test("a run whose strategies were all live makes no sample for tune's sake", async () => {
  const model = (name, price) => ({
    name,
    model: scriptedModel(["The answer is: 4"]),
    prices: { prompt: price, generated: price },
  });
  const rows = Array.from({ length: 40 }, (_, index) => ({ question: `What is ${index + 4} - ${index}?` }));
  const out = await temporaryFolder();
  const options = { models: [model("small", 1), model("large", 9)], strategies: ["greedy"], answerType: "number", out };
  const run = await evaluate(rows, { ...options, match: "greedy/large" });
  expect(run.rows.map(({ strategy }) => strategy)).toEqual(["greedy", "greedy"]);
  const { cascade, measured } = await tuneToMatch([out], { match: "greedy/large", tolerance: 0.2 });
  expect([Object.keys(cascade.models), cascade.tasks, measured.stages]).toEqual([["small", "large"], ["math"], [1, 0]]);
});

test("from tickets with no answers to a policy that ask and eval follow with no other flag", async () => {
  const { cwd, run } = await ticketDesk();
  await run("eval tickets.csv --choices billing,shipping --model small --model large --match large --out run");
  await run("tune run --match large --tolerance 0.2 --out policy.json");
  const one = await run("ask Ticket1 --policy policy.json");
  expect(one).toMatch(/Answer +billing[\s\S]*Stages +\S+\/small: billing, answered/);
  await run("ask --input tickets.csv --policy policy.json --out answers.csv");
  expect(readFileSync(join(cwd, "answers.csv"), "utf8")).toMatch(
    /^text,answer,confidence,model,[\s\S]*Ticket 1,billing,[^,]*,small,/,
  );
  const { rows } = JSON.parse(await run("eval tickets.csv --policy policy.json --match large --limit 20 --json"));
  const [plain, cascade] = ["single", "cascade"].map((name) => rows.find(({ strategy }) => strategy === name));
  expect(cascade.stages[0]).toBeGreaterThan(0.7);
  expect(cascade.cost).toBeLessThan(plain.cost / 2);
});

test("rows that were sent as they are reach the first stage at every door, even at temperature 0", async () => {
  const { cwd, run } = await ticketDesk();
  await run("eval tickets.csv --temperature 0 --model small --model large --match large --out run");
  await run("tune run --match large --tolerance 0.3 --stage cons@2/small --out policy.json");
  await run("ask --input tickets.csv --policy policy.json --out answers.json");
  const answers = JSON.parse(readFileSync(join(cwd, "answers.json"), "utf8"));
  expect(answers.map(({ model }) => model)).toEqual(Array(60).fill("small"));

  writeFileSync(join(cwd, "graded.csv"), "question,answer\nTicket 1,billing\nTicket 2,shipping\n");
  const { rows } = JSON.parse(await run("eval graded.csv --policy policy.json --json"));
  expect(rows.find(({ strategy }) => strategy === "cascade")).toMatchObject({ accuracy: 1, stages: [1, 0] });
  const ungraded = await startNode([CLI, "eval", "tickets.csv", "--policy", "policy.json"], { cwd }).ended;
  expect(ungraded.stderr).toMatch(/has no gold answer. Add it, or give --match/);
});
