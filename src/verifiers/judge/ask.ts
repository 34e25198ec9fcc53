import type { Run } from "../../runtime/branch.js";
import type { Finish } from "../../runtime/events.js";
import { isComplete } from "../../runtime/live/history.js";
import { type ModelTraits, type SamplingOptions, willThink } from "../../runtime/model.js";
import { judgePrompt, readJudgement } from "./prompt.js";

const JUDGE_SAMPLING = { temperature: 0.5, topP: 0.95 };
const THINKING_TOKENS = 8192;
const TOKENS_PER_STEP = 128;

export interface JudgeCase {
  question: string;
  steps: readonly string[];
  /** How many of the steps have been found sound already. */
  checked?: number | undefined;
}

export interface Judgement {
  /** From 0, or -1 for none. Undefined when the reply cannot be read. */
  firstWrong: number | undefined;
  finish: Finish;
}

/** The judge's token limit. A server's model always gets room to think, because it may think without showing it. */
export function judgeTokens(traits: ModelTraits, { steps, checked = 0 }: JudgeCase): number {
  const { weights, contextTokens } = traits;
  const wanted = weights && !willThink(traits) ? TOKENS_PER_STEP * (steps.length - checked + 1) : THINKING_TOKENS;
  return Math.min(wanted, THINKING_TOKENS, Math.floor((contextTokens ?? Number.POSITIVE_INFINITY) / 2));
}

/** `configured` is the user's own sampling for this model. */
export async function askJudge(run: Run, asked: JudgeCase, configured: SamplingOptions = {}): Promise<Judgement> {
  const { question, steps, checked } = asked;
  const branch = run.open({ messages: [{ role: "user", content: judgePrompt(question, steps, checked) }] });
  const { temperature = JUDGE_SAMPLING.temperature, topP = JUDGE_SAMPLING.topP } = configured;
  const segment = await branch.extend({ sampling: { ...configured, temperature, topP } });
  // A reply that was cut off may end in half a number, or have been about to change its mind.
  const firstWrong = isComplete(segment) ? readJudgement(branch.text, steps.length, checked) : undefined;
  return { firstWrong, finish: segment.finish };
}
