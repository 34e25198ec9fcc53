/** Has the verifier score the samples of a pool that lack its scores. No sample is drawn again. */

import type { Run, ScoreOptions, Segment, StepScores } from "../../runtime/branch.js";
import { EMPTY_HISTORY } from "../../runtime/live/history.js";
import type { LiveBranch } from "../../runtime/live/live-branch.js";
import { ratingIn, type StoredRating } from "../../runtime/replay/rating.js";
import { reasoningTokens, writtenUpTo } from "../../runtime/replay/sample.js";
import { Sampler } from "../../strategies/sampler.js";
import { InputError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import { paidIn } from "../execute/paid.js";
import type { QuestionRunner } from "../execute/question-runner.js";
import type { Pool, StoredSample } from "./pool.js";
import type { PoolFile } from "./pool-file.js";

/** Its thought and its reply, with any forced answer. */
function wholeText(sample: StoredSample): string {
  const { written, text = "", thinkingTokens, forcedTokens } = sample;
  if (forcedTokens === undefined) return written ?? text;
  return thinkingTokens ? `${writtenUpTo(sample, thinkingTokens)}\n\n${text}` : text;
}

/** Puts a sample's text into a new branch, without the model. */
function fromText(branch: LiveBranch, sample: StoredSample): void {
  const finish = sample.finish === "finished" || sample.answer !== null ? "end" : "length";
  const last: Segment = { text: "", thinking: "", tokens: 0, keptTokens: 0, signals: [], finish };
  branch.history = { ...EMPTY_HISTORY, raw: wholeText(sample), last };
}

export class Rater {
  constructor(
    private readonly runner: QuestionRunner,
    private readonly file: PoolFile,
    private readonly pool: Pool,
  ) {}

  /** `made` holds the branches of the samples that were just generated, with all that was measured on them. */
  async addRatings(count: number, ways: readonly ScoreOptions[], made: ReadonlyMap<number, LiveBranch>): Promise<void> {
    const { verifier } = this.runner.underTest;
    if (!verifier) return;
    const lacking = (index: number): ScoreOptions[] =>
      ways.filter((way) => !ratingIn(this.pool.samples[index] as StoredSample, verifier.key, way));
    const indices = this.pool.samples.slice(0, count).flatMap((_, index) => (lacking(index).length > 0 ? index : []));
    if (indices.length === 0) return;

    if (this.pool.verifiers[verifier.key] === undefined) {
      this.file.append(this.pool, { verifiers: { [verifier.key]: verifier.name } });
    }
    const branches = new Map([...made, ...(await this.restore(indices.filter((index) => !made.has(index))))]);
    const asked = new Map<string, Promise<StoredRating>>();
    const rate = async (index: number, way: ScoreOptions): Promise<void> => {
      const branch = branches.get(index) as LiveBranch;
      const key = JSON.stringify([way, branch.history.raw, branch.last?.finish]);
      if (!asked.has(key)) asked.set(key, this.rating(branch, way, verifier.key));
      const rating = await (asked.get(key) as Promise<StoredRating>);
      this.file.append(this.pool, { additions: [{ index, ratings: [rating] }] });
    };
    // Every score that is paid for is stored, even if another fails.
    const settled = await Promise.allSettled(indices.flatMap((index) => lacking(index).map((way) => rate(index, way))));
    for (const one of settled) if (one.status === "rejected") throw one.reason;
  }

  /** A run for each sample gives each its own bill, so that any n of them can be charged. */
  private async rating(branch: LiveBranch, way: ScoreOptions, verifier: string): Promise<StoredRating> {
    let steps: StepScores = [];
    const score = async (run: Run): Promise<void> => {
      steps = await run.score(branch, way);
    };
    const { usage, seconds, warnings } = await this.runner.work(score, { width: 1 });
    const fresh = warnings.filter((warning) => !this.pool.warnings?.includes(warning));
    if (fresh.length > 0) this.file.append(this.pool, { warnings: [...(this.pool.warnings ?? []), ...fresh] });
    const { verifierTokens, generatedTokens, estimated } = usage;
    const scores = { steps: [...steps], familiarity: steps.familiarity };
    const paid = paidIn(usage, this.runner.underTest.prices);
    const bill = { seconds, verifierTokens, generatedTokens, paid, estimated: estimated || undefined };
    return { verifier, stepEnd: way.stepEnd, whole: way.whole || undefined, ...scores, ...bill };
  }

  /** Branches that hold stored samples. For a verifier that looks at tokens, the model reads them again. */
  private async restore(indices: readonly number[]): Promise<Map<number, LiveBranch>> {
    const branches = new Map<number, LiveBranch>();
    if (indices.length === 0) return branches;
    const restoreAll = async (run: Run): Promise<void> => {
      const sampler = new Sampler(run);
      // Sample i was the i-th fork, whose seed a long forced answer depends on.
      const forks = Array.from({ length: Math.max(...indices) + 1 }, () => sampler.fork() as LiveBranch);
      const restoreOne = async (index: number): Promise<void> => {
        const [branch, sample] = [forks[index] as LiveBranch, this.pool.samples[index] as StoredSample];
        branches.set(index, branch);
        if (!this.runner.underTest.verifierReadsTokens) return fromText(branch, sample);
        if (!sample.series.ids) throw this.cannotRescore();
        await branch.extend({ maxTokens: reasoningTokens(sample) }, sample.series.ids);
        await sampler.conclude(branch);
      };
      await Promise.all(indices.map(restoreOne));
    };
    await this.runner.work(restoreAll, { width: indices.length });
    return branches;
  }

  private cannotRescore(): InputError {
    const { verifier, named } = this.runner.underTest;
    return new InputError(
      "unsupported",
      `The verifier ${quote(verifier?.name ?? "")} scores tokens as they are made, and ${named.name} cannot read its stored samples again. Choose another --out.`,
    );
  }
}
