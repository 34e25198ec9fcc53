import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { bubblewrapForTests, unlessMissing } from "../../../test/support/sandbox.js";
import { findSandbox, openSandbox } from "./open.js";
import { findPrograms } from "./programs.js";
import { findPython } from "./python.js";

const python = (await unlessMissing("Python", findPython))?.executable as string;
const bwrap = (await bubblewrapForTests()) && findPrograms("bwrap")[0];

/** The whole PATH, so that no test meets a real container engine. */
let folder: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "thinkfold-test-"));
  vi.stubEnv("PATH", folder);
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

function install(name: string, script: string): void {
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

/** A stand-in for an engine's client: it logs its flags, and runs the container's Python command on the host. */
function installEngine(name: string, afterwards = "exit $?"): void {
  install(
    name,
    `[ "$1" = run ] || { echo "$*" >> "${folder}/log"; echo sha256:0; exit; }
while [ "$1" != /usr/local/bin/python3 ]; do printf '%s ' "$1" >> "${folder}/log"; shift; done
shift
"${python}" "$@"
${afterwards}`,
  );
}

const log = (): string => readFileSync(join(folder, "log"), "utf8");

describe("with no sandbox", () => {
  it("refuses in one line that names the ways out", async () => {
    await expect(openSandbox({})).rejects.toMatchObject({
      code: "sandbox-unavailable",
      message: expect.stringMatching(/^.*Docker: install it.*--allow-unsandboxed.*$/),
    });
    expect(await findSandbox()).toEqual({ kind: "none", advice: expect.stringContaining("Podman") });
  });

  it("asks for Python when allowed to go without", async () => {
    await expect(openSandbox({ allowUnsandboxed: true })).rejects.toThrow("install Python 3.9");
  });
});

describe.skipIf(!python || process.platform !== "linux")("choosing a sandbox (needs Linux and Python)", () => {
  beforeEach(() => symlinkSync(python, join(folder, "python3")));

  it.skipIf(!bwrap)("prefers bubblewrap, even when allowed to go without", async () => {
    symlinkSync(bwrap as string, join(folder, "bwrap"));
    installEngine("docker");
    expect((await openSandbox({ allowUnsandboxed: true })).kind).toBe("bubblewrap");
  });

  it("runs unconfined only when allowed", async () => {
    await expect(openSandbox({})).rejects.toMatchObject({ code: "sandbox-unavailable" });
    expect((await openSandbox({ allowUnsandboxed: true })).kind).toBe("none");
  });

  it("says why each installed one is of no use", async () => {
    install("bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1");
    install("docker", "exit 1");
    expect((await findSandbox()).advice).toMatch(/No permissions to create new namespace.*docker pull/);
  });

  it("passes over those that fail their trial", async () => {
    install("bwrap", "exit 0");
    install("docker", "echo sha256:0");
    installEngine("podman");
    expect(await findSandbox()).toEqual({ kind: "podman", advice: null });
  });

  it("asks the engine for a confined container with nothing mounted", async () => {
    installEngine("docker");
    const sandbox = await openSandbox({});
    expect(await sandbox.runPython("print(1)\nexit(125)")).toEqual({ status: "error", stdout: "1\n", stderr: "" });
    for (const flag of [
      "--rm",
      "--network=none",
      "--read-only",
      "--cap-drop=ALL",
      "--pids-limit",
      "--memory",
      "env -i",
    ]) {
      expect(log()).toContain(` ${flag}`);
    }
    expect(log()).not.toMatch(/ (-v|--volume|--mount|--env)/);
  });

  it("rejects, and removes the container, when the engine fails during a run", async () => {
    installEngine("docker");
    const sandbox = await openSandbox({});
    installEngine("docker", "echo 'error waiting for container' >&2; exit 1");
    await expect(sandbox.runPython("pass")).rejects.toMatchObject({ code: "sandbox-failed" });
    expect(log()).toMatch(/rm --force thinkfold-/);
  });

  it("rejects when the client has been uninstalled", async () => {
    installEngine("docker");
    const sandbox = await openSandbox({});
    rmSync(join(folder, "docker"));
    await expect(sandbox.runPython("pass")).rejects.toMatchObject({ code: "sandbox-failed" });
  });
});
