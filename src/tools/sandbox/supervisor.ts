import type { ProcessExit } from "./backend.js";
import { LAUNCHER, OUT_OF_TIME_SIGNALS, PYTHON_ENV, PYTHON_FLAGS } from "./launcher.js";

/** No container engine exits with these, so its own failure cannot pass for the program's. */
const EXIT_CODES = { ok: 80, error: 81, timeout: 82 } as const;

/**
 * Runs the launcher where the kernel would not kill it when the host dies. The host holds standard input open for the
 * whole call, so its end means that the host has given up or died.
 */
const SUPERVISOR = `
import json, os, signal, subprocess, sys, tempfile, threading

def kill(child):
    child.kill()
    try:
        os.killpg(child.pid, signal.SIGKILL)
    except (AttributeError, OSError):
        pass

def watch_host(child):
    while os.read(0, 4096):
        pass
    kill(child)

def supervise(request, scratch):
    seconds = json.loads(request)["clockSeconds"]
    env = ${JSON.stringify(PYTHON_ENV)}
    if os.name == "nt":
        env["SYSTEMROOT"] = os.environ["SYSTEMROOT"]
    command = [sys.executable, *${JSON.stringify(PYTHON_FLAGS)}, "-c", ${JSON.stringify(LAUNCHER)}]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, cwd=scratch, env=env)
    threading.Thread(target=watch_host, args=[child], daemon=True).start()
    try:
        child.communicate(request, timeout=seconds)
    except subprocess.TimeoutExpired:
        return ${EXIT_CODES.timeout}
    finally:
        kill(child)
        child.wait()
    if -child.returncode in ${JSON.stringify(OUT_OF_TIME_SIGNALS)}:
        return ${EXIT_CODES.timeout}
    return ${EXIT_CODES.error} if child.returncode else ${EXIT_CODES.ok}

# As a container's first process, it receives only the signals that it handles: now none.
signal.signal(signal.SIGINT, signal.SIG_DFL)
with tempfile.TemporaryDirectory(prefix="thinkfold-") as scratch:
    status = supervise(sys.stdin.buffer.readline(), scratch)
os._exit(status)
`;

/** Python's arguments. */
export const SUPERVISOR_ARGS = ["-I", "-S", "-B", "-c", SUPERVISOR];

export function supervisedEnding(exitCode: number): ProcessExit | undefined {
  return (["ok", "error", "timeout"] as const).find((ending) => EXIT_CODES[ending] === exitCode);
}
