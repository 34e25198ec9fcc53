import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { parquet, scratchFolder } from "../../../test/support/data-files.js";
import { FakeHub } from "../../../test/support/fake-hub.js";
import { loadDataset } from "../load.js";
import { findBenchmark } from "./catalogue.js";

afterEach(() => vi.unstubAllEnvs());

const TEST_FILE = "main/test-00000-of-00001.parquet";
const gsm8k = (question) => parquet([{ question, answer: "2 + 2 = 4\n#### 4" }]);
const GSM8K = {
  "datasets/openai/gsm8k": {
    "main/train-00000-of-00001.parquet": gsm8k("Train?"),
    "socratic/test-00000-of-00001.parquet": gsm8k("Socratic?"),
    [TEST_FILE]: gsm8k("Test?"),
  },
};

async function start(repos, token = "") {
  const hub = await FakeHub.start(repos);
  const cache = scratchFolder();
  vi.stubEnv("HF_ENDPOINT", hub.url);
  vi.stubEnv("HF_TOKEN", token);
  vi.stubEnv("THINKFOLD_CACHE", cache);
  return { hub, cache };
}

test("a name downloads its split once, and then works offline", async () => {
  const { hub, cache } = await start(GSM8K, "hf_made_up");
  const events = [];
  const [dataset] = await Promise.all([
    loadDataset("GSM-8K", { onEvent: (event) => events.push(event) }),
    loadDataset("gsm8k"),
  ]);
  expect(dataset).toMatchObject({ name: "gsm8k", scorer: "numeric", questions: [{ question: "Test?", answer: "4" }] });
  expect(dataset.warnings[0]).toContain("1319 were expected");
  expect(events.at(-1)).toMatchObject({ type: "download", file: TEST_FILE, done: events.at(-1).total });
  expect(hub.requests.every(({ headers }) => headers.authorization === "Bearer hf_made_up")).toBe(true);
  expect(readdirSync(join(cache, "tmp"))).toEqual([]);
  await hub.close();
  expect(await loadDataset("openai/gsm8k", { questionColumn: "for another file" })).toEqual(dataset);

  writeFileSync(join(cache, "datasets", "gsm8k", "test-00000-of-00001.parquet"), "PAR1\x15");
  await expect(loadDataset("gsm8k")).rejects.toThrow(/damaged.*delete .*gsm8k to download it again/);
});

test("splits that make up one benchmark are joined", async () => {
  const file = (question) => JSON.stringify([{ question, final_ans: "1" }]);
  await start({ "datasets/ChilleD/MultiArith": { "train.json": file("Same?"), "test.json": file("Same?") } });
  const [one, two] = (await loadDataset("MultiArith")).questions;
  expect(two.id).toBe(`${one.id}-2`);
});

test("an unreadable or aborted download never enters the cache", async () => {
  const { hub, cache } = await start({ "datasets/openai/gsm8k": { [TEST_FILE]: parquet([{ other: "x" }]) } });
  await expect(loadDataset("gsm8k")).rejects.toThrow('There is no column "question"');
  const controller = new AbortController();
  hub.intercept = ({ route }) => {
    if (route === "file") controller.abort();
    return route === "file";
  };
  await expect(loadDataset("gsm8k", { signal: controller.signal })).rejects.toMatchObject({ name: "AbortError" });
  expect(readdirSync(cache, { recursive: true })).toEqual(["tmp"]);
});

test("refusals say what to do", async () => {
  const { hub } = await start({
    "datasets/Idavidrein/gpqa": { "gpqa_diamond.csv": "x" },
    "datasets/allenai/ai2_arc": {},
  });
  hub.intercept = ({ route }, response) => route === "file" && Boolean(response.writeHead(401).end());
  await expect(loadDataset("GPQA Diamond")).rejects.toThrow(
    `Accept its terms at ${hub.url}/datasets/Idavidrein/gpqa and set HF_TOKEN`,
  );
  await expect(loadDataset("aime24")).rejects.toThrow("No dataset Maxwell-Jia/AIME_2024 is available");
  await expect(loadDataset("ARC_Easy")).rejects.toThrow("give the file's path");
});

test.each([
  ["MATH-500", "test.jsonl", "README.md"],
  ["aqua_rat", "raw/test-00000-of-00001.parquet", "tokenized/test-00000-of-00001.parquet"],
  ["csqa", "data/validation-00000-of-00001.parquet", "data/test-00000-of-00001.parquet"],
  ["hotpot_qa", "distractor/validation-00000-of-00001.parquet", "fullwiki/validation-00000-of-00001.parquet"],
  ["gpqa", "gpqa_diamond.csv", "gpqa_main.csv"],
  ["human-eval", "openai_humaneval/test-00000-of-00001.parquet", "README.md"],
  ["AIME 2024", "aime_2024_problems.parquet", "README.md"],
  ["hmmt_feb_2025", "data/train-00000-of-00001.parquet", "README.md"],
  ["arc-easy", "ARC-Easy/test-00000-of-00001.parquet", "ARC-Challenge/test-00000-of-00001.parquet"],
])("%s picks %s", (name, wanted, other) => {
  const { files } = findBenchmark(name);
  expect([wanted, other].filter((path) => files.some((pattern) => pattern.test(path)))).toEqual([wanted]);
});
