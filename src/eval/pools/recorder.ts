/** Generates what a pool lacks, and only that: samples, signals on stored samples, and answers at new cuts. */

import type { Branch, ExtendOptions, Run } from "../../runtime/branch.js";
import type { LiveBranch } from "../../runtime/live/live-branch.js";
import { reasoningTokens, writtenUpTo } from "../../runtime/replay/sample.js";
import type { Token } from "../../runtime/text/token.js";
import type { Usage } from "../../runtime/usage.js";
import { sum } from "../../stats/mean.js";
import { forceAnswer } from "../../strategies/force.js";
import { isLost, Sampler } from "../../strategies/sampler.js";
import { InputError, UpstreamError } from "../../support/errors.js";
import { isOutage } from "../execute/failures.js";
import type { QuestionRunner } from "../execute/question-runner.js";
import { ANSWER_RULES } from "../store/reread.js";
import { lacks, type SeriesNeed } from "./needs.js";
import type { Pool, PoolLine, StoredSample } from "./pool.js";
import type { PoolFile } from "./pool-file.js";
import { cacheSharing } from "./sharing.js";

export interface Cut {
  index: number;
  at: number;
}

/** Five decimals keep a file small, and are finer than a model's own rounding. */
function seriesOf(tokens: readonly Token[], signal: SeriesNeed["signal"]): number[] {
  return tokens.flatMap(({ signals }) =>
    signals[signal] === undefined ? [] : Number(Number(signals[signal]).toFixed(5)),
  );
}

function merged(needs: readonly SeriesNeed[]): ExtendOptions {
  return {
    signals: needs.map(({ signal }) => signal),
    signalSettings: Object.assign({}, ...needs.map(({ measure }) => measure.signalSettings)),
  };
}

export class Recorder {
  /** The branches of the samples that it has made, by index. */
  readonly made = new Map<number, LiveBranch>();
  /** The tokens of the samples that the latest `addSamples` stored. */
  private storedTokens = 0;

  constructor(
    private readonly runner: QuestionRunner,
    private readonly file: PoolFile,
    private readonly pool: Pool,
  ) {}

  /**
   * Sample i is the i-th fork of the prompt whenever it is made, so it is the one that a live vote would draw. A lost
   * one leaves a hole, which a later run fills. With fewer than half of the samples left, the question fails.
   */
  async addSamples(count: number, needs: readonly SeriesNeed[]): Promise<void> {
    const missing = Array.from({ length: count }, (_, index) => index).filter((index) => !this.pool.samples[index]);
    if (missing.length === 0) return;
    this.storedTokens = 0;
    const isFirst = this.pool.samples.length === 0;
    // One pass can take one setting of each signal. `addSignals` takes the others.
    const atOnce = needs.filter((need) => needs.find(({ signal }) => signal === need.signal) === need);
    const recordAll = async (run: Run): Promise<void> => {
      const sampler = new Sampler(run);
      const forks = Array.from({ length: count }, () => sampler.fork() as LiveBranch);
      await Promise.all(missing.map((index) => this.record(sampler, forks[index] as LiveBranch, index, atOnce)));
    };
    let generated = 0;
    const onGenerated = (tokens: number): void => {
      generated = tokens;
    };
    try {
      // The pool itself shows which samples are missing, and a later run may fill them in.
      const options = { width: missing.length, onGenerated, muted: ["lost-samples"] } as const;
      const { usage, seconds, warnings } = await this.runner.work(recordAll, options);
      this.noteLoss(usage.generatedTokens);
      this.file.append(this.pool, {
        timing: { tokens: usage.generatedTokens, seconds },
        sharing: this.sharingIn(usage, isFirst),
        ...(usage.estimated && { estimated: true }),
        ...(warnings.length > 0 && { warnings }),
      });
    } catch (error) {
      if (!isOutage(error)) throw error;
      this.noteLoss(generated);
      if (2 * this.present(count) < count) throw error;
    }
    const left = this.present(count);
    if (2 * left < count) throw new UpstreamError(502, `Only ${left} of ${count} samples were not lost.`);
  }

  /** Notes, before the pool grows for `auto`, that every question has this many samples. */
  noteShuffled(count: number): void {
    const shuffled = Math.max(count, this.pool.shuffled ?? this.pool.samples.length);
    if (shuffled !== this.pool.shuffled) this.file.append(this.pool, { shuffled });
  }

  /** Reads stored samples again, token for token, with the signal on. Nothing is drawn. */
  async addSignals(count: number, need: SeriesNeed): Promise<void> {
    const samples = this.pool.samples.slice(0, count);
    if (!samples.some((sample) => lacks(sample, need, this.pool.billsEachRequest))) return;
    // A server would write other tokens than the stored ones.
    if (this.pool.billsEachRequest) {
      const problem = `The stored samples of ${this.runner.underTest.named.name} lack the signal ${need.series}`;
      throw new InputError("unsupported", `${problem}, and a server cannot read them again. Choose another --out.`);
    }
    const reread = async (branch: Branch, sample: StoredSample, index: number): Promise<void> => {
      if (!lacks(sample, need)) return;
      const live = branch as LiveBranch;
      const maxTokens = Math.min(need.tokens, reasoningTokens(sample));
      await live.extend({ ...need.measure, maxTokens }, sample.series.ids);
      const series = { [need.series]: seriesOf(live.history.tokens, need.signal) };
      this.file.append(this.pool, { additions: [{ index, series }] });
      live.release();
    };
    const rereadAll = (run: Run): Promise<unknown> => {
      const root = run.open();
      return Promise.all(samples.map((sample, index) => reread(root.fork(), sample, index)));
    };
    await this.runner.work(rereadAll, { width: samples.length, verified: false });
  }

