import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { bubblewrapForTests } from "../../../test/support/sandbox.js";
import { bubblewrapBackend } from "./bubblewrap.js";
import { runProgram } from "./execute.js";
import { MAX_MEMORY_BYTES, MAX_SCRATCH_BYTES } from "./limits.js";
import type { Sandbox } from "./sandbox.js";

const sandbox = (await bubblewrapForTests()) as Sandbox;

async function failureOf(source: string): Promise<string> {
  const { status, stderr } = await sandbox.runPython(source);
  expect(status).toBe("error");
  return stderr;
}

describe.skipIf(!sandbox)("bubblewrap (needs bubblewrap and Python)", () => {
  it("loads the standard library's compiled modules", async () => {
    expect((await sandbox.runPython("import zlib, hashlib, decimal")).status).toBe("ok");
  });

  it("cannot reach a server on the host's loopback", async () => {
    const connected = vi.fn();
    const server = createServer(connected).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    expect(await failureOf(`import socket\nsocket.socket().connect(("127.0.0.1", ${port}))`)).toContain("Permission");
    expect(connected).not.toHaveBeenCalled();
  });

  it("can neither read nor change a host file", async () => {
    const folder = mkdtempSync(join(tmpdir(), "thinkfold-test-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const file = join(folder, "private.txt");
    writeFileSync(file, "mine");
    expect(await failureOf(`open("${file}").read()`)).toContain("FileNotFoundError");
    await sandbox.runPython(
      `import os\nos.makedirs("${folder}")\nopen("${file}", "w").write("x")\nopen("${file}2", "w")`,
    );
    expect(readFileSync(file, "utf8")).toBe("mine");
    expect(existsSync(`${file}2`)).toBe(false);
  });

  it("mounts everything but the scratch folder read-only", async () => {
    const paths = `["/", sys.executable, os.__file__, "/tmp"]`;
    const { stdout } = await sandbox.runPython(`import os, sys\nprint([os.statvfs(p).f_flag & 1 for p in ${paths}])`);
    expect(stdout).toBe("[1, 1, 1, 0]\n");
  });

  it("bounds the scratch space over all files, and starts each run with none used", async () => {
    const fill = `for name in "abc": open(name, "wb").write(bytes(${MAX_SCRATCH_BYTES / 2}))`;
    expect(await failureOf(fill)).toContain("No space left");
    expect((await sandbox.runPython(`import os\nprint(os.path.exists("a"))`)).stdout).toBe("False\n");
  });

  it("bounds memory, and the program cannot lift the bound", async () => {
    expect(await failureOf(`bytes(${MAX_MEMORY_BYTES})`)).toContain("MemoryError");
    expect(await failureOf("import resource\nresource.setrlimit(resource.RLIMIT_AS, (-1, -1))")).toContain(
      "not allowed",
    );
    expect(await failureOf(`import os\nos.memfd_create("more")`)).toContain("PermissionError");
  });

  it.each([
    "import os\nos.fork()",
    "import subprocess, sys\nsubprocess.run([sys.executable, '-V'])",
    "import threading\nthreading.Thread(target=print).start()",
  ])("allows no second process or thread, even to root: %j", async (source) => {
    expect(await failureOf(source)).toMatch(/PermissionError|can't start new thread/);
  });

  it("blames a program that kills its own process group, not the sandbox", async () => {
    await failureOf("import os\nos.kill(0, 15)");
  });

  it("rejects when bubblewrap cannot set up, though it exits with 1 as a program might", async () => {
    const backend = await bubblewrapBackend();
    const launch = backend.launch();
    const args = ["--ro-bind", "/no/such/folder", "/x", ...launch.args];
    await expect(runProgram({ ...backend, launch: () => ({ ...launch, args }) }, "pass", 3)).rejects.toMatchObject({
      code: "sandbox-failed",
      message: expect.stringContaining("/no/such/folder"),
    });
  });
});
