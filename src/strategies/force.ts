import type { Branch, ForceOptions, Run } from "../core/branch.js";

/**
 * Forces an answer, and insists once. Cut in the middle of a sum, a model may end the line straight after the cue;
 * after the cue and a space it does not. The space is kept for then, because it would split a word's first token.
 */
export async function forceAnswer(run: Run, branch: Branch, options: ForceOptions): Promise<void> {
  const { cue = run.task.cue } = options;
  const { finish, text, tokens } = await branch.forceAnswer(options);
  const isBlank = (finish === "stop" || finish === "end") && text.trim() === "" && branch.candidate().answer === null;
  if (!cue || !isBlank || tokens >= cue.tokens) return;
  await branch.forceAnswer({ ...options, cue: { text: `${cue.text} `, tokens: cue.tokens - tokens } });
}
