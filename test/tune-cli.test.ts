import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_POLICY } from "../src/strategies/auto/policy.js";
import { poolFavouringLength } from "./support/pools.js";
import { CLI, startNode } from "./support/processes.js";
import { startServing, steerable } from "./support/served.js";

const thinkfold = (...args) => startNode([CLI, ...args]).ended;

test("tune writes a policy that replay follows", async () => {
  const pool = await poolFavouringLength(40);
  const out = join(dirname(pool), "policy.json");
  const flags = ["--tokens", "600", "--shuffles", "4", "--out", out];
  expect((await thinkfold("tune", pool, ...flags)).stdout).toMatch(/A plain vote at equal tokens .* \+\d/);
  const { policy, heldOut } = JSON.parse((await thinkfold("tune", pool, ...flags, "--json")).stdout);
  expect(JSON.parse(readFileSync(out, "utf8"))).toEqual(policy);

  const replay = await thinkfold("replay", pool, "--policy", out, "--shuffles", "4", "--json");
  const row = JSON.parse(replay.stdout).rows.find(({ strategy }) => strategy === "auto");
  expect(row.tokens).toBeLessThanOrEqual(600);
  expect(row.accuracy).toBeGreaterThan(heldOut.rivals.untuned.accuracy);
});

test("a wrong call is refused before any work, and no pool is written over", async () => {
  const pool = await poolFavouringLength(10);
  for (const [flags, message] of [
    [["--tokens", "9", "--accuracy", "0.5"], /Give one/],
    [["--accuracy", "90"], /--accuracy must be a number from 0 to 1/],
    [["--out", pool], /is not a sound policy/],
  ]) {
    expect(await thinkfold("tune", pool, ...flags)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
  }
});

test("a server follows its operator's policy, and takes none from a request", async () => {
  const policy = { version: 1, ...DEFAULT_POLICY, samples: 3 };
  const { named } = steerable(["The answer is: 1", "The answer is: 2"]);
  const { chat } = await startServing({ models: [named], options: { policy } });
  expect((await chat({ model: "auto" })).json.thinkfold.tally).toMatchObject([{ count: 2 }, { count: 1 }]);
  expect((await chat({ model: "cons@2" })).json.thinkfold.warnings).toEqual([]);
  expect((await chat({ model: "auto", thinkfold: { policy } })).status).toBe(400);
});

test("a bare auto keeps within --max-n, where one with a number is refused", async () => {
  const { chat } = await startServing({ maxN: 12 });
  const specOf = async (fields) => (await chat(fields)).body.match(/"strategy":"([^"]+)"/)?.[1];
  expect(await specOf({ model: "auto:effort=1" })).toBe("auto@12:effort=1");
  expect(await specOf({ model: "auto", n: 5 })).toBe("auto@2");
  expect(await specOf({ model: "auto+rci" })).toBe("auto@10+rci");
  expect((await chat({ model: "auto@13" })).status).toBe(400);
});
