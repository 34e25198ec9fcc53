/** Makes solutions from plain questions. Their states come with them, at no extra forward pass. */
import * as z from "zod/mini";
import { isCorrect } from "../answers/grade.js";
import { guessAnswerFormat } from "../answers/guess.js";
import type { Run } from "../core/branch.js";
import type { LiveBranch } from "../core/live-branch.js";
import type { Outcome } from "../core/result.js";
import type { Question } from "../datasets/dataset.js";
import { seedFor } from "../eval/digest.js";
import type { Memory } from "../eval/store/memory.js";
import type { SolveOptions } from "../solve/options.js";
import { plan } from "../solve/plan.js";
import { carryOut } from "../solve/solve.js";
import { Sampler } from "../strategies/sampler.js";
import { type Backbone, stateLengthOf } from "../verifiers/probe/backbone.js";
import type { FeatureCache } from "../verifiers/probe/feature-cache.js";
import { sumsOf } from "../verifiers/probe/pooling.js";
import { type Worked, workedId } from "./worked.js";

export interface PoolSettings {
  /** The generator and how it samples. */
  options: SolveOptions;
  /** Equal for settings that give the same samples. */
  key: string;
  seed: number;
  samples: number;
  memory: Memory;
  /** Where the generator is the backbone, its states are kept here as it writes. */
  own?: { backbone: Backbone; cache: FeatureCache } | undefined;
}

const drawn = z.array(
  z.object({ steps: z.array(z.string()), delimiter: z.string(), answer: z.nullable(z.string()), tokens: z.number() }),
);

async function draw(
  { question, format }: Pick<Question, "question" | "format">,
  settings: PoolSettings,
): Promise<z.infer<typeof drawn>> {
  const { own, samples } = settings;
  const made: z.infer<typeof drawn> = [];
  const strategy = async (run: Run): Promise<Outcome> => {
    const sampler = new Sampler(run);
    const delimiter = run.task.stepEnd ?? "\n\n";
    const one = async (index: number): Promise<void> => {
      const branch = sampler.fork() as LiveBranch;
      const { answer, tokens, status } = await sampler.complete(branch);
      const steps = status === "failed" ? [] : branch.steps(delimiter);
      const sample = { steps: steps.map(({ text }) => text), delimiter, answer, tokens };
      made[index] = sample;
      await own?.cache.put(
        { question, ...sample },
        steps.map((step) => sumsOf(step, stateLengthOf(own.backbone))),
      );
    };
    await Promise.all(Array.from({ length: samples }, (_, index) => one(index)));
    return { answer: null, text: "" };
  };
  const planned = plan(question, { ...settings.options, strategy, seed: seedFor(settings.seed, "pool", question) });
  const measures = own && { layers: own.backbone.layers };
  await carryOut({ ...planned, format: format ?? planned.format }, (usual) => ({ ...usual, measures }));
  return made;
}

/** One question's solutions, without twins, blanks or lost samples, and the tokens that all its samples took. */
export async function sampleSolutions(
  asked: Question,
  settings: PoolSettings,
): Promise<{ rows: Worked[]; tokens: number }> {
  const { question, answer: gold, format = guessAnswerFormat(question) } = asked;
  const { memory, key, seed, samples } = settings;
  const made = await memory.once(["samples", key, seed, samples, question], drawn, () =>
    draw({ question, format }, settings),
  );
  const rows = new Map<string, Worked>();
  for (const { steps, delimiter, answer } of made) {
    const id = workedId(question, steps);
    const correct = answer !== null && isCorrect(answer, gold, format);
    if (steps.length > 0) rows.set(id, { id, question, steps, delimiter, format, gold, correct });
  }
  return { rows: [...rows.values()], tokens: made.reduce((sum, { tokens }) => sum + tokens, 0) };
}
