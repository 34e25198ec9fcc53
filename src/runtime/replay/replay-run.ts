/**
 * Runs a strategy on recorded samples, one pool for each model. It gives the answer and the bill that a live run
 * would, and a property test holds the two alike.
 */

import { InputError } from "../../support/errors.js";
import { type Random, randomStream } from "../../support/random.js";
import { quote } from "../../support/suggest.js";
import { type Branch, type Capability, GENERATOR, type Run, type ScoreOptions, type Segment } from "../branch.js";
import type { Finish } from "../events.js";
import { stepScores } from "../live/scoring.js";
import type { Task } from "../prompt.js";
import type { Outcome } from "../result.js";
import { type ModelBill, sumUsage, type Usage, usageOf } from "../usage.js";
import { PromptBill, type PromptSharing } from "./prompt-bill.js";
import type { StoredRating } from "./rating.js";
import { needsLiveModel, ReplayBranch, type ReplayHost } from "./replay-branch.js";
import { ReplayClock } from "./replay-clock.js";
import type { InterimAnswer, Sample } from "./sample.js";

/** What an interim answer costs where the recording did not count it. */
export const ESTIMATED_INTERIM_TOKENS = 20;
const UNLIMITED = Number.POSITIVE_INFINITY;

/** One model's samples for one question. */
export interface Recording {
  model: string;
  task: Task;
  /** In the order in which they are drawn. */
  samples: readonly Sample[];
  promptTokens: number;
  /** The model was a server, which bills every request its whole prompt. */
  billsEachRequest?: boolean | undefined;
  sharing?: PromptSharing | undefined;
  /** What every sample was recorded with. */
  offers?: readonly Capability[] | undefined;
  /** Stands in for an interim answer that was not recorded, or throws. */
  missingInterim(sample: Sample, at: number): InterimAnswer;
  /** What the verifier said of a whole sample, or throws. */
  rating?(sample: Sample, options: ScoreOptions): StoredRating;
  onWholeScore?(name: string): void;
}

export interface Replayed {
  outcome: Outcome;
  usage: Usage;
  /** Those that its bill includes. */
  ratings: StoredRating[];
  /** A server's count of its prompts was not recorded: it went on from a partial reply, or its samples shared one. */
  isPromptEstimated: boolean;
  /** How many of the generator's samples it began. */
  drawn: number;
}

/** What the models of a replayed run share. */
interface Shared {
  clock: ReplayClock;
  branches: ReplayBranch[];
  /** Those that were asked for, each once. */
  ratings: Map<unknown, StoredRating>;
  random: Random;
  on(model: string): Run;
}

class ReplayModel implements ReplayHost {
  readonly name: string;
  readonly task: Task;
  readonly isRemote: boolean;
  readonly usage = sumUsage([]);
  estimated = false;
  drawn = 0;
  readonly prompts: PromptBill;

  constructor(
    private readonly recording: Recording,
    private readonly shared: Shared,
  ) {
    this.name = recording.model;
    this.task = recording.task;
    this.isRemote = recording.billsEachRequest === true;
    this.prompts = new PromptBill(this.usage, recording.promptTokens, recording.sharing);
  }

  /** What the strategy may touch. */
  asRun(): Run {
    const { clock, random, on } = this.shared;
    const { samples, offers, promptTokens } = this.recording;
    return {
      task: this.task,
      on,
      random,
      room: () => ({
        sampleTokens: UNLIMITED,
        totalTokens: UNLIMITED,
        contextTokens: UNLIMITED,
        samples: samples.length,
      }),
      offers: (what) =>
        what === "continuation" || (what === "local" && !this.isRemote) || (offers?.includes(what) ?? false),
      open: (prompt) => {
        if (prompt !== undefined && prompt !== this.task.prompt) throw needsLiveModel("answer another prompt");
        if (!this.isRemote) this.usage.promptTokens += promptTokens;
        return this.fork();
      },
      score: async (branch, options = {}) => {
        const { steps, familiarity } = this.rating(branch as ReplayBranch, options);
        return stepScores(steps, familiarity);
      },
      tool: () => Promise.reject(needsLiveModel("use a tool")),
      next: (options) => clock.next(options?.within),
      after: (ticks, act) => clock.after(ticks, act),
    };
  }

