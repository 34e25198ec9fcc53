/**
 * Universal self-consistency: where replies cannot be counted, show the model all of them and have it pick the one
 * that agrees best with the rest. Chen et al., "Universal Self-Consistency", arXiv 2311.17311. A judge that names
 * no reply is given the start of that line, and long replies are shortened to fit the context. The samples are
 * independent draws, so we do not shuffle them.
 */

import type { Run } from "../../runtime/branch.js";
import type { Prompt } from "../../runtime/prompt.js";
import type { Candidate } from "../../runtime/result.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { sampling } from "../needs.js";
import { SAMPLE_OPTIONS, type SampleOptions, sample } from "../sampler.js";
import { vote } from "../vote.js";

const CUE = { text: "CHOICE:", tokens: 6 };
const JUDGE_TOKENS = 96;
const GREEDY = { sampling: { temperature: 0 } };

const lastNamed = (verdict: string): string | undefined =>
  [...verdict.matchAll(/CHOICE\W{0,8}(?:reply\W{0,4})?(\d+)/gi)].at(-1)?.[1];

/** The index that the judge's last choice names, if there is such a reply. */
function readChoice(verdict: string, replies: number): number | undefined {
  const named = Number(lastNamed(verdict));
  return named >= 1 && named <= replies ? named - 1 : undefined;
}

/** A reply's conclusion is at its end, so the middle goes. */
function shortened(text: string, share: number): string {
  const half = Math.floor((text.length * share) / 2);
  return share >= 1 ? text : `${text.slice(0, half)} […] ${text.slice(text.length - half)}`;
}

/** A sample's count includes its thought, which the judge is not shown. */
function replyTokens({ text, thinking, tokens }: Candidate): number {
  return thinking ? (tokens * text.length) / (text.length + thinking.length) : tokens;
}

function judgePrompt(run: Run, replies: readonly Candidate[]): Prompt {
  const { contextTokens } = run.room();
  const { question } = run.task;
  // The question's tokens are not known, but they are seldom more than its characters.
  const task = shortened(question, contextTokens / 3 / question.length);
  const tokensEach = contextTokens / 2 / replies.length;
  const listed = replies.map(
    (reply, index) => `Reply ${index + 1}:\n${shortened(reply.text, tokensEach / replyTokens(reply))}`,
  );
  const request =
    "Which reply agrees best with the other replies? Judge by what they conclude, not by their wording. " +
    `End with the line "${CUE.text} " and that reply's number, from 1 to ${replies.length}.`;
  return {
    messages: [{ role: "user", content: [`Task:\n${task}`, ...listed, request].join("\n\n") }],
    thinking: false,
  };
}

async function judge(run: Run, replies: readonly Candidate[]): Promise<number | undefined> {
  const branch = run.open(judgePrompt(run, replies));
  const maxTokens = Math.max(0, Math.min(JUDGE_TOKENS, run.room().sampleTokens - CUE.tokens));
  const { finish } = await branch.extend({ ...GREEDY, maxTokens });
  // A choice at the very end of a reply that was cut may be half a number.
  const whole = finish === "end" ? branch.text : branch.text.replace(/\d+$/, "");
  if (lastNamed(whole) !== undefined) return readChoice(whole, replies.length);
  const { text } = await branch.forceAnswer({ ...GREEDY, cue: CUE });
  return readChoice(CUE.text + text, replies.length);
}

export const universal: StrategyDefinition<SampleOptions & { n: number }> = {
  name: "universal",
  family: "selection",
  summary: "The model picks the reply that agrees best with the others; for free-form text",
  size: { ...sampleCount(8), max: 64 },
  options: SAMPLE_OPTIONS,
  needs: (options) => sampling(options, { isLive: true, worstCase: [{ count: 1, quotes: options.n }] }),
  async run(run, options) {
    const candidates = await sample(run, options.n, options);
    const replies = candidates.filter(({ answer }) => answer !== null);
    if (replies.length < 2) return vote(run, candidates);
    const choice = await judge(run, replies);
    const outcome = vote(run, candidates, { voters: [replies[choice ?? 0] as Candidate] });
    return { ...outcome, warnings: choice === undefined ? ["The judge named no reply, so the first was taken."] : [] };
  },
};
