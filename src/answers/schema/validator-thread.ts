/**
 * Checks values against schemas on other threads. Patterns, formats and references can take exponential time, and a
 * schema may come from a server's client, while the main thread has other requests to serve.
 */
import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { OutputUnit } from "@cfworker/json-schema";
import { Queue } from "../../support/queue.js";

export const MAX_VALIDATION_SECONDS = 1;
export const MAX_ERRORS = 100;
/** Several, so that one slow schema does not hold up the others. */
const MAX_THREADS = 4;

/** The validator's errors, or why it gave up. */
export type Checked = { errors: OutputUnit[] } | { failure: { name: string; message: string } };

/** Text, and not a file, so that it is found wherever this module has been put. */
const PROGRAM = `
const { parentPort, workerData } = require("node:worker_threads");
const { Script } = require("node:vm");
const { Validator } = require(workerData.library);
const script = new Script("work()");
let last = {};
parentPort.on("message", ({ schema, value }) => {
  globalThis.work = () => {
    if (last.schema !== schema) last = { schema, validator: new Validator(JSON.parse(schema), "2020-12", false) };
    return last.validator.validate(JSON.parse(value)).errors.slice(0, ${MAX_ERRORS});
  };
  try {
    parentPort.postMessage({ errors: script.runInThisContext({ timeout: ${MAX_VALIDATION_SECONDS * 1000} }) });
  } catch ({ name, message }) {
    parentPort.postMessage({ failure: { name, message } });
  }
});`;

const queue = new Queue(MAX_THREADS);
const idle: Worker[] = [];

function start(): Worker {
  const library = createRequire(import.meta.url).resolve("@cfworker/json-schema");
  // The program's own flags, such as --input-type, are not for this one.
  return new Worker(PROGRAM, { eval: true, execArgv: [], workerData: { library } });
}

/** `schema` and `value` are JSON text. */
export function checkOnThread(schema: string, value: string): Promise<Checked> {
  return queue.run(async () => {
    const worker = idle.pop() ?? start();
    worker.ref();
    worker.postMessage({ schema, value });
    const [checked] = await once(worker, "message");
    worker.unref();
    idle.push(worker);
    return checked as Checked;
  });
}
