import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { bubblewrapForTests, isRunning, sleeperNamed, unlessMissing } from "../../../test/support/sandbox.js";
import type { SandboxBackend } from "./backend.js";
import { bubblewrapBackend } from "./bubblewrap.js";
import { checkSandbox } from "./check.js";
import { request } from "./launcher.js";
import { MAX_OUTPUT_BYTES } from "./limits.js";
import type { Sandbox } from "./sandbox.js";
import { unsandboxedBackend } from "./unsandboxed.js";

vi.stubEnv("THINKFOLD_TEST_SECRET", "private");

const cases = [
  { name: "bubblewrap", backend: bubblewrapBackend, sandbox: await bubblewrapForTests() },
  {
    name: "Python",
    backend: unsandboxedBackend,
    sandbox: await unlessMissing("Python", async () => checkSandbox(await unsandboxedBackend())),
  },
] as { name: string; backend: () => Promise<SandboxBackend>; sandbox: Sandbox }[];

/** Stands for thinkfold's process: it starts a launch and waits to be killed. */
const HOST = `
const { command, args, extraInput, input } = JSON.parse(process.argv[1]);
const child = require("node:child_process").spawn(command, args, { stdio: Array(4).fill("pipe"), detached: true });
child.stdin.write(input);
if (extraInput) child.stdio[3].end(Buffer.from(extraInput));
`;

const newName = (): string => `tf-${randomBytes(5).toString("hex")}`;
const until = (condition: () => boolean) => vi.waitUntil(condition, { timeout: 15_000 });

for (const { name, backend, sandbox } of cases) {
  describe.skipIf(!sandbox || process.platform !== "linux")(`running a program (needs Linux and ${name})`, () => {
    it("returns both outputs", async () => {
      const result = await sandbox.runPython("import sys\nprint(__name__, 'é😀')\nsys.stderr.write('note')");
      expect(result).toEqual({ status: "ok", stdout: "__main__ é😀\n", stderr: "note" });
    });

    it.each(["1 / 0", "def", "exit(125)", "input()", "\0"])("calls %j the program's error", async (source) => {
      expect((await sandbox.runPython(source)).status).toBe("error");
    });

    it("takes a program too long for a command line", async () => {
      expect((await sandbox.runPython(`print(len("${"x".repeat(500_000)}"))`)).stdout).toBe("500000\n");
    });

    it("passes on none of the environment", async () => {
      expect((await sandbox.runPython("import os\nprint(os.environ)")).stdout).not.toMatch(/SECRET|'HOME'|'PATH'/);
    });

    it.each([
      ["spins", "while True: pass"],
      ["sleeps", "import time\ntime.sleep(25)"],
      ["ignores the timer", "import signal\nsignal.signal(signal.SIGPROF, signal.SIG_IGN)\nwhile True: pass"],
    ])("stops a program that %s", async (_, source) => {
      expect((await sandbox.runPython(source, { seconds: 0.2 })).status).toBe("timeout");
    });

    it("does not charge time spent off the processor", async () => {
      expect((await sandbox.runPython("import time\ntime.sleep(1.2)", { seconds: 1 })).status).toBe("ok");
    });

    it("bounds the output", async () => {
      const { status, stdout } = await sandbox.runPython("while True: print('x' * 9999)");
      expect(status).toBe("too-much-output");
      expect(stdout.length).toBeLessThan(1.001 * MAX_OUTPUT_BYTES);
    });

    it("refuses a time limit that would switch the timer off", async () => {
      await expect(sandbox.runPython("pass", { seconds: 0 })).rejects.toMatchObject({ code: "bad-option" });
    });

    it("ends the program on abort", async () => {
      const [program, controller] = [newName(), new AbortController()];
      const running = sandbox.runPython(sleeperNamed(program), { signal: controller.signal });
      await until(() => isRunning(program));
      controller.abort(new Error("enough"));
      await expect(running).rejects.toThrow("enough");
      await vi.waitUntil(() => !isRunning(program), { timeout: 1000 });
    });

    it("ends the program when the host process is killed", async () => {
      const program = newName();
      const { command, args, extraInput } = (await backend()).launch();
      const input = request(sleeperNamed(program), 3);
      const host = spawn(process.execPath, ["-e", HOST, JSON.stringify({ command, args, extraInput, input })]);
      onTestFinished(() => void host.kill("SIGKILL"));
      await until(() => isRunning(program));
      host.kill("SIGKILL");
      await until(() => !isRunning(program));
    });
  });
}
