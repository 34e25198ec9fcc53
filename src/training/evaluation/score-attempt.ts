/** Has a verifier score a solution that no run wrote, through a desk of its own, so that its bill is kept with it. */
import * as z from "zod/mini";
import { RunDesk } from "../../core/desk.js";
import { Ledger } from "../../core/ledger.js";
import { withOverrides } from "../../core/model.js";
import { FREE, type Prices, Purse } from "../../core/purse.js";
import { performRun } from "../../core/run.js";
import { Scoring } from "../../core/scoring.js";
import type { Verifier } from "../../core/verifier.js";
import { seedFor } from "../../eval/digest.js";
import { DEFAULT_SAMPLING } from "../../solve/defaults.js";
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
export type Scored = z.infer<typeof scored>;

export interface Bench {
  verifier: Verifier;
  prices?: Prices | undefined;
  /** For all the solutions together. */
  purse: Purse;
  signal?: AbortSignal | undefined;
}

/** All that its scores depend on, the verifier aside. */
export const contentOf = ({ question, steps, delimiter, finished }: Attempt): unknown[] => [
  question,
  steps,
  delimiter,
  finished,
];

export async function scoreAttempt(
  attempt: Attempt,
  { verifier, prices = FREE, purse, signal }: Bench,
): Promise<Scored> {
  const { question, delimiter, finished } = attempt;
  const task = buildTask([{ role: "user", content: question }], { format: { type: "free" }, examples: false });
  const limits = { ledger: new Ledger(Number.POSITIVE_INFINITY, 0), purse: new Purse(), sharedPurse: purse };
  let [consulted, generatedTokens] = [0, 0];
  const desk = new RunDesk(limits, prices, async (connection, own, work) => {
    const sampling = withOverrides(DEFAULT_SAMPLING, connection.traits.sampling);
    const seed = seedFor(consulted++, JSON.stringify(contentOf(attempt)));
    const { usage } = await performRun(
      connection,
      { ...own, task, sampling, seed, sharedPurse: purse },
      async (run) => {
        await work(run);
        return { answer: null, text: "" };
      },
    );
    generatedTokens += usage.generatedTokens;
  });
  const scoring = new Scoring(verifier, desk, undefined);
  const close = (): void => {
    desk.close(signal?.reason);
    scoring.close();
  };
  signal?.addEventListener("abort", close);
  try {
    const steps = attempt.steps.map((text) => ({ text, tokens: [] }));
    const scores = await scoring.score({ question, steps, delimiter, finished, prompt: task.prompt });
    return {
      scores: [...scores],
      familiarity: scores.familiarity,
      ...desk.usage,
      generatedTokens,
      warnings: [...desk.warnings],
    };
  } finally {
    signal?.removeEventListener("abort", close);
    close();
  }
}
