import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { CLI, HAS_PROCESS_GROUPS, PATIENTLY, startNode } from "./support/processes.js";
import { CHAT, SUM, startServing, startUpstream } from "./support/served.js";

const env = { THINKFOLD_API_KEY: "", OPENAI_API_KEY: "", HF_HUB_OFFLINE: "1" };

test.each([
  [["--host", "0.0.0.0"], "--api-key"],
  [["--host", "0.0.0.0", "--api-key", ""], "--api-key must be"],
  [["--port", "70000"], "--port must be"],
  [["--strategy", "cons@16", "--max-n", "8"], "allows 8. Use cons@8. To allow it, raise --max-n."],
  [["--corpus", "no-such-folder"], "The corpus no-such-folder"],
  [["--search", "no-such.mjs"], "The search module no-such.mjs"],
  [["--prompts", "no-such.json"], "Cannot read no-such.json"],
  [["--strategy", "critic:tool=python"], "--allow-code"],
  [["--max-cost", "1"], "--prices"],
  [["--allow-origin", "app.example"], "--allow-origin takes"],
])("serve %j is refused before a model is loaded", async (flags, words) => {
  const ended = await startNode([CLI, "serve", ...flags], { env }).ended;
  expect(ended).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(words) });
});

test("a port that is taken is named", async () => {
  const { named } = await startUpstream(() => {});
  const { port } = new URL((await startServing()).url);
  const ended = await startNode([CLI, "serve", "--base-url", named.baseUrl, "--port", port], { env }).ended;
  expect(ended).toMatchObject({ status: 2, stderr: expect.stringContaining("The port is taken") });
});

test.skipIf(!HAS_PROCESS_GROUPS)("it keeps the two keys apart, and SIGTERM lets a request finish", async () => {
  const { named, seen, calls } = await startUpstream(() => {});
  const flags = [
    "--base-url",
    named.baseUrl,
    "--model",
    "up.gguf",
    "--port",
    "0",
    "--json",
    "--api-key",
    "for-clients",
  ];
  const { pid, output, ended } = startNode([CLI, "serve", ...flags], {
    env: { ...env, OPENAI_API_KEY: "for-upstream" },
  });
  await expect.poll(() => output.stdout, PATIENTLY).toContain("\n");
  const reply = fetch(JSON.parse(output.stdout).url + CHAT, {
    method: "POST",
    headers: { authorization: "Bearer for-clients" },
    body: JSON.stringify({ messages: SUM }),
  });
  await expect.poll(() => seen.map(({ headers }) => headers.authorization), PATIENTLY).toEqual(["Bearer for-upstream"]);
  expect(seen[0]?.body.model).toBe("up.gguf");
  process.kill(pid as number, "SIGTERM");
  await expect.poll(() => output.stderr, PATIENTLY).toContain("Finishing 1");
  for (const call of calls) call.end('{"late":true}');
  expect(await (await reply).json()).toEqual({ late: true });
  const { status, stderr } = await ended;
  const entries = stderr.split("\n").filter((line) => line.startsWith("{"));
  expect([status, entries.map((line) => JSON.parse(line))]).toMatchObject([0, [{ route: "chat", status: 200 }]]);
  expect(stderr).not.toMatch(/for-clients|for-upstream/);
});

test.skipIf(!HAS_PROCESS_GROUPS)("SIGTERM ends it though nobody reads its log", async () => {
  const { named } = await startUpstream(() => {});
  const flags = ["--base-url", named.baseUrl, "--port", "0", "--json"];
  const child = spawn(process.execPath, [CLI, "serve", ...flags], { env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const { url } = JSON.parse((await once(child.stdout, "data"))[0]);
  // The log names a refused origin, so these lines are more than a pipe holds.
  const headers = { origin: `https://${"x".repeat(200)}.example` };
  const refused = async () => (await fetch(`${url}/${"x".repeat(200)}`, { headers })).text();
  for (let batch = 0; batch < 12; batch++) await Promise.all(Array.from({ length: 50 }, refused));
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
});
