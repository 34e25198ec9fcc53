import { describe, expect, test } from "vitest";
import { CLI, HAS_PROCESS_GROUPS, PATIENTLY, processesOf, startNode } from "../support/processes.js";
import { tinyModel } from "../support/real-engine.js";

/** A user's program. It imports the package by name, and finds its model's path in `model`. */
async function startProgram(body) {
  const source = `import { loadModel, solve } from "thinkfold"; const model = process.argv[1]; ${body}`;
  return startNode(["--input-type=module", "--eval", source, await tinyModel()]);
}

/** Resolves once the engine is well into minutes of work. */
async function startLongAsk() {
  const work = ["--strategy", "cons@4096", "--answer-type", "free", "--max-tokens", "1500", "--threads", "1"];
  const cli = startNode([CLI, "ask", "Who?", "--model", await tinyModel(), "--device", "cpu", ...work]);
  const engineIsBusy = () => processesOf(cli.pid).some(({ pid, cpuSeconds }) => pid !== cli.pid && cpuSeconds >= 1);
  await expect.poll(engineIsBusy, PATIENTLY).toBe(true);
  return cli;
}

const allGone = (group) => expect.poll(() => processesOf(group), PATIENTLY).toEqual([]);

describe.runIf(HAS_PROCESS_GROUPS)("no process is left", () => {
  test("after Ctrl-C, which a terminal sends to the whole group", async () => {
    const cli = await startLongAsk();
    process.kill(-cli.pid, "SIGINT");
    await allGone(cli.pid);
    expect(await cli.ended).toEqual({ status: 130, stdout: "", stderr: "" });
  });

  test("when the parent of a busy engine is killed", async () => {
    const cli = await startLongAsk();
    process.kill(cli.pid, "SIGKILL");
    await allGone(cli.pid);
  });

  test("when the parent of an idle engine is killed", async () => {
    const program = await startProgram('await loadModel(model); console.log("loaded"); setInterval(() => {}, 1000);');
    await expect.poll(() => program.output.stdout, PATIENTLY).toBe("loaded\n");
    expect(processesOf(program.pid)).toHaveLength(2);
    process.kill(program.pid, "SIGKILL");
    await allGone(program.pid);
  });

  test.each([
    ["solves a question", 'await solve("Who?", { model, maxTokens: 4 });'],
    ["never closes its model", 'await solve("Who?", { model: await loadModel(model), maxTokens: 4 });'],
    ["catches an error", 'await solve("x".repeat(3000), { model }).catch(() => {});'],
  ])("by a program that %s and then ends by itself", async (_, body) => {
    const program = await startProgram(`${body} console.log("done");`);
    await allGone(program.pid);
    expect(await program.ended).toEqual({ status: 0, stdout: "done\n", stderr: "" });
  });
});
