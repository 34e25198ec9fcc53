import { dirname, normalize } from "node:path";
import type { ProcessExit, SandboxBackend } from "./backend.js";
import { LAUNCHER, OUT_OF_TIME_SIGNALS, PYTHON_ENV, PYTHON_FLAGS } from "./launcher.js";
import { MAX_SCRATCH_BYTES } from "./limits.js";
import { findPrograms, outputOf } from "./programs.js";
import { findPython, type Python } from "./python.js";
import { seccompFilter } from "./seccomp.js";

const NOBODY = "65534";

/** The loader and the libraries that Python links to, under the names that it asks for. */
async function sharedLibraries(python: Python): Promise<string[]> {
  const ldd = findPrograms("ldd")[0] ?? "/usr/bin/ldd";
  const listing = await outputOf(ldd, [python.executable, ...python.extensionModules]);
  const paths = listing.match(/(?<=^\s+|=> )\/(?:(?! => ).)*(?= \(0x[\da-f]+\)$)/gm) ?? [];
  return [...new Set(paths.map((path) => normalize(path)))];
}

/** An empty root with single files and folders bound into it: not /usr, not the home folder that holds Python. */
function fileSystem(python: Python, libraries: string[]): string[] {
  const folders = python.standardLibrary.filter(
    (path) => !python.standardLibrary.some((other) => path.startsWith(`${other}/`)),
  );
  return [
    ...["--size", String(MAX_SCRATCH_BYTES), "--tmpfs", "/tmp", "--chdir", "/tmp"],
    ...[...folders, python.executable, ...libraries].flatMap((path) => ["--ro-bind", path, path]),
    ...python.packageFolders.flatMap((path) => ["--tmpfs", path, "--remount-ro", path]),
    ...["--remount-ro", "/"],
  ];
}

function ending(exitCode: number): ProcessExit {
  if (exitCode === 0) return "ok";
  return OUT_OF_TIME_SIGNALS.includes(exitCode - 128) ? "timeout" : "error";
}

export async function bubblewrapBackend(): Promise<SandboxBackend> {
  const [command] = findPrograms("bwrap");
  if (command === undefined) throw new Error("install it, as with `apt install bubblewrap`");
  const filter = seccompFilter(process.arch);
  if (filter === undefined) throw new Error(`not supported on ${process.arch}`);
  const python = await findPython();
  const libraries = await sharedLibraries(python);
  const env = {
    ...PYTHON_ENV,
    PYTHONHOME: python.home,
    // The loader's cache is in /etc, which stays outside.
    LD_LIBRARY_PATH: [...new Set(libraries.map((path) => dirname(path)))].join(":"),
  };
  const args = [
    ...["--unshare-all", "--unshare-user", "--uid", NOBODY, "--gid", NOBODY, "--hostname", "sandbox"],
    ...["--cap-drop", "ALL", "--die-with-parent", "--seccomp", "3"],
    ...fileSystem(python, libraries),
    ...Object.entries(env).flatMap((variable) => ["--setenv", ...variable]),
    ...[python.executable, ...PYTHON_FLAGS, "-c", LAUNCHER],
  ];
  return { kind: "bubblewrap", launch: () => ({ command, args, env: {}, extraInput: filter }), ending };
}
