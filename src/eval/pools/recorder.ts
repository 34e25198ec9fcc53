/** Generates what a pool lacks, and only that: samples, signals on stored samples, and answers at new cuts. */
import type { Branch, ExtendOptions, Run } from "../../core/branch.js";
import type { LiveBranch } from "../../core/live-branch.js";
import type { Outcome } from "../../core/result.js";
import type { Token } from "../../core/token.js";
import type { Asked } from "../../datasets/dataset.js";
import { reasoningTokens, writtenUpTo } from "../../models/replay/sample.js";
import { forceAnswer } from "../../strategies/force.js";
import { Sampler } from "../../strategies/sampler.js";
import type { Subject } from "../subject.js";
import { lacks, type Need } from "./needs.js";
import type { Pool, PoolLine, StoredSample } from "./pool.js";
import type { PoolFile } from "./pool-file.js";

export interface Cut {
  index: number;
  at: number;
}

const total = (counts: readonly number[]): number => counts.reduce((sum, count) => sum + count, 0);

/** Five decimals keep a file small, and are finer than a model's own rounding. */
function seriesOf(tokens: readonly Token[], signal: "selfCertainty" | Need["signal"]): number[] {
  return tokens.flatMap(({ signals }) =>
    signals[signal] === undefined ? [] : Number(Number(signals[signal]).toFixed(5)),
  );
}

function merged(needs: readonly Need[]): ExtendOptions {
  return {
    signals: needs.map(({ signal }) => signal),
    signalSettings: Object.assign({}, ...needs.map(({ measure }) => measure.signalSettings)),
  };
}

export class Recorder {
  /** It has used the model. */
  worked = false;

  constructor(
    private readonly subject: Subject,
    private readonly asked: Asked,
    private readonly file: PoolFile,
    private readonly pool: Pool,
  ) {}

  /** Sample i is the i-th fork of the prompt whenever it is made, so it is the one that a live vote would draw. */
  async addSamples(count: number, needs: readonly Need[]): Promise<void> {
    const missing = Array.from({ length: count }, (_, index) => index).filter((index) => !this.pool.samples[index]);
    if (missing.length === 0) return;
    // One pass can take one setting of each signal. `addSignals` takes the others.
    const atOnce = needs.filter((need) => needs.find(({ signal }) => signal === need.signal) === need);
    const { usage, seconds, warnings } = await this.run(async (run) => {
      const sampler = new Sampler(run);
      const forks = Array.from({ length: count }, () => sampler.fork() as LiveBranch);
      await Promise.all(missing.map((index) => this.record(sampler, forks[index] as LiveBranch, index, atOnce)));
    });
    this.file.append(this.pool, {
      timing: { tokens: usage.generatedTokens, seconds },
      ...(warnings.length > 0 && { warnings }),
    });
  }

  /** Reads stored samples again, token for token, with the signal on. Nothing is drawn. */
  async addSignals(count: number, need: Need): Promise<void> {
    const samples = this.pool.samples.slice(0, count);
    if (!samples.some((sample) => lacks(sample, need))) return;
    const reread = async (branch: Branch, sample: StoredSample, index: number): Promise<void> => {
      if (!lacks(sample, need)) return;
      const live = branch as LiveBranch;
      await live.extend(
        { ...need.measure, maxTokens: Math.min(need.tokens, reasoningTokens(sample)) },
        sample.series.ids,
      );
      const series = { [need.series]: seriesOf(live.history.tokens, need.signal) };
      this.file.append(this.pool, { additions: [{ index, series }] });
      live.release();
    };
    await this.run((run) => {
      const root = run.open();
      return Promise.all(samples.map((sample, index) => reread(root.fork(), sample, index)));
    });
  }

  /** Gives the model a stored sample up to each cut, and has it answer from there. */
  async addProbes(cuts: readonly Cut[]): Promise<void> {
    const probe = async (run: Run, root: Branch, { index, at }: Cut): Promise<void> => {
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
      const { answer, text, tokens } = branch.candidate();
      const cueTokens = total(branch.track.read.slice(inputs));
      this.file.append(this.pool, { additions: [{ index, probes: [{ at, answer, text, tokens, cueTokens }] }] });
      branch.release();
    };
    await this.run((run) => {
      const root = run.open();
      return Promise.all(cuts.map((cut) => probe(run, root, cut)));
    });
  }

  private run(work: (run: Run) => Promise<unknown>): ReturnType<Subject["run"]> {
    this.worked = true;
    const run = async (on: Run): Promise<Outcome> => {
      await work(on);
      return { answer: null, text: "" };
    };
    return this.subject.run(this.asked, { spec: "record", options: {}, run });
  }

  private async record(sampler: Sampler, branch: LiveBranch, index: number, needs: readonly Need[]): Promise<void> {
    const prefix = needs.find(({ tokens }) => Number.isFinite(tokens))?.tokens;
    if (prefix !== undefined) await sampler.begin(branch, prefix, merged(needs));
    await sampler.reason(branch, merged(needs.filter(({ tokens }) => tokens !== prefix)));
    const { tokens, raw } = branch.history;
    const endedItself = branch.last?.finish === "end" && branch.thoughtEnd === undefined;
    const thinkingTokens = branch.thinkingTokens;
    const { answer, text, status, scores } = await sampler.conclude(branch);

    const [promptTokens, ...appended] = branch.track.read;
    const series = {
      characters: tokens.map((token) => token.text.length),
      ...(tokens[0]?.id === undefined ? {} : { ids: tokens.map(({ id }) => id as number) }),
      selfCertainty: seriesOf(branch.history.tokens, "selfCertainty"),
      ...Object.fromEntries(needs.map((need) => [need.series, seriesOf(tokens, need.signal)])),
    };
    const sample: PoolLine["samples"][number] = {
      ...{
        index,
        answer,
        text,
        tokens: branch.tokens,
        finish: status === "finished" ? status : "cut-off",
        thinkingTokens,
      },
      ...(endedItself ? {} : { forcedTokens: branch.tokens - tokens.length, cueTokens: total(appended) }),
      ...(text.startsWith(raw) ? {} : { written: raw }),
      ...{ scores, series },
    };
    this.file.append(this.pool, { promptTokens, samples: [sample] });
  }
}
