/**
 * Runs a strategy on recorded samples. It keeps the live run's token clock and bill, but jumps from one ending to the
 * next instead of ticking, which is what makes a pool of long traces quick. A test holds the two runs alike.
 */

import { InputError } from "../../support/errors.js";
import { randomStream } from "../../support/random.js";
import type { Branch, Capability, Finish, Run, RunLimits, ScoreOptions, Segment } from "../branch.js";
import { stepScores } from "../live/scoring.js";
import type { Prompt, Task } from "../prompt.js";
import type { Outcome, Usage } from "../result.js";
import type { StoredRating } from "./rating.js";
import { needsLiveModel, ReplayBranch, type ReplayHost, type Stretch } from "./replay-branch.js";
import type { InterimAnswer, Sample } from "./sample.js";
import { TickQueue } from "./tick-queue.js";

/** What an interim answer costs where the recording did not count it. */
export const ESTIMATED_PROBE_TOKENS = 20;
const UNLIMITED = Number.POSITIVE_INFINITY;

export interface Recording {
  task: Task;
  /** In the order in which they are drawn. */
  samples: readonly Sample[];
  promptTokens: number;
  /** The model was a server, which bills every request its whole prompt. */
  billsEachRequest?: boolean | undefined;
  /** What every sample was recorded with. */
  offers?: readonly Capability[] | undefined;
  /** For `run.random`. */
  seed?: number | undefined;
  /** Stands in for an interim answer that was not recorded, or throws. */
  missingProbe(sample: Sample, at: number): InterimAnswer;
  /** What the verifier said of a whole sample, or throws. */
  rating?(sample: Sample, options: ScoreOptions): StoredRating;
  onWholeScore?(name: string): void;
}

interface Waiter {
  tick: number;
  resolve(branch: Branch | undefined): void;
}

class ReplayRun implements ReplayHost {
  readonly task: Task;
  readonly isRemote: boolean;
  readonly usage: Usage;
  readonly branches: ReplayBranch[] = [];
  /** Those that were asked for, each once. */
  readonly ratings = new Map<unknown, StoredRating>();
  resumed = false;
  drawn = 0;
  private readonly queue = new TickQueue<Stretch>();
  private readonly ended = new Set<ReplayBranch>();
  private waiters: Waiter[] = [];
  private readonly alarms = new Set<{ tick: number; act(): void }>();
  private running = 0;
  private launched = 0;
  private scheduled = false;

  constructor(private readonly recording: Recording) {
    this.task = recording.task;
    this.isRemote = recording.billsEachRequest === true;
    const promptTokens = recording.billsEachRequest ? 0 : recording.promptTokens;
    const bill = { promptTokens, cachedTokens: 0, generatedTokens: 0, verifierTokens: 0 };
    this.usage = { ...bill, chainTokens: 0, calls: 0, estimated: false };
  }

  /** What the strategy may touch. */
  door(): Run {
    const samples = this.recording.samples.length;
    const room = (): RunLimits => ({
      sampleTokens: UNLIMITED,
      totalTokens: UNLIMITED,
      contextTokens: UNLIMITED,
      samples,
    });
    const open = (prompt?: Prompt): Branch => {
      if (prompt !== undefined && prompt !== this.task.prompt) throw needsLiveModel("answer another prompt");
      return this.fork();
    };
    const score: Run["score"] = async (branch, options = {}) => {
      const { steps, familiarity } = this.rating(branch as ReplayBranch, options);
      return stepScores(steps, familiarity);
    };
    const random = randomStream(this.recording.seed ?? 0);
    const offers: Run["offers"] = (what) => what === "continuation" || (this.recording.offers?.includes(what) ?? false);
    const tool: Run["tool"] = () => Promise.reject(needsLiveModel("use a tool"));
    const next: Run["next"] = (options) => this.next(options?.within ?? UNLIMITED);
    const after: Run["after"] = (ticks, act) => {
      const alarm = { tick: this.usage.chainTokens + Math.ceil(ticks), act };
      this.alarms.add(alarm);
      return () => void this.alarms.delete(alarm);
    };
    return { task: this.task, room, offers, open, score, tool, random, next, after };
  }

  nextSample(): Sample {
    const sample = this.recording.samples[this.drawn++];
    if (sample) return sample;
    throw new InputError("bad-option", `The pool has only ${this.drawn - 1} samples for a question. Lower n.`);
  }

  fork(): Branch {
    const branch = new ReplayBranch(this, this.branches.length);
    this.branches.push(branch);
    return branch;
  }

