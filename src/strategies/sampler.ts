import type { Branch, Run } from "../core/branch.js";
import type { Candidate } from "../core/result.js";
import type { NumberOption } from "./definition.js";

export interface SampleOptions {
  temperature?: number | undefined;
}

export const SAMPLE_OPTIONS: Record<keyof SampleOptions, NumberOption> = {
  temperature: { summary: "overrides the run's temperature", min: 0, max: 100 },
};

/** Samples of one question: forks of one root, so that the prompt is computed once. */
export class Sampler {
  private readonly root: Branch;
  private answered = false;

  constructor(
    private readonly run: Run,
    private readonly options: SampleOptions = {},
  ) {
    this.root = run.open();
  }

  /** Extends a sample to its end and releases it. A sample that is cut off is made to answer. */
  async complete(branch: Branch = this.root.fork()): Promise<Candidate> {
    const { finish } = await branch.extend({ sampling: { temperature: this.options.temperature } });
    // The scraps of the total cap are too little reasoning to vote beside whole samples.
    const worthForcing = finish === "length" || (finish === "token-limit" && branch.tokens > 0 && !this.answered);
    if (worthForcing && this.run.task.cue) await branch.forceAnswer({ sampling: { temperature: 0 } });
    const candidate = branch.candidate();
    this.answered ||= candidate.answer !== null;
    branch.release();
    return candidate;
  }
}

/** Draws `n` whole samples at once, in launch order. Those for which the total cap left no token are left out. */
export async function sample(run: Run, n: number, options?: SampleOptions): Promise<Candidate[]> {
  const sampler = new Sampler(run, options);
  const candidates = await Promise.all(Array.from({ length: n }, () => sampler.complete()));
  return candidates.filter((candidate) => candidate.tokens > 0);
}
