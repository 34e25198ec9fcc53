import { describe, expect, test } from "vitest";
import { CLI, HAS_PROCESS_GROUPS, PATIENTLY, processesOf, startNode } from "../support/processes.js";
import { requireSmallModel, SMALL_MODEL, tinyModel } from "../support/real-engine.js";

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
    [
      "closes its model straight after a question",
      'const loaded = await loadModel(model); await solve("Who?", { model: loaded, maxTokens: 4 }); await loaded.close();',
    ],
    ["catches an error", 'await solve("x".repeat(3000), { model }).catch(() => {});'],
  ])("by a program that %s and then ends by itself", async (_, body) => {
    const program = await startProgram(`${body} console.log("done");`);
    await allGone(program.pid);
    expect(await program.ended).toEqual({ status: 0, stdout: "done\n", stderr: "" });
  });
});

test.for([
  ["--max-tokens", "20"],
  ["--max-total-tokens", "100"],
])("ask exits 0 after it has printed an answer that %s %s cut short", async (cap, { skip }) => {
  await requireSmallModel(skip);
  const work = ["--answer-type", "free", "--strategy", "cons@8", ...cap];
  const model = ["--model", SMALL_MODEL, "--device", "cpu", "--threads", "1"];
  const { HF_HUB_CACHE = "", HF_HUB_OFFLINE = "" } = process.env;
  const env = { HF_HUB_CACHE, HF_HUB_OFFLINE };
  // Whether the engine's last reply comes before its exit is a race, so one run proves little.
  for (let run = 0; run < 3; run++) {
    const cli = startNode([CLI, "ask", "Explain how rivers shape the land.", ...work, ...model], { env });
    expect(await cli.ended).toMatchObject({ status: 0, stdout: expect.stringMatching(/\d+ generated/) });
  }
});