  nextSample(): Sample {
    const sample = this.recording.samples[this.drawn++];
    if (sample) return sample;
    throw new InputError("bad-option", `The pool has only ${this.drawn - 1} samples for a question. Lower n.`);
  }

  fork(): Branch {
    const { branches } = this.shared;
    const branch = new ReplayBranch(this, branches.length);
    branches.push(branch);
    return branch;
  }

  interimAnswer(sample: Sample, at: number): InterimAnswer {
    const interim = sample.probes.find((recorded) => recorded.at === at) ?? this.recording.missingInterim(sample, at);
    this.estimated ||= interim.tokens === undefined;
    return { ...interim, tokens: interim.tokens ?? ESTIMATED_INTERIM_TOKENS };
  }

  noteWholeScore(name: string): void {
    this.recording.onWholeScore?.(name);
  }

  launch(
    branch: ReplayBranch,
    tokens: number,
    finish: Finish,
    interim?: InterimAnswer,
    together = false,
  ): Promise<Segment> {
    const { usage, shared } = this;
    const start = shared.clock.now;
    usage.promptTokens += interim?.cueTokens ?? 0;
    if (tokens > 0) usage.calls++;
    if (tokens > 0 && this.isRemote) {
      this.prompts.add(branch.tokens, together, start);
      this.prompts.isEstimate ||= branch.tokens > 0 || interim !== undefined;
    }
    return new Promise((resolve) => {
      branch.running = shared.clock.launch(branch, tokens, (isCancelled) => {
        const made = shared.clock.now - start;
        usage.generatedTokens += made;
        resolve(branch.advance(made, isCancelled ? "released" : finish, interim));
      });
    });
  }

  cancel(branch: ReplayBranch): void {
    this.shared.clock.release(branch, branch.running);
  }

  /** As in a live run, replies with the same text are scored, and paid for, once. */
  private rating({ sample, isWhole }: ReplayBranch, options: ScoreOptions): StoredRating {
    if (!sample || !isWhole || !this.recording.rating) throw needsLiveModel("be scored by a verifier before they end");
    const rating = this.recording.rating(sample, options);
    const isBilled = Boolean(rating.verifierTokens || rating.generatedTokens);
    const key = isBilled ? JSON.stringify([options, sample.written, sample.text]) : rating;
    if (!this.shared.ratings.has(key)) this.shared.ratings.set(key, rating);
    return rating;
  }
}

/** `others` are the pools of the other models, by the names that `run.on` takes. */
export async function replayRun(
  recording: Recording,
  strategy: (run: Run) => Promise<Outcome>,
  others: ReadonlyMap<string, Recording> = new Map(),
): Promise<Replayed> {
  const on = (name: string): Run => {
    const model = models.get(name);
    if (!model) throw needsLiveModel(`answer as ${quote(name)}, which has no pool`);
    return model.asRun();
  };
  const shared: Shared = { clock: new ReplayClock(), branches: [], ratings: new Map(), random: randomStream(0), on };
  const generator = new ReplayModel(recording, shared);
  const models = new Map([[GENERATOR, generator]]);
  for (const [name, pool] of others) models.set(name, new ReplayModel(pool, shared));
  const outcome = await strategy(generator.asRun());
  for (const branch of shared.branches) branch.release();

  const all = [...models.values()];
  const ratings = [...shared.ratings.values()];
  const bills = all.map(({ name, usage }): ModelBill => [name, usage]);
  if (ratings.length > 0) bills.push(["verifier", sumUsage(ratings)]);
  const usage = usageOf(bills, { chainTokens: shared.clock.now, estimated: all.some(({ estimated }) => estimated) });
  const isPromptEstimated = all.some(({ prompts }) => prompts.isEstimate);
  return { outcome, usage, ratings, isPromptEstimated, drawn: generator.drawn };
}
