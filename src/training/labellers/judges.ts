/**
 * One judge, as in ActPRM, or several that vote on each step, as in UniversalPRM (Tan et al., 2025, arXiv 2502.11520).
 * Ours all get the same prompt.
 */
import { withOverrides } from "../../core/model.js";
import { performRun } from "../../core/run.js";
import { digest, seedFor } from "../../eval/digest.js";
import { DEFAULT_SAMPLING } from "../../solve/defaults.js";
import { buildTask } from "../../task/task.js";
import { askJudge, judgeTokens } from "../../verifiers/judge/ask.js";
import { judgePrompt } from "../../verifiers/judge/wording.js";
import type { ReachedModel } from "../../verifiers/model-source.js";
import { traitsOf } from "../../verifiers/traits.js";
import type { Label, Labeller, Worked } from "../worked.js";
import { unlabelledIfTooLong } from "./known.js";
import type { LabellerSettings } from "./settings.js";

type StepLabel = Label & { verdict: number | null };

/**
 * The first step by which most judges have found an error, or -1 when most find none. Null when the vote on some step
 * is tied, or when no more than half of the replies could be read.
 */
export function majority(verdicts: readonly (number | null)[]): number | null {
  const read = verdicts.filter((verdict) => verdict !== null);
  if (2 * read.length <= verdicts.length) return null;
  const ordered = [...read.filter((step) => step >= 0).sort((a, b) => a - b), ...read.filter((step) => step < 0)];
  const middle = ordered[Math.floor(read.length / 2)] as number;
  return ordered[Math.floor((read.length - 1) / 2)] === middle ? middle : null;
}

async function hear(judge: ReachedModel, worked: Worked, seed: number, signal?: AbortSignal): Promise<StepLabel> {
  const task = buildTask([{ role: "user", content: worked.question }], { format: { type: "free" }, examples: false });
  const sampling = withOverrides(DEFAULT_SAMPLING, judge.traits.sampling);
  const settings = { task, sampling, seed, signal, maxTokens: judgeTokens(judge.traits, worked) };
  let verdict: number | null = null;
  try {
    const { usage } = await performRun(await judge.model.connect({ signal }), settings, async (run) => {
      verdict = (await askJudge(run, worked, judge.sampling)).firstWrong ?? null;
      return { answer: null, text: "" };
    });
    return { verdict, tokens: usage.generatedTokens, promptTokens: usage.promptTokens };
  } catch (error) {
    return { verdict: unlabelledIfTooLong(error), tokens: 0, promptTokens: 0 };
  }
}

export async function judgeLabeller(names: string[], { models, seed, signal }: LabellerSettings): Promise<Labeller> {
  const judges: ReachedModel[] = [];
  for (const name of names) {
    const sourced = await models(name);
    judges.push({ ...sourced, traits: await traitsOf(sourced.model, signal) });
  }
  return {
    id: `judge#${digest([judges.map(({ id, sampling }) => [id, sampling]), judgePrompt("", []), seed])}`,
    unit: "tokens",
    check: () => {},
    mostTokens: (worked) => judges.reduce((sum, { traits }) => sum + judgeTokens(traits, worked), 0),
    async label(worked) {
      const labels = await Promise.all(
        judges.map((judge, seat) => hear(judge, worked, seedFor(seed, worked.id, `judge ${seat}`), signal)),
      );
      return billedTogether(majority(labels.map(({ verdict }) => verdict)), labels);
    },
  };
}

export function billedTogether(verdict: Label["verdict"], labels: readonly Label[]): Label {
  return {
    verdict,
    tokens: labels.reduce((sum, { tokens }) => sum + tokens, 0),
    promptTokens: labels.reduce((sum, { promptTokens }) => sum + promptTokens, 0),
  };
}
