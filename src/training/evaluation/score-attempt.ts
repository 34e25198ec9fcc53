/**
 * Scores one solution from a file. Each gets its own verifier context, so that its token usage is stored with its
 * scores.
 */

import * as z from "zod/mini";
import { CostBudget } from "../../runtime/limits/cost-budget.js";
import { Ledger } from "../../runtime/limits/ledger.js";
import { performRun } from "../../runtime/live/run.js";
import { Scoring } from "../../runtime/live/scoring.js";
import { RunVerifierContext } from "../../runtime/live/verifier-context.js";
import { withOverrides } from "../../runtime/model.js";
import { FREE, type Prices } from "../../runtime/usage.js";
import type { Verifier } from "../../runtime/verifier.js";
import { DEFAULT_SAMPLING } from "../../session/defaults.js";
import { withoutAnswer } from "../../strategies/definition.js";
import { seedFor } from "../../support/digest.js";
import { buildTask } from "../../task/task.js";
import type { Attempt } from "./trials.js";

export const scored = z.object({
  scores: z.array(z.number()),
  familiarity: z.optional(z.number()),
  verifierTokens: z.number(),
  generatedTokens: z.number(),
  estimated: z.boolean(),
  warnings: z.array(z.string()),
});
export type ScoredAttempt = z.infer<typeof scored>;

export interface ScoringSetup {
  verifier: Verifier;
  prices?: Prices | undefined;
  /** For all the solutions together. */
  costBudget: CostBudget;
  signal?: AbortSignal | undefined;
}

/** The cache key of an attempt's scores, apart from the verifier's id. */
export const contentOf = ({ question, steps, delimiter, finished }: Attempt): unknown[] => [
  question,
  steps,
  delimiter,
  finished,
];

export async function scoreAttempt(
  attempt: Attempt,
  { verifier, prices = FREE, costBudget, signal }: ScoringSetup,
): Promise<ScoredAttempt> {
  const { question, delimiter, finished } = attempt;
  const task = buildTask([{ role: "user", content: question }], { format: { type: "free" }, examples: false });
  const limits = {
    ledger: new Ledger(Number.POSITIVE_INFINITY, 0),
    costBudget: new CostBudget(),
    sharedBudget: costBudget,
  };
  let [consulted, generatedTokens] = [0, 0];
  const context = new RunVerifierContext(limits, prices, async (connection, own, work) => {
    const sampling = withOverrides(DEFAULT_SAMPLING, connection.traits.sampling);
    const seed = seedFor(consulted++, JSON.stringify(contentOf(attempt)));
    const settings = { ...own, task, sampling, seed, sharedBudget: costBudget };
    const { usage } = await performRun(connection, settings, withoutAnswer(work));
    generatedTokens += usage.generatedTokens;
  });
  const scoring = new Scoring(verifier, context, undefined);
  const close = (): void => {
    context.close(signal?.reason);
    scoring.close();
  };
  signal?.addEventListener("abort", close);
  try {
    const steps = attempt.steps.map((text) => ({ text, tokens: [] }));
    const scores = await scoring.score({ question, steps, delimiter, finished, prompt: task.prompt });
    const warnings = [...context.warnings];
    return { scores: [...scores], familiarity: scores.familiarity, ...context.usage, generatedTokens, warnings };
  } finally {
    signal?.removeEventListener("abort", close);
    close();
  }
}
