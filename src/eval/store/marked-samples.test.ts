import { readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { runReplay } from "../run-replay.js";
import { readReport } from "./stored-report.js";

const line = (id, answers, tokens = 10) =>
  `${JSON.stringify({ id, answer: "1", samples: [...answers].map((answer) => ({ answer, tokens })) })}\n`;

async function replayed() {
  const folder = await temporaryFolder();
  const [pool, out] = [join(folder, "pool.jsonl"), join(folder, "run")];
  writeFileSync(pool, line("a", "12") + line("b", "21"));
  await runReplay([pool], { strategies: ["cons@2"], shuffles: 1, out }, async () => {});
  const shown = async () => {
    const all = [];
    for await (const { samples, poolFault } of (await readReport([out])).questions) {
      all.push([samples.map(({ answer, score }) => `${answer}:${score}`).join(" "), poolFault?.replace(pool, "POOL")]);
    }
    return all;
  };
  return { pool, out, shown };
}

const [A, B] = [
  ["1:1 2:0", undefined],
  ["2:0 1:1", undefined],
];
const CHANGED = ["", expect.stringContaining("POOL has changed")];

test.each([
  ["reordered samples", line("a", "21") + line("b", "21"), [CHANGED, B]],
  ["a sample less", line("a", "1") + line("b", "21"), [CHANGED, B]],
  ["a question less", line("a", "12"), [A, CHANGED]],
  ["more samples, and reordered questions", line("b", "213") + line("a", "12"), [A, B]],
  ["no JSON", "<html>\n<p>\n", Array(2).fill(["", expect.stringContaining("POOL cannot be read")])],
])("a pool with %s shows only the samples that were marked", async (_, content, expected) => {
  const { pool, shown } = await replayed();
  writeFileSync(pool, content);
  expect(await shown()).toEqual(expected);
});

test("a pool that has moved is named until it is put back", async () => {
  const { pool, shown } = await replayed();
  renameSync(pool, `${pool}.old`);
  expect(await shown()).toEqual(Array(2).fill(["", expect.stringContaining("POOL has moved")]));
  renameSync(`${pool}.old`, pool);
  expect(await shown()).toEqual([A, B]);
});

test("a run with no digests trusts only a pool that looks untouched", async () => {
  const { pool, out, shown } = await replayed();
  const measurements = join(out, "measurements.jsonl");
  writeFileSync(measurements, readFileSync(measurements, "utf8").replace(/"samplesDigest":"\w+",/g, ""));
  expect(await shown()).toEqual([A, B]);

  writeFileSync(pool, line("a", "21") + line("b", "21", 11));
  utimesSync(measurements, 2000, 2000);
  expect(await shown()).toEqual([CHANGED, CHANGED]);
  writeFileSync(pool, line("a", "12") + line("b", "21", 11));
  utimesSync(pool, 1000, 1000);
  expect(await shown()).toEqual([A, CHANGED]);
});
