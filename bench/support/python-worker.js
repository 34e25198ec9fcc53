// A peer's Python library, in a process with which we trade lines of JSON.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** `script` is a file's URL, and `needs` what that Python must have installed. It inherits no key and no proxy. */
export function startWorker(python, script, needs) {
  const { PATH, HOME } = process.env;
  const worker = spawn(python, [fileURLToPath(script)], { env: { PATH, HOME }, stdio: ["pipe", "pipe", "inherit"] });
  // A worker that has died is reported by the next read.
  worker.stdin.on("error", () => {});
  const lines = createInterface({ input: worker.stdout })[Symbol.asyncIterator]();
  const send = (message) => worker.stdin.write(`${JSON.stringify(message)}\n`);
  return {
    pid: worker.pid,
    /** While it works it may send `{ replies }`, and gets back what `judge` makes of each. */
    async run(job, judge) {
      send(job);
      for (;;) {
        const { value, done } = await lines.next();
        if (done) throw new Error(`The worker stopped. Has ${python} got ${needs}?`);
        const { replies, ...result } = JSON.parse(value);
        if (!replies) return result;
        send(replies.map(judge));
      }
    },
    stop: () => worker.stdin.end(),
  };
}
