import { execFile, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const PYTHON = process.env.THINKFOLD_TEST_PYTHON || "python3";
const SCRIPT = fileURLToPath(new URL("openai-client.py", import.meta.url));
const HAS_OPENAI = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('openai'))";

/** Skips the test without the package, except in CI, where a skip would hide that nothing was checked. */
export function requirePythonClient(skip) {
  if (spawnSync(PYTHON, ["-c", HAS_OPENAI]).status === 0) return;
  const note = `${PYTHON} lacks the openai package. Install it, or set THINKFOLD_TEST_PYTHON to a Python that has it.`;
  if (process.env.CI) throw new Error(note);
  console.warn(`Skipped: ${note}`);
  skip(note);
}

/** What each of the checks in `openai-client.py` found. */
export async function askFromPython(baseUrl, model, mode, checks) {
  const env = { ...process.env, no_proxy: "127.0.0.1" };
  const { stdout } = await promisify(execFile)(PYTHON, [SCRIPT, baseUrl, model, mode, ...checks], { env });
  return JSON.parse(stdout);
}
