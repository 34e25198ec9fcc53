/**
 * One judge, as in ActPRM, or several that vote on each step, as in UniversalPRM (Tan et al., 2025, arXiv 2502.11520).
 * Ours all get the same prompt.
 */

import * as z from "zod/mini";
import { performRun } from "../../runtime/live/run.js";
import { blamedOn } from "../../runtime/live/scoring.js";
import { withOverrides } from "../../runtime/model.js";
import { DEFAULT_SAMPLING } from "../../session/defaults.js";
import { withoutAnswer } from "../../strategies/definition.js";
import { digest, seedFor } from "../../support/digest.js";
import { buildTask } from "../../task/task.js";
import { askJudge, judgeTokens } from "../../verifiers/judge/ask.js";
import { judgePrompt } from "../../verifiers/judge/prompt.js";
import type { ReachedModel } from "../../verifiers/model-source.js";
import { reach } from "../../verifiers/traits.js";
import type { SolutionRecord } from "../data/solution.js";
import { nullIfTooLong } from "./known.js";
import { type Labeller, type LabellerSettings, labelCost, labelCostOf, totalCostOf } from "./labeller.js";

const judgeResult = z.extend(labelCost, { verdict: z.nullable(z.int()) });
type JudgeResult = z.infer<typeof judgeResult>;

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

async function runJudge(
  judge: ReachedModel,
  solution: SolutionRecord,
  seed: number,
  signal?: AbortSignal,
): Promise<JudgeResult> {
  const task = buildTask([{ role: "user", content: solution.question }], { format: { type: "free" }, examples: false });
  const sampling = withOverrides(DEFAULT_SAMPLING, judge.traits.sampling);
  const settings = { task, sampling, seed, signal, maxTokens: judgeTokens(judge.traits, solution) };
  let verdict: number | null = null;
  try {
    const ask = withoutAnswer(async (run) => {
      verdict = (await askJudge(run, solution, judge.sampling)).firstWrong ?? null;
    });
    const { usage } = await performRun(await judge.model.connect({ signal }), settings, ask);
    return { verdict, ...labelCostOf(usage) };
  } catch (error) {
    return { verdict: nullIfTooLong(error), tokens: 0, promptTokens: 0 };
  }
}

export async function judgeLabeller(names: string[], settings: LabellerSettings): Promise<Labeller> {
  const { models, seed, resultCache, signal } = settings;
  const blaming =
    (name: string) =>
    (error: unknown): never => {
      signal?.throwIfAborted();
      throw blamedOn(name, error, "judge");
    };
  const judges: (ReachedModel & { name: string })[] = [];
  for (const name of names) judges.push({ name, ...(await reach(models, name, { signal }).catch(blaming(name))) });
  const wording = judgePrompt("", []);
  return {
    id: `judge#${digest([judges.map(({ id, sampling }) => [id, sampling]), wording, seed])}`,
    unit: "tokens",
    check: () => {},
    maxTokens: (solution) => judges.reduce((sum, { traits }) => sum + judgeTokens(traits, solution), 0),
    async label(solution) {
      const asked = judges.map((judge, index) =>
        resultCache
          .once(["judged", judge.id, judge.sampling, wording, seed, index, solution.id], judgeResult, () =>
            runJudge(judge, solution, seedFor(seed, solution.id, `judge ${index}`), signal),
          )
          .catch(blaming(judge.name)),
      );
      // Every reply that is paid for is kept, even if another judge fails.
      await Promise.allSettled(asked);
      const labels = await Promise.all(asked);
      return { verdict: majority(labels.map(({ verdict }) => verdict)), ...totalCostOf(labels) };
    },
  };
}
