import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { randomStream } from "../../src/support/random.js";
import { poolLines } from "../support/evaluations.js";
import { CLI, HAS_PROCESS_GROUPS, startNode } from "../support/processes.js";
import { tinyModel } from "../support/real-engine.js";
import { temporaryFolder } from "../support/tiny-files.js";

const [QUESTIONS, SAMPLES, KILLS] = [24, 32, 20];

test.skipIf(!HAS_PROCESS_GROUPS)("killed at 20 random moments, eval loses and repeats no finished sample", async () => {
  const out = await temporaryFolder();
  const model = [
    "--model",
    await tinyModel(),
    "--max-tokens",
    "64",
    "--examples",
    "off",
    "--threads",
    "1",
    "--device",
    "cpu",
  ];
  const command = [
    CLI,
    "eval",
    "demo",
    "--strategy",
    `cons@${SAMPLES}`,
    "--concurrency",
    "1",
    "--out",
    out,
    "--json",
    ...model,
  ];
  const stored = () =>
    existsSync(join(out, "pools")) ? poolLines(out).filter(({ samples }) => samples.length > 0) : [];
  const random = randomStream(1);
  let before = [];
  for (let kill = 0; kill < KILLS; kill++) {
    const { pid, ended } = startNode(command);
    // One kill in four falls while it starts up, takes the lock or reads the folder.
    if (kill % 4 === 0) await sleep(400 * random());
    else {
      const target = before.length + 1 + Math.floor((random() * SAMPLES) / 2);
      await expect.poll(() => stored().length, { timeout: 60_000, interval: 2 }).toBeGreaterThanOrEqual(target);
    }
    process.kill(-pid, "SIGKILL");
    expect((await ended).status).toBeNull();
    const after = stored();
    expect(after.slice(0, before.length)).toEqual(before);
    before = after;
  }
  const { stdout } = await startNode(command).ended;
  expect(JSON.parse(stdout).rows[0]).toMatchObject({ questions: QUESTIONS, failed: 0 });
  const all = stored();
  expect(all.slice(0, before.length)).toEqual(before);
  expect(all).toHaveLength(QUESTIONS * SAMPLES);
  expect(new Set(all.map(({ id, samples }) => `${id} ${samples[0].index}`)).size).toBe(all.length);
});