  /** Gives the model a stored sample up to each cut, and has it answer from there. */
  async addInterimAnswers(cuts: readonly Cut[]): Promise<void> {
    const force = async (run: Run, root: Branch, { index, at }: Cut): Promise<void> => {
      const start = root.fork();
      start.append(writtenUpTo(this.pool.samples[index] as StoredSample, at) ?? "");
      // After a fork the cue is tokenised apart from the sample, as it is live.
      const branch = start.fork() as LiveBranch;
      const inputs = 1 + branch.history.appended.length;
      start.release();
      // The text that was put in counts against the limit for one sample, as it would have if generated.
      const maxTokens = Math.max(0, run.room().sampleTokens - at);
      const cue = run.task.cue && { ...run.task.cue, tokens: Math.min(run.task.cue.tokens, maxTokens) };
      await forceAnswer(run, branch, cue ? { cue, sampling: { temperature: 0 } } : { maxTokens });
      if (isLost(branch)) return;
      const { answer, text, tokens } = branch.candidate();
      const cueTokens = sum(branch.sequence.read.slice(inputs));
      this.file.append(this.pool, { additions: [{ index, probes: [{ at, answer, text, tokens, cueTokens }] }] });
      branch.release();
    };
    const forceAll = (run: Run): Promise<unknown> => {
      const root = run.open();
      return Promise.all(cuts.map((cut) => force(run, root, cut)));
    };
    const { warnings } = await this.runner.work(forceAll, { width: cuts.length, verified: false });
    const isStored = ({ index, at }: Cut): boolean =>
      this.pool.samples[index]?.probes.some((one) => one.at === at) === true;
    if (!cuts.every(isStored)) throw new UpstreamError(502, `An answer could not be forced. ${warnings.join(" ")}`);
  }

  /** Later samples find a cache that the first ones filled, so they say nothing of what a first request pays. */
  private sharingIn(usage: Usage, isFirst: boolean): PoolLine["sharing"] {
    const { underTest, asked } = this.runner;
    const { traits, session, named } = underTest;
    if (!traits?.billsEachRequest) return undefined;
    const temperature = session.temperature ?? named.sampling?.temperature;
    // A server is not asked for several samples at once with either of these.
    const most = temperature === 0 || asked.request?.reply.stop ? 1 : (traits.samplesPerRequest?.() ?? 1);
    const seen = cacheSharing(usage, this.pool.promptTokens);
    const cache = isFirst
      ? seen
      : { ...this.pool.sharing, cachedLater: this.pool.sharing?.cachedLater ?? seen.cachedLater };
    return { ...cache, samplesPerRequest: most };
  }

  private present(count: number): number {
    return this.pool.samples.slice(0, count).filter(() => true).length;
  }

  private noteLoss(generated: number): void {
    const lostTokens = generated - this.storedTokens;
    if (lostTokens > 0) this.file.append(this.pool, { lostTokens });
  }

  private async record(
    sampler: Sampler,
    branch: LiveBranch,
    index: number,
    needs: readonly SeriesNeed[],
  ): Promise<void> {
    const prefix = needs.find(({ tokens }) => Number.isFinite(tokens))?.tokens;
    if (prefix !== undefined) await sampler.begin(branch, prefix, merged(needs));
    await sampler.reason(branch, merged(needs.filter(({ tokens }) => tokens !== prefix)));
    const { tokens, raw } = branch.history;
    const endedItself = branch.last?.finish === "end" && branch.thoughtEnd === undefined;
    const thinkingTokens = branch.thinkingTokens;
    const { answer, text, status, scores, tokens: spent } = await sampler.conclude(branch);
    if (isLost(branch) || status === "failed") return;

    const [promptTokens = 0, ...appended] = branch.sequence.read;
    const billsEachRequest = this.runner.underTest.traits?.billsEachRequest || undefined;
    // A repair is stored as a forced answer is. It reads the prompt and the reply again, which replay bills for a server.
    const isRepaired = spent > branch.tokens;
    const cueTokens = sum(appended) + (isRepaired && !billsEachRequest ? promptTokens + branch.tokens : 0);
    const series = {
      characters: tokens.map((token) => token.text.length),
      ...(tokens[0]?.id === undefined ? {} : { ids: tokens.map(({ id }) => id as number) }),
      selfCertainty: seriesOf(branch.history.tokens, "selfCertainty"),
      ...Object.fromEntries(needs.map((need) => [need.series, seriesOf(tokens, need.signal)])),
    };
    const finish = status === "finished" ? status : "cut-off";
    const sample: PoolLine["samples"][number] = {
      ...{ index, answer, text, tokens: spent, finish, thinkingTokens },
      ...(endedItself && !isRepaired ? {} : { forcedTokens: spent - tokens.length, cueTokens }),
      ...(text.startsWith(raw) ? {} : { written: raw }),
      ...{ scores, series },
    };
    const modelId = this.runner.underTest.traits?.name;
    const line = { modelId, promptTokens, billsEachRequest, rules: ANSWER_RULES, samples: [sample] };
    this.file.append(this.pool, isRepaired ? { ...line, estimated: true } : line);
    this.made.set(index, branch);
    this.storedTokens += spent;
  }
}
