/** The engine process: answers the host's calls, one at a time, and never outlives it. */
import { promisify } from "node:util";
import { InputError, messageOf, ThinkfoldError } from "../../../support/errors.js";
import { type Library, loadLibrary } from "../native/library.js";
import type { Engine } from "./engine.js";
import type { Answer, Argument, EngineCall, EngineReply, Method } from "./protocol.js";
import type { RowConverter } from "./row-converter.js";

let library: Library;
let engine: Engine;
let converter: RowConverter | undefined;

const handlers: { [M in Method]: (argument: Argument<M>) => Answer<M> | Promise<Answer<M>> } = {
  open(build) {
    library = loadLibrary(build);
    return library.gpus();
  },
  async quantise({ input, output, fileType }) {
    const { llama } = library;
    const params = { ...llama.model_quantize_default_params(), nthread: 1, ftype: fileType };
    if ((await promisify(llama.model_quantize.async)(input, output, params)) === 0) return null;
    throw new ThinkfoldError("engine-failed", `llama.cpp could not quantise: ${library.takeErrors()}. Use a GGUF.`);
  },
  async convertRows(job) {
    converter ??= new (await import("./row-converter.js")).RowConverter(library.ggml);
    await converter.convert(job);
    return null;
  },
  async load(request) {
    engine = await (await import("./engine.js")).loadEngine(library, request);
    return engine.info;
  },
  tokenise: ({ parts, isPrompt }) => engine.tokenise(parts, isPrompt),
  openLens: () => engine.openLens().then(() => null),
  openHiddenStates: () => engine.openHiddenStates().then(() => null),
  step: ({ commands, ready }) => engine.step(commands, ready),
  stats: () => engine.stats(),
};

async function answer({ id, method, argument }: EngineCall): Promise<EngineReply> {
  try {
    return { id, answer: await handlers[method](argument as never) };
  } catch (error) {
    const code = error instanceof ThinkfoldError ? error.code : "engine-failed";
    return { id, error: { code, message: messageOf(error), badInput: error instanceof InputError } };
  }
}

/** A normal exit would wait for native work that is still running. */
function die(): void {
  process.kill(process.pid, "SIGKILL");
}

process.title = "thinkfold-engine";
process.on("disconnect", die);
// Ctrl-C and a service manager's stop reach the whole process group, and what they mean is the host's decision.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
let answered = Promise.resolve();
process.on("message", (call: EngineCall) => {
  answered = answered.then(
    async () => void process.send?.(await answer(call), (error: Error | null) => error && die()),
  );
});
if (!process.connected) die();
