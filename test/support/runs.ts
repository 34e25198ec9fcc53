/** The one place where tests build a run, so that a new setting is one edit. */

import { type Script, ScriptedModel } from "../../src/models/scripted.js";
import type { Run } from "../../src/runtime/branch.js";
import { performRun } from "../../src/runtime/live/run.js";
import type { RunSettings } from "../../src/runtime/live/settings.js";
import type { GenerateRequest, Model, ModelTraits, Sequence } from "../../src/runtime/model.js";
import type { Prompt } from "../../src/runtime/prompt.js";
import { handleFor } from "../../src/session/handles.js";
import { buildTask } from "../../src/task/task.js";

export const QUESTION = "What is 6 times 7?";
export const PLAIN_SAMPLING = { temperature: 1, topP: 1, topK: 0, minP: 0 };

export const taskOf = (format, question = QUESTION) =>
  buildTask([{ role: "user", content: question }], { format, examples: false });

/** A reply that costs this many tokens, its end-of-text token included. */
export const replyOf = (tokens: number) => Array.from({ length: tokens - 1 }, () => " w");

export const modelWithLengths = (lengths: number[]) => new ScriptedModel(lengths.map(replyOf));

/** Runs `body` as a strategy, and gives what it returned as `value` beside the bill. */
export async function runOn<Value>(
  model: Model,
  body: (run: Run) => Promise<Value>,
  settings: Partial<RunSettings> = {},
) {
  let value: Value | undefined;
  const { usage, limited } = await performRun(
    await model.connect({}),
    { task: taskOf({ type: "number" }), sampling: PLAIN_SAMPLING, seed: 1, maxTokens: 1000, ...settings },
    async (run) => {
      value = await body(run);
      return { answer: null, text: "" };
    },
  );
  return { value: value as Value, usage, limited };
}

/** Opens `count` branches and starts them all, without waiting. */
export function launch(run: Run, count: number, options = {}) {
  const branches = Array.from({ length: count }, () => run.open());
  return { branches, segments: branches.map((branch) => branch.extend(options)) };
}

/** The ids of the running branches, in the order in which `next()` reports them. */
export async function endingOrder(run: Run) {
  const ids: number[] = [];
  for (let branch = await run.next(); branch; branch = await run.next()) ids.push(branch.id);
  return ids;
}

/** A model for `solve()` that notes what reaches it. `traits` stand in for those of a real model. */
export function watchedModel(script: Script, traits: Partial<ModelTraits> = {}) {
  const prompts: Prompt[] = [];
  const requests: GenerateRequest[] = [];
  const watch = (track: Sequence): Sequence => {
    const [generate, fork] = [track.generate.bind(track), track.fork.bind(track)];
    track.fork = () => watch(fork());
    track.generate = (request, listener) => {
      requests.push(request);
      generate(request, listener);
    };
    return track;
  };
  const connect = async () => {
    const connection = await new ScriptedModel(script).connect();
    const open = (prompt: Prompt) => {
      prompts.push(prompt);
      return watch(connection.open(prompt));
    };
    return { ...connection, traits: { ...connection.traits, ...traits }, open };
  };
  return handleFor({ connect }, { name: "watched", prompts, requests });
}
