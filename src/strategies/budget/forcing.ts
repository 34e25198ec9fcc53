/** Holds a thought between a least and a greatest length. For a plain model the reasoning stands in for the thought. */
import type { Branch, ExtendOptions, Run } from "../../runtime/branch.js";
import { fenceState } from "../../runtime/prompt.js";

export interface Budget {
  /** For all rounds of the thought together. */
  tokens: number;
  /** The model is made to think on until its thought is this long. */
  min?: number | undefined;
  /** It is made to think on this many times, however long its thought is. */
  extensions?: number | undefined;
}

/** One token in the vocabularies that we know of. It counts against the budget, but was not generated. */
const THINK_ON = "Wait";

/** Thinks until the model stops with no extension due, or the budget is spent. */
async function think(run: Run, branch: Branch, budget: Budget, options: ExtendOptions): Promise<void> {
  let length = branch.tokens;
  for (let used = 0; ; used++) {
    const isDue = (): boolean => used < (budget.extensions ?? 0) || length < (budget.min ?? 0);
    const delimiter = isDue() ? (branch.thoughtEnd ?? run.task.cue?.text ?? run.task.fence) : undefined;
    const maxTokens = Math.max(0, budget.tokens - length);
    const segment = await branch.extend({ ...options, maxTokens, stop: delimiter === undefined ? [] : [delimiter] });
    length += segment.keptTokens;
    const triedToClose = segment.finish === "stop" || segment.finish === "end";
    if (!triedToClose || !isDue() || budget.tokens - length < 2) {
      if (segment.stopString === undefined) return;
      // The delimiter stands after all, and the reply goes on as if it had not been stopped.
      branch.append(segment.stopString);
      await branch.extend({ ...options, maxTokens: Math.max(0, maxTokens - segment.tokens) });
      return;
    }
    branch.append(branch.thoughtEnd === undefined && !branch.text.endsWith("\n") ? `\n${THINK_ON}` : THINK_ON);
    length++;
  }
}

/** Extends a branch within a budget. An answer that has begun is finished; the caller forces one that has not. */
export async function extendWithin(run: Run, branch: Branch, budget: Budget, options: ExtendOptions): Promise<void> {
  await think(run, branch, budget, options);
  if (branch.last?.finish !== "length" || branch.thoughtEnd !== undefined) return;
  const { cue } = run.task;
  if (branch.thinking !== "" || branch.text === "") {
    if (branch.tokens > 0) await branch.extend(options);
  } else if (cue ? branch.text.includes(cue.text) : fenceState(run.task, branch.text) === "open") {
    await branch.extend({ ...options, maxTokens: cue?.tokens });
  }
}
