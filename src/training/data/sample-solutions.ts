/** Samples solutions to plain questions. Hidden states are recorded during generation, at no extra forward pass. */

import * as z from "zod/mini";
import { guessAnswerFormat } from "../../answers/guess.js";
import type { Question } from "../../datasets/dataset.js";
import { readingTask } from "../../eval/pools/task.js";
import { ANSWER_RULES, rereadReply } from "../../eval/store/reread.js";
import type { LiveBranch } from "../../runtime/live/live-branch.js";
import { onFixedDate } from "../../runtime/prompt.js";
import { allBut } from "../../runtime/warnings.js";
import { execute } from "../../session/execute.js";
import { plan } from "../../session/plan.js";
import { type Session, undeclared } from "../../session/session.js";
import { sum } from "../../stats/mean.js";
import type { ResultCache } from "../../storage/result-cache.js";
import { withoutAnswer } from "../../strategies/definition.js";
import { Sampler } from "../../strategies/sampler.js";
import { seedFor } from "../../support/digest.js";
import { ThinkfoldError } from "../../support/errors.js";
import { type Backbone, stateLengthOf } from "../../verifiers/probe/backbone.js";
import type { FeatureCache } from "../../verifiers/probe/feature-cache.js";
import { sumsOf } from "../../verifiers/probe/pooling.js";
import { whyLost } from "../labelling/labeller.js";
import { isRightAnswer, type SolutionRecord, solutionId } from "./solution.js";

export interface PoolSettings {
  /** The generator and how it samples. */
  session: Session;
  /** Equal for settings that give the same samples. */
  key: string;
  seed: number;
  samples: number;
  resultCache: ResultCache;
  /** Where the generator is the backbone, its states are kept here as it writes. */
  own?: { backbone: Backbone; cache: FeatureCache } | undefined;
}

const drawn = z.array(
  z.object({
    steps: z.array(z.string()),
    delimiter: z.string(),
    answer: z.nullable(z.string()),
    /** Includes the tokens of earlier failed tries. */
    tokens: z.number(),
    estimated: z.optional(z.boolean()),
    /** The `ANSWER_RULES` that read its answer. */
    rules: z.optional(z.number()),
    /** Set if an outage lost the sample: the cause. */
    lost: z.optional(z.string()),
  }),
);
type Drawn = z.infer<typeof drawn>;

const MAX_TRIES = 2;

/** Draws the samples that `before` lacks or has lost. */
async function draw(
  { question, format }: Pick<Question, "question" | "format">,
  before: Drawn,
  settings: PoolSettings,
): Promise<Drawn> {
  const { own, samples } = settings;
  const made = [...before];
  const failed: Drawn = [];
  const strategy = withoutAnswer(async (run) => {
    const sampler = new Sampler(run);
    const delimiter = run.task.stepEnd ?? "\n\n";
    const one = async (index: number): Promise<void> => {
      const branch = sampler.fork() as LiveBranch;
      if (before[index] && before[index].lost === undefined) return branch.release();
      const { answer, tokens, status } = await sampler.complete(branch);
      const steps = status === "failed" ? [] : branch.steps(delimiter);
      const spent = tokens + (before[index]?.tokens ?? 0);
      const sample = { steps: steps.map(({ text }) => text), delimiter, answer, tokens: spent, rules: ANSWER_RULES };
      made[index] = sample;
      if (status === "failed") return void failed.push(sample);
      await own?.cache.put(
        { question, ...sample },
        steps.map((step) => sumsOf(step, stateLengthOf(own.backbone))),
      );
    };
    await Promise.all(Array.from({ length: samples }, (_, index) => one(index)));
  });
  const session: Session = {
    ...onFixedDate(settings.session),
    strategy: undeclared("sample", strategy),
    seed: seedFor(settings.seed, "pool", question),
    muted: allBut("lost-samples"),
    measures: own && { layers: own.backbone.layers },
  };
  const result = await execute(plan(question, session, { format }));
  for (const sample of failed) sample.lost = whyLost(result.warnings);
  return result.usage.estimated ? made.map((sample) => ({ ...sample, estimated: true })) : made;
}

/**
 * Retries lost samples, then fails. Selection depends on the whole pool, so going on without one would make a resumed
 * run choose differently.
 */
async function drawAll(asked: Pick<Question, "question" | "format">, settings: PoolSettings): Promise<Drawn> {
  const { resultCache, key, seed, samples } = settings;
  let made: Drawn = [];
  for (let again = 0, tries = 0; ; again++) {
    const parts = ["samples", key, seed, samples, asked.question, ...(again > 0 ? [again] : [])];
    made = await resultCache.once(parts, drawn, () => {
      tries++;
      return draw(asked, made, settings);
    });
    const cause = made.find(({ lost }) => lost !== undefined)?.lost;
    if (cause === undefined) return made;
    if (tries === MAX_TRIES) throw new ThinkfoldError("upstream-failed", `Sampling was left unfinished. ${cause}`);
  }
}

/** One question's solutions, without duplicates or blanks, and the tokens that all its samples took. */
export async function sampleSolutions(
  asked: Question,
  settings: PoolSettings,
): Promise<{ rows: SolutionRecord[]; tokens: number; estimated: boolean }> {
  const { question, answer: gold, golds, format = guessAnswerFormat(question) } = asked;
  const made = await drawAll({ question, format }, settings);
  const rows = new Map<string, SolutionRecord>();
  const task = readingTask(question, format);
  for (const { steps, delimiter, rules, ...sample } of made) {
    const reply = { ...sample, text: steps.join(delimiter) };
    // Whether it was cut off is not stored, so it is read as if it were: one that had no answer gains none.
    const answer = rules === ANSWER_RULES ? sample.answer : rereadReply(task, reply, false);
    const id = solutionId(question, steps);
    const correct = isRightAnswer(answer, { gold, golds, format });
    if (steps.length > 0) rows.set(id, { id, question, steps, delimiter, format, gold, golds, correct });
  }
  const tokens = sum(made.map((sample) => sample.tokens));
  return { rows: [...rows.values()], tokens, estimated: made.some(({ estimated }) => estimated) };
}
