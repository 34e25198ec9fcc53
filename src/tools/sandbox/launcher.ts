import { clockSeconds, MAX_MEMORY_BYTES, MAX_OPEN_FILES, MAX_SCRATCH_BYTES } from "./limits.js";

/** Written to standard error once the limits are set. Whatever goes wrong before it is the sandbox's fault. */
export const STARTED = "thinkfold: program started\n";

/** No third-party packages and no bytecode files, so that results do not depend on what the machine has installed. */
export const PYTHON_FLAGS = ["-S", "-s", "-B", "-X", "utf8"];

/** A fixed order of sets, so that the same code gives the same output. */
export const PYTHON_ENV = { PYTHONHASHSEED: "0" };

/** SIGPROF from the timer, and SIGKILL from the kernel's limit for a program that ignores the timer. */
export const OUT_OF_TIME_SIGNALS = [27, 9];

/** One line, so that a request cut short by the host's death does not parse and never runs. */
export function request(source: string, seconds: number): string {
  return `${JSON.stringify({ source, seconds, clockSeconds: clockSeconds(seconds) })}\n`;
}

/** Reads a request, lowers its own limits for good, and becomes the program. */
export const LAUNCHER = `
def launch():
    import json, os, site, sys
    request = json.loads(sys.stdin.buffer.readline())
    nothing, writer = os.pipe()
    os.close(writer)
    os.dup2(nothing, 0)
    os.close(nothing)
    site.setquit()
    if os.name == "posix":
        import resource, signal
        os.setsid()
        limits = {
            resource.RLIMIT_CPU: int(request["seconds"]) + 2,
            resource.RLIMIT_FSIZE: ${MAX_SCRATCH_BYTES},
            resource.RLIMIT_NOFILE: ${MAX_OPEN_FILES},
            resource.RLIMIT_NPROC: 0,
            resource.RLIMIT_CORE: 0,
        }
        # macOS refuses a limit on address space.
        if sys.platform != "darwin":
            limits[resource.RLIMIT_AS] = ${MAX_MEMORY_BYTES}
        for name, most in limits.items():
            inherited = resource.getrlimit(name)[1]
            if inherited != resource.RLIM_INFINITY:
                most = min(most, inherited)
            resource.setrlimit(name, (most, most))
        signal.setitimer(signal.ITIMER_PROF, request["seconds"])
    os.write(2, ${JSON.stringify(STARTED)}.encode())
    return compile(request["source"], "<program>", "exec")

exec(globals().pop("launch")())
`;