  probe(sample: Sample, at: number): InterimAnswer {
    const probe = sample.probes.find((recorded) => recorded.at === at) ?? this.recording.missingProbe(sample, at);
    this.usage.estimated ||= probe.tokens === undefined;
    return { ...probe, tokens: probe.tokens ?? ESTIMATED_PROBE_TOKENS };
  }

  noteWholeScore(name: string): void {
    this.recording.onWholeScore?.(name);
  }

  launch(branch: ReplayBranch, tokens: number, finish: Finish, probe?: InterimAnswer): Promise<Segment> {
    const start = this.usage.chainTokens;
    this.usage.promptTokens += probe?.cueTokens ?? 0;
    if (tokens > 0) this.usage.calls++;
    if (tokens > 0 && this.recording.billsEachRequest) {
      this.usage.promptTokens += this.recording.promptTokens + branch.tokens;
      this.resumed ||= branch.tokens > 0 || probe !== undefined;
    }
    this.ended.delete(branch);
    this.running++;
    this.schedule();
    return new Promise((resolve) => {
      branch.running = { tick: start + tokens, order: this.launched++, branch, start, finish, probe, resolve };
      this.queue.add(branch.running);
    });
  }

  cancel(branch: ReplayBranch): void {
    this.ended.delete(branch);
    if (branch.running) this.end(branch.running, "released");
  }

  /** As in a live run, replies with the same text are scored, and paid for, once. */
  private rating({ sample, isWhole }: ReplayBranch, options: ScoreOptions): StoredRating {
    if (!sample || !isWhole || !this.recording.rating) throw needsLiveModel("be scored by a verifier before they end");
    const rating = this.recording.rating(sample, options);
    const isBilled = Boolean(rating.verifierTokens || rating.generatedTokens);
    const key = isBilled ? JSON.stringify([options, sample.written, sample.text]) : rating;
    if (this.ratings.has(key)) return rating;
    this.ratings.set(key, rating);
    this.usage.verifierTokens += rating.verifierTokens ?? 0;
    this.usage.generatedTokens += rating.generatedTokens ?? 0;
    return rating;
  }

  private end({ branch, start, probe, resolve }: Stretch, finish: Finish): void {
    const tokens = this.usage.chainTokens - start;
    this.usage.generatedTokens += tokens;
    this.running--;
    resolve(branch.advance(tokens, finish, probe));
  }

  private next(within: number): Promise<Branch | undefined> {
    return new Promise((resolve) => {
      this.waiters.push({ tick: this.usage.chainTokens + Math.ceil(within), resolve });
      this.wakeWaiters();
    });
  }

  private wakeWaiters(): void {
    this.waiters = this.waiters.filter(({ tick, resolve }) => {
      const [branch] = this.ended;
      if (!branch && this.running > 0 && tick > this.usage.chainTokens) return true;
      if (branch) this.ended.delete(branch);
      resolve(branch);
      return false;
    });
  }

  /** A tick that is asked for from a microtask runs once all microtasks have: the strategy has then had its say. */
  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    void Promise.resolve().then(this.afterMicrotasks);
  }

  private readonly afterMicrotasks = (): void => process.nextTick(this.jump);

  private readonly jump = (): void => {
    const { queue, usage } = this;
    this.scheduled = false;
    while (queue.first && queue.first.branch.running !== queue.first) queue.removeFirst();
    if (queue.first) {
      usage.chainTokens = this.waiters.reduce((tick, other) => Math.min(tick, other.tick), queue.first.tick);
      for (const { tick } of this.alarms) usage.chainTokens = Math.min(usage.chainTokens, tick);
    }
    for (let stretch = queue.first; stretch?.tick === usage.chainTokens; stretch = queue.first) {
      queue.removeFirst();
      if (stretch.branch.running !== stretch) continue;
      this.end(stretch, stretch.finish);
      this.ended.add(stretch.branch);
    }
    for (const alarm of this.alarms) if (alarm.tick <= usage.chainTokens && this.alarms.delete(alarm)) alarm.act();
    if (this.waiters.length > 0) this.wakeWaiters();
    if (queue.first) this.schedule();
  };
}

export interface Replayed {
  outcome: Outcome;
  usage: Usage;
  /** Those that its bill includes. */
  ratings: StoredRating[];
  /** It went on from a partial reply on a server, whose count of such a prompt was not recorded. */
  resumed: boolean;
  /** How many samples it began. */
  drawn: number;
}

export async function replayRun(recording: Recording, strategy: (run: Run) => Promise<Outcome>): Promise<Replayed> {
  const run = new ReplayRun(recording);
  const outcome = await strategy(run.door());
  for (const branch of run.branches) branch.release();
  return { outcome, usage: run.usage, ratings: [...run.ratings.values()], resumed: run.resumed, drawn: run.drawn };
}
