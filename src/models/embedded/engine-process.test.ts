import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HAS_PROCESS_GROUPS, startNode } from "../../../test/support/processes.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";

const DONE = { status: 0, stdout: "done\n", stderr: "" };

/** In a program of its own, since the test runner's handles would keep the event loop alive whatever the engine did. */
function runProgram(body, ...args) {
  const source = `import { EngineProcess } from "./dist/models/embedded/engine-process.js"; ${body}`;
  return startNode(["--input-type=module", "--eval", source, ...args]).ended;
}

// With no model loaded, a call for `stats` is answered with an error, which is a reply like any other.

test("a reply that comes after the stop does not end a program that awaits the exit", async () => {
  const ended = await runProgram(`
    const engine = new EngineProcess();
    const { child } = engine;
    // The signal is held back until after the reply, by a timer that keeps nothing alive.
    const kill = child.kill.bind(child);
    child.kill = (signal) => child.once("message", () => setTimeout(kill, 50, signal).unref());
    engine.call("stats", null).catch(() => {});
    engine.stop();
    await engine.exited();
    console.log("done");`);
  expect(ended).toEqual(DONE);
});

test.runIf(HAS_PROCESS_GROUPS)("a death is reported although stderr closes after the process has gone", async () => {
  const dying = join(await temporaryFolder(), "dying");
  await writeFile(dying, "#!/bin/sh\nexec 3>&-\n(sleep 0.5; echo fatal: no driver >&2) &\nexit 1\n", { mode: 0o755 });
  const ended = await runProgram(
    `process.execPath = process.argv[1];
    await new EngineProcess().call("stats", null).catch((error) => console.log(error.message));`,
    dying,
  );
  expect(ended).toMatchObject({ status: 0, stdout: expect.stringContaining("exit status 1: fatal: no driver") });
});

test.each([
  ["was never called", ""],
  ["has answered its calls", 'await Promise.allSettled([engine.call("stats", null), engine.call("stats", null)]);'],
  ["could not be sent its call", 'await (async () => engine.call("stats", 1n))().catch(() => {});'],
])("an engine that %s lets the program end", async (_, body) => {
  expect(await runProgram(`const engine = new EngineProcess(); ${body} console.log("done");`)).toEqual(DONE);
});
