import { InputError } from "../core/errors.js";
import { printable } from "../core/printable.js";
import type { EngineOptions } from "../models/local/launch.js";
import { checkEngineOptions, checkSolveOptions, MOST_CHARACTERS } from "../solve/check.js";
import { type LoadedModel, loadModel } from "../solve/models.js";
import type { SolveOptions } from "../solve/options.js";
import { plan } from "../solve/plan.js";
import { solve } from "../solve/solve.js";
import { asFlag } from "./flags.js";
import { Progress } from "./progress.js";
import { showResult } from "./show-result.js";

export interface AskFlags extends SolveOptions, EngineOptions {
  model?: string;
  json?: boolean;
}

async function readQuestion(): Promise<string> {
  if (process.stdin.isTTY) {
    throw new InputError("bad-question", 'There is no question. Ask one: thinkfold ask "What is 6 times 7?"');
  }
  let question = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    question += chunk;
    if (question.length > MOST_CHARACTERS) return question;
  }
  return question.trim();
}

export async function ask(typed: string | undefined, flags: AskFlags, interruptible: () => AbortSignal): Promise<void> {
  const { json, device, threads, cacheTokens, ...options } = flags;
  const engineOptions = { device, threads, cacheTokens };
  checkEngineOptions(engineOptions, asFlag);
  checkSolveOptions(options, asFlag);
  const question = typed ?? (await readQuestion());
  plan(question, options);

  const progress = new Progress();
  const watch = { signal: interruptible(), onEvent: progress.onEvent };
  let model: LoadedModel | undefined;
  try {
    model = await loadModel(options.model, { ...engineOptions, ...watch });
    const result = await solve(question, { ...options, ...watch, model });
    progress.clear();
    process.stdout.write(`${json ? printable(JSON.stringify(result)) : showResult(result)}\n`);
  } finally {
    progress.clear();
    await model?.close();
  }
}
