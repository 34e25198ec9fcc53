import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../../../test/support/data-files.js";
import { bubblewrapForTests } from "../../../test/support/sandbox.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { pythonTool } from "./python-tool.js";

const sandbox = (await bubblewrapForTests()) as Sandbox;
const { signal } = new AbortController();
const run = (code: string): Promise<string> => pythonTool(sandbox)(code, signal);

describe.skipIf(!sandbox)("the python tool (needs bubblewrap and Python)", () => {
  it.each([
    ["what was printed, before any value", "answer = 1\nprint('é', 6 * 7)\n2", "é 42"],
    ["a last expression", "x = 6\nx * 7", "42"],
    ["a variable named answer, even a zero", "answer = 0\nresult = 1", "0"],
    ["a variable named result", "def answer(): pass\nresult = 'done'", "done"],
    ["a main block's output", "if __name__ == '__main__':\n    print(1)", "1"],
    ["an indented program's output", "    x = 2\n    print(x)", "2"],
    ["output before a clean exit", "print(3)\nexit()", "3"],
    ["a dataclass", "import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: int\nP(1)", "P(x=1)"],
    ["control characters spelt out", "print('\\x1b[2J')", "\\u001b[2J"],
  ])("replies with %s", async (_, code, reply) => {
    expect(await run(code)).toBe(reply);
  });

  it("keeps the end of a long output", async () => {
    const reply = await run("for n in range(5000): print(n)");
    expect(reply).toMatch(/^….*4999$/s);
    expect(reply).toHaveLength(400);
  });

  it.each([
    ["print(1)\nx = 1 / 0", "ZeroDivisionError: division by zero, in the line: x = 1 / 0"],
    ["x = 1\ndef f(:", "in the line: def f(:"],
    ["import numpy", "only the standard library"],
    ["raise ValueError('a\\n' * 9999)", "ValueError: a a"],
    ["x = input()", "EOFError"],
    ["def f(): f()\nf()", "RecursionError"],
    ["x = bytearray(2 ** 31)", "MemoryError"],
    ["exit(3)", "exited early"],
    ["x = 1", "printed nothing"],
    ["while True: pass", "ran out of time"],
    ["while True: print('x' * 999)", "printed too much"],
    ["import os\nos.fork()\nprint('forked')", "in the line: os.fork()"],
  ])("gives one short line of cause for %j, and goes on", async (code, cause) => {
    const reply = await run(code);
    expect(reply).toMatch(/^Error: .{1,400}$/);
    expect(reply).toContain(cause);
    expect(await run("1 + 1")).toBe("2");
  });

  it("neither reads nor writes the caller's files", async () => {
    const folder = scratchFolder();
    const [old, fresh] = [join(folder, "old"), join(folder, "new")];
    writeFileSync(old, "private");
    expect(await run(`open(${JSON.stringify(old)}).read()`)).toMatch(/^Error: FileNotFoundError/);
    expect(await run(`open(${JSON.stringify(fresh)}, "w").write("x")`)).toMatch(/^Error: FileNotFoundError/);
    expect(existsSync(fresh)).toBe(false);
  });

  it("reaches no server", async () => {
    let connections = 0;
    const server = createServer((socket) => {
      connections++;
      socket.destroy();
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    expect(await run(`import socket\nsocket.create_connection(("127.0.0.1", ${port}))`)).toMatch(/^Error: \w+Error/);
    expect(connections).toBe(0);
  });

  it("stops on abort", async () => {
    const stop = new AbortController();
    const running = pythonTool(sandbox)("import time\ntime.sleep(25)", stop.signal);
    stop.abort(new Error("enough"));
    await expect(running).rejects.toThrow("enough");
  });
});

it("does not blame the program for an outage", async () => {
  const broken: Sandbox = { kind: "docker", runPython: () => Promise.reject(new Error("down")) };
  await expect(pythonTool(broken)("1", signal)).rejects.toThrow("down");
});
