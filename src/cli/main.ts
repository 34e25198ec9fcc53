import { CommanderError } from "commander";
import { InputError, messageOf, oneLine } from "../support/errors.js";
import { buildProgram } from "./program.js";

const SIGNAL_STATUS = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 } as const;
/** How long an interrupted download or conversion gets to remove its temporary files. */
const CLEAN_UP_MS = 600;

function statusOf(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  process.stderr.write(`thinkfold: ${oneLine(messageOf(error))}\n`);
  if (process.env.THINKFOLD_DEBUG) console.error(error);
  return error instanceof InputError ? 2 : 1;
}

export async function main(argv: string[]): Promise<void> {
  const interrupted = new AbortController();
  const interruptible = (): AbortSignal => {
    for (const [signal, status] of Object.entries(SIGNAL_STATUS)) {
      process.on(signal, () => {
        process.exitCode = status;
        interrupted.abort();
        setTimeout(() => process.exit(), CLEAN_UP_MS).unref();
      });
    }
    return interrupted.signal;
  };
  // A reader that has seen enough, such as `head`, is no failure.
  process.stdout.on("error", (error: NodeJS.ErrnoException) =>
    process.exit(error.code === "EPIPE" ? 0 : statusOf(error)),
  );
  try {
    await buildProgram(interruptible).parseAsync(argv);
  } catch (error) {
    if (!interrupted.signal.aborted) process.exitCode = statusOf(error);
  }
}
