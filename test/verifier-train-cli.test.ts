/** `verifier train` from end to end: loopback servers write and judge, and the random model's states are read. */
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines, saveFile, scratchFolder } from "./support/data-files.js";
import { type Asked, loopback, type Script } from "./support/loopback.js";
import { CLI, PATIENTLY, startNode } from "./support/processes.js";
import { tinyModel } from "./support/real-engine.js";

const textOf = ({ body }: Asked): string => body.prompt ?? JSON.stringify(body.messages);

/** Half of its replies guess at their second step, and end wrong. */
function adding(asked: Asked): string {
  const { seed = 0, written } = asked;
  const number = Number([...textOf(asked).matchAll(/What is (\d+)/g)].at(-1)?.[1]);
  const guesses = written.includes("guess") || (!written.includes("sure") && seed % 2 === 0);
  const steps = [`Way ${seed}.`, guesses ? "I guess." : "I am sure.", `The answer is: ${number + Number(!guesses)}`];
  return steps.slice(written.split("\n\n").length - 1).join("\n\n");
}
const judging = (asked: Asked): string => `First wrong step: ${textOf(asked).includes("guess") ? 2 : "none"}`;

async function school(scripts: Partial<Record<"writer" | "a" | "b", Script>> = {}) {
  const backbone = await tinyModel();
  const serve = (script: Script) => loopback({ dialect: "vllm", models: ["m", backbone], ...script });
  const [writer, a, b] = await Promise.all([
    serve({ reply: adding, ...scripts.writer }),
    serve({ reply: judging, ...scripts.a }),
    serve({ reply: judging, ...scripts.b }),
  ]);
  const served = ({ baseUrl }: { baseUrl: string }, model = "m") => ({ model, baseUrl });
  const models = {
    writer: served(writer),
    a: served(a),
    b: served(b),
    typo: served(a, "n"),
    small: { model: backbone },
  };
  const config = saveFile("thinkfold.json", JSON.stringify({ models }));
  const rows = Array.from({ length: 12 }, (_, n) => ({ question: `What is ${n} + 1?`, answer: n + 1 }));
  const [data, out, env] = [
    saveFile("sums.jsonl", jsonLines(rows)),
    scratchFolder(),
    { THINKFOLD_CACHE: scratchFolder() },
  ];
  const thinkfold = (...args: string[]) =>
    startNode([CLI, ...args, "--config", config, "--threads", "1", "--retries", "0"], { env });
  const usual = ["--model", "writer", "--backbone", backbone, "--samples", "4", "--out", out];
  const start = (...flags: string[]) => thinkfold("verifier", "train", data, ...usual, ...flags);
  const train = async (...flags: string[]) => {
    const { status, stdout, stderr } = await start(...flags, "--json").ended;
    expect(status, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  return { writer, a, b, backbone, out, thinkfold, start, train };
}

test("labellers that are compared pay once for what they share, and a later probe has no old curves", async () => {
  const { writer, a, out, train } = await school();
  const labellers = ["consensus@2:a", "judge:a", "rollouts@2", "bisect@2"].flatMap((spec) => ["--labeller", spec]);
  const { curves, usage, solutions, report } = await train(...labellers, "--compare", "--seeds", "1");
  const [consensus, judge, rollouts] = curves.curves.slice(2).map(({ points }) => points[0].tokens);
  expect([a.asked.length, a.billed.generatedTokens]).toEqual([solutions, judge]);
  expect(consensus).toBe(judge + rollouts);
  const prompts = writer.asked.map((asked) => `${asked.seed} ${textOf(asked)}`);
  expect(new Set(prompts).size).toBe(prompts.length);
  expect([usage.estimated, existsSync(report)]).toEqual([false, true]);

  await train("--labeller", "judge:a");
  expect(readdirSync(out).sort()).toEqual(["labelled.jsonl", "memory.jsonl", "probe.safetensors", "training.json"]);
});

test("an outage names its judge and gives no label, and the other judges are not paid again", async () => {
  let isDown = true;
  const { a, start, train } = await school({ b: { fault: () => (isDown ? { after: 2, how: "reset" } : undefined) } });
  const flags = ["--labeller", "judges:a,b,a", "--labels", "10"];
  expect(await start(...flags).ended).toMatchObject({ status: 1, stderr: expect.stringContaining('judge "b" failed') });
  isDown = false;
  expect(await train(...flags)).toMatchObject({ labels: 10, unlabelled: 0, target: "step" });
  expect(a.asked).toHaveLength(20);
});

test("a sample that is lost is drawn again, and one that stays lost ends the run until it can be", async () => {
  const seen = { seed: undefined as number | undefined, isDown: true };
  const fault: Script["fault"] = ({ seed }) => {
    seen.seed ??= seed;
    return seen.isDown && seed === seen.seed ? { after: 2, how: "reset" } : undefined;
  };
  const { writer, start, train } = await school({ writer: { fault } });
  expect(await start("--holdout", "0").ended).toMatchObject({ status: 1, stderr: expect.stringContaining("broke") });
  seen.isDown = false;
  expect((await train("--holdout", "0")).solutions).toBe(48);
  expect(writer.asked).toHaveLength(48 + 2);
});

test("Ctrl-C keeps the rollouts of a label that was half bought", async () => {
  let stalls = true;
  const fault: Script["fault"] = ({ written }) =>
    stalls && /sure|guess/.test(written) ? { after: 1, how: "stall" } : undefined;
  const { writer, start, train } = await school({ writer: { fault } });
  const flags = ["--labeller", "rollouts@4", "--labels", "8"];
  const fromStep = (step: number) => writer.asked.filter(({ written }) => written.split("\n\n").length === step + 2);
  const first = start(...flags);
  await expect.poll(() => fromStep(1).length, PATIENTLY).toBe(4 * 4);
  process.kill(first.pid as number, "SIGINT");
  expect((await first.ended).status).toBe(130);
  stalls = false;
  await train(...flags);
  expect(fromStep(0)).toHaveLength(8 * 4);
});

test("a judge's wrong name is refused before a sample, and one that gives no verdicts does not use up the budget", async () => {
  const { writer, a, start } = await school({ a: { reply: "Hard to say." } });
  expect((await start("--labeller", "judge:typo").ended).stderr).toMatch(/judge "typo" failed: .* has no model "n"/);
  expect(writer.asked).toEqual([]);
  const { status, stderr } = await start("--labeller", "judge:a", "--selection", "all", "--holdout", "0").ended;
  expect([status, stderr]).toEqual([2, expect.stringContaining("gave no label that could be used")]);
  expect(a.asked.length).toBeLessThan(40);
});

test("counts that a server does not give are marked, and so is a budget that could not be used", async () => {
  const { out, start, train } = await school({ a: { dialect: "generic", ignores: ["usage"] } });
  const { stdout } = await start("--labeller", "judge:a", "--compare", "--seeds", "1").ended;
  expect(stdout).toMatch(/~\d+ for labels/);
  expect(readFileSync(join(out, "report.html"), "utf8")).toMatch(/for ≈\d+ tokens/);
  const { usage, warnings } = await train("--labeller", "rollouts@1", "--max-tokens", "100", "--label-tokens", "300");
  expect(warnings).toEqual([
    expect.stringContaining("too few labelled problems"),
    expect.stringContaining(`${300 - usage.labelTokens} of --label-tokens are unspent`),
  ]);
});

test("the backbone may have the served model's name, or one from the configuration", async () => {
  const { writer, backbone, out, thinkfold, train } = await school();
  const served = ["--base-url", writer.baseUrl, "--model", backbone];
  expect((await train(...served)).backbone).toMatchObject({ model: backbone, prompt: "review" });
  const { probe } = await train(...served, "--backbone", "small");

  // A probe whose model has moved is refused before the generator writes.
  renameSync(backbone, join(out, "moved.gguf"));
  const asked = writer.asked.length;
  const ask = (verifier: string) =>
    thinkfold("ask", "What is 2 + 1?", "--model", "writer", "--strategy", "weighted@2", "--verifier", verifier).ended;
  expect(await ask(probe)).toMatchObject({ status: 2, stderr: expect.stringContaining(`${probe}@MODEL`) });
  expect(writer.asked).toHaveLength(asked);
  expect((await ask(`${probe}@${join(out, "moved.gguf")}`)).status).toBe(0);
});

test("solutions that are too long are left out, and refused if there are no others", async () => {
  const { backbone, thinkfold, train } = await school();
  const long = { problem: "Count.", steps: ["one, two, ".repeat(20_000)], label: -1 };
  const tests = scratchFolder();
  writeFileSync(join(tests, "long.jsonl"), jsonLines([long]));
  writeFileSync(
    join(tests, "short.jsonl"),
    jsonLines([-1, 0].map((label) => ({ ...long, steps: [`${label}`], label }))),
  );
  const { test, warnings } = await train("--test", tests);
  expect([test.size, warnings]).toEqual([
    2,
    [
      expect.stringContaining("too few labelled problems"),
      expect.stringContaining("too short for 1 of the solutions for testing"),
    ],
  ]);
  const flags = ["--model", "writer", "--backbone", backbone, "--holdout", "0", "--out", scratchFolder()];
  const { stderr } = await thinkfold("verifier", "train", join(tests, "long.jsonl"), ...flags).ended;
  expect(stderr).toContain("Every solution for training is longer than");
});
