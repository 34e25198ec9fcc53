import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, ROOT, startNode } from "./support/processes.js";
import { tinyModel } from "./support/real-engine.js";
import { temporaryCaches, temporaryFolder } from "./support/tiny-files.js";

const thinkfold = (...args) => startNode([CLI, ...args]).ended;
const quick = async () => [
  "--model",
  await tinyModel(),
  "--max-tokens",
  "16",
  "--examples",
  "off",
  "--threads",
  "1",
  "--device",
  "cpu",
];

async function fileWith(name, content) {
  const path = join(await temporaryFolder(), name);
  writeFileSync(path, content);
  return path;
}

test("--dry-run gives the data as understood, and loads no model", async () => {
  const file = await fileWith("q.csv", "\uFEFFMy questions\r\nID;Question;ANSWER\r\n\r\n7;What is 6 times 7?;42\r\n");
  const { stdout, status } = await thinkfold("eval", file, "--dry-run", "--json", "--model", "no/such-model");
  expect([status, JSON.parse(stdout).questions]).toEqual([
    0,
    [{ id: "7", question: "What is 6 times 7?", answer: "42" }],
  ]);
});

test("--dry-run gives the worst-case bill", async () => {
  const flags = ["--limit", "2", "--strategy", "cons@4", "--max-tokens", "100", "--prices", "0,1000", "--dry-run"];
  const { stdout } = await thinkfold("eval", "demo", ...flags, "--json");
  expect(JSON.parse(stdout).bill).toMatchObject({ kind: "bound", generatedTokens: 800, cost: 0.8 });
});

test("a verifier that never works fails the command by its name, after the other rows", async () => {
  const verifier = await fileWith("broken.mjs", "export default ({ steps }) => steps.map(() => NaN);");
  const flags = ["--limit", "1", "--strategy", "cons@2", "--strategy", "weighted@2", "--verifier", verifier, "--json"];
  const out = ["--out", await temporaryFolder()];
  const { stdout, stderr, status } = await thinkfold("eval", "demo", ...flags, ...out, ...(await quick()));
  expect([status, JSON.parse(stdout).rows.map(({ failed }) => failed)]).toEqual([1, [0, 1]]);
  expect(stderr).toContain(`Every question failed with the verifier ${verifier}`);
});

test.each([
  [["eval", "demo", "--strategy", "cons@0..0"], /holds no power of two/],
  [["eval", "demo", "--shard", "3/2"], /A shard is I\/N/],
  [["eval", "demo", "--limit", "0"], /--limit must be/],
  [["eval", "demo", "--scorer", "numerc"], /Did you mean "numeric"/],
  [["eval", "demo", "--prices", "1"], /two or three prices/],
  [["eval", "demo", "--config", "package.json"], /name is not a setting/],
  [["eval", "gsm9k"], /Did you mean "gsm8k"/],
  [["replay", "absent.jsonl"], /absent.jsonl/],
  [["report", "src"], /not a run folder/],
  [["ask", "--input", "demo"], /needs --out/],
  [["ask", "Why?", "--out", "a.csv"], /Add --input/],
  [["ask", "--input", "demo", "--out", "package.json"], /exists and is not from ask --input/],
  [["ask", "Why?", "--html", "absent/page.html"], /folder that does not exist/],
])("%j is refused in one line", async (args, message) => {
  const { stderr, ...rest } = await thinkfold(...args);
  expect(stderr).toMatch(/^thinkfold: [^\n]+\n$/);
  expect(stderr).toMatch(message);
  expect(rest).toEqual({ status: 2, stdout: "" });
});

