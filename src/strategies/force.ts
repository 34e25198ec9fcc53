import type { Branch, ForceOptions, Run } from "../runtime/branch.js";
import { calculates } from "../runtime/text/forced-calculation.js";

/**
 * Forces an answer, and insists once. Cut in the middle of a sum, a model may go on with the sum after the cue, and is
 * then asked for its result. Or it may end the line at once; after the cue and a space it does not. The space is kept
 * for then, because it would split a word's first token.
 */
export async function forceAnswer(run: Run, branch: Branch, options: ForceOptions): Promise<void> {
  const { cue = run.task.cue } = options;
  const { finish, text, tokens } = await branch.forceAnswer(options);
  if (!cue || tokens >= cue.tokens) return;
  const isBlank = (finish === "stop" || finish === "end") && text.trim() === "";
  const again = isBlank ? `${cue.text} ` : finish === "length" && calculates(text) && run.task.resultCue?.text;
  if (!again || branch.candidate().answer !== null) return;
  await branch.forceAnswer({ ...options, cue: { text: again, tokens: cue.tokens - tokens } });
}