test("eval prints the contract's rows for a configured model, and report and replay agree with it", async () => {
  const [, model, ...options] = await quick();
  const config = await fileWith(
    "c.json",
    JSON.stringify({ models: { mine: { model, group: "open", prices: { prompt: 1, generated: 2 } } } }),
  );
  const out = await temporaryFolder();
  const strategies = ["--strategy", "cons@1..2", "--strategy", "think@2:prefix=4", "--strategy", "budget@3", "--json"];
  const evaluated = await thinkfold(
    "eval",
    "demo",
    "--limit",
    "3",
    "--config",
    config,
    "--model",
    "mine",
    "--out",
    out,
    ...options,
    ...strategies,
  );
  const { rows, groups } = JSON.parse(evaluated.stdout);
  const numbers =
    "questions accuracy low high tokens chainTokens promptTokens verifierTokens seconds failed cutOff noAnswer cost".split(
      " ",
    );
  expect(rows.map((row) => row.strategy)).toEqual(["cons@1", "cons@2", "think@2:prefix=4", "budget@3"]);
  expect(rows[1]).toMatchObject({
    model: "mine",
    dataset: "demo",
    ...Object.fromEntries(numbers.map((name) => [name, expect.any(Number)])),
  });
  expect(groups).toEqual({ mine: "open" });
  const bill = (all) =>
    all.map(({ tokens, promptTokens, accuracy }) => [tokens, promptTokens, accuracy].map((value) => value.toFixed(6)));
  for (const again of [await thinkfold("report", out, "--json"), await thinkfold("replay", out, ...strategies)]) {
    expect(bill(JSON.parse(again.stdout).rows)).toEqual(bill(rows));
  }
});

test("ask --input keeps the rows' order and cells, and resumes", async () => {
  const input = await fileWith("in.csv", "note,question\n=1+1,What is 2 plus 2?\nb,What is 3 plus 3?\n");
  const out = join(input, "..", "out.csv");
  const args = ["ask", "--input", input, "--out", out, "--strategy", "cons@2", "--json", ...(await quick())];
  const asked = () => readFileSync(`${out}.progress`, "utf8").match(/"stopReason"/g).length;
  expect(JSON.parse((await thinkfold(...args)).stdout)).toMatchObject({ rows: 2, failed: 0 });
  const first = readFileSync(out, "utf8");
  expect(first).toMatch(/^note,question,answer,confidence,text,tokens,stopReason,error\n'=1\+1,What is 2 plus 2\?,/);
  writeFileSync(input, "c,What is 4 plus 4?\n", { flag: "a" });
  await thinkfold(...args);
  expect([readFileSync(out, "utf8").startsWith(first), asked()]).toEqual([true, 3]);
  expect((await thinkfold(...args, "--temperature", "0")).stderr).toMatch(/another --temperature/);
  rmSync(out);
  expect((await thinkfold(...args, "--temperature", "0")).status).toBe(0);
});

test("ask --html explains each sample, and markup in the question stays text", async () => {
  const page = join(await temporaryFolder(), "page.html");
  const { stdout } = await thinkfold(
    "ask",
    "<script>What is 1 plus 1?",
    "--strategy",
    "think@4:prefix=4",
    "--html",
    page,
    ...(await quick()),
  );
  expect(stdout.match(/ dropped /g)).toHaveLength(2);
  const markup = readFileSync(page, "utf8");
  expect(markup.match(/Divergence of each layer/g)).toHaveLength(4);
  expect(markup).toContain("&lt;script&gt;What");
  expect(markup).not.toContain("<script>What");
});

test("a run folder of format version 1 still opens, whole: it reports, replays and resumes with no model", async () => {
  const fixture = join(ROOT, "test/fixtures/run-v1");
  const folder = join(await temporaryFolder(), "run");
  cpSync(fixture, folder, { recursive: true });
  const expected = JSON.parse(readFileSync(`${fixture}.rows.json`, "utf8")).map((row) => ({
    ...row,
    accuracy: expect.closeTo(row.accuracy, 9),
    tokens: expect.closeTo(row.tokens, 6),
  }));
  const flags = (rows) => [...rows.flatMap(({ strategy }) => ["--strategy", strategy]), "--json"];
  const rowsOf = async (...args) => {
    const env = { ...(await temporaryCaches()), HF_HUB_OFFLINE: "1" };
    return JSON.parse((await startNode([CLI, ...args], { env }).ended).stdout).rows;
  };
  const replayable = expected.filter(({ strategy }) => strategy !== "greedy");
  const settings = ["--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--max-tokens", "64", "--out", folder];
  expect(await rowsOf("report", folder, "--json")).toMatchObject(expected);
  expect(await rowsOf("replay", folder, ...flags(replayable))).toMatchObject(replayable);
  expect(await rowsOf("eval", `${fixture}.csv`, ...settings, ...flags(expected))).toMatchObject(expected);
});
