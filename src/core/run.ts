import type { Branch, Room, Run } from "./branch.js";
import { Clock } from "./clock.js";
import { Deadline } from "./deadline.js";
import type { ProgressEvent } from "./events.js";
import { misuse } from "./extend-options.js";
import { answerAllowance, Ledger } from "./ledger.js";
import { type BranchHost, LiveBranch } from "./live-branch.js";
import type { Connection, Measures, Sampling } from "./model.js";
import type { Prompt, ReasoningEffort, Task } from "./prompt.js";
import { deriveSeed } from "./random.js";
import type { Outcome, Usage } from "./result.js";

export interface RunSettings {
  task: Task;
  sampling: Sampling;
  seed: number;
  /** For one sample. */
  maxTokens: number;
  /** For all that the question generates. */
  maxTotalTokens?: number | undefined;
  maxSeconds?: number | undefined;
  thinking?: boolean | undefined;
  reasoningEffort?: ReasoningEffort | undefined;
  /** Reads every token through this lens, and gives each candidate its history. */
  trace?: Measures["lens"];
  signal?: AbortSignal | undefined;
  onEvent?: ((event: ProgressEvent) => void) | undefined;
}

export interface Finished {
  outcome: Outcome;
  usage: Usage;
  /** The total cap held some branch back. */
  limited: boolean;
  /** The time limit did. */
  timedOut: boolean;
}

const LONG_ANSWER_TOKENS = 1024;
/** Even where replies need no allowance, a judge needs a few tokens to name its choice. */
const LEAST_TOTAL_ALLOWANCE = 8;

type Waiter = (branch: Branch | undefined) => void;

class LiveRun {
  private readonly ledger: Ledger;
  private readonly clock: Clock;
  private readonly host: BranchHost;
  private readonly branches: LiveBranch[] = [];
  /** Ended extends that `next()` has not reported yet, oldest first. */
  private readonly ended = new Set<LiveBranch>();
  private readonly waiters = new Set<Waiter>();
  private readonly rejecters = new Set<(error: unknown) => void>();
  private closed: { reason: unknown } | undefined;
  private roots = 0;

  constructor(
    private readonly connection: Connection,
    private readonly settings: RunSettings,
  ) {
    const { task, sampling, maxTokens, maxTotalTokens = Number.POSITIVE_INFINITY, maxSeconds, onEvent } = settings;
    const emit = (event: ProgressEvent): void => {
      // A listener runs inside the model's step, which other questions share: its error must fail this run alone.
      try {
        if (!this.closed) onEvent?.(event);
      } catch (error) {
        this.close(error);
      }
    };
    const reasonsFirst = task.fence !== undefined || (connection.traits.thinking && settings.thinking !== false);
    const answerTokens = task.cue?.tokens ?? (reasonsFirst ? LONG_ANSWER_TOKENS : 0);
    const deadline = maxSeconds === undefined ? undefined : new Deadline(maxSeconds, task.cue !== undefined);
    const allowance = answerAllowance(maxTotalTokens, Math.max(answerTokens, LEAST_TOTAL_ALLOWANCE));
    this.ledger = new Ledger(maxTotalTokens, allowance);
    this.clock = new Clock(connection, this.ledger, emit, (error) => this.close(error), deadline);
    this.host = {
      task,
      traits: connection.traits,
      sampling,
      maxTokens,
      answerTokens,
      trace: settings.trace,
      clock: this.clock,
      adopt: (branch) => this.branches.push(branch) - 1,
      markEnded: (branch, ended) => this.markEnded(branch, ended),
      pending: (start) => this.pending(start),
    };
  }

  async perform(strategy: (run: Run) => Promise<Outcome>): Promise<Finished> {
    const { signal, task } = this.settings;
    const abort = (): void => this.close(signal?.reason);
    signal?.addEventListener("abort", abort);
    const run: Run = {
      task,
      room: () => this.room(),
      open: (prompt) => this.open(prompt),
      next: (options) => this.next(options?.within),
    };
    const work = async (): Promise<Outcome> => {
      signal?.throwIfAborted();
      const outcome = await strategy(run);
      for (const branch of this.branches) branch.release();
      await this.clock.settled();
      return outcome;
    };
    try {
      const outcome = await this.pending<Outcome>((resolve) => void work().then(resolve, (error) => this.close(error)));
      const { limited, timedOut } = this.clock;
      return { outcome, usage: this.usage(), limited: limited.size > 0, timedOut: timedOut.size > 0 };
    } finally {
      signal?.removeEventListener("abort", abort);
      this.close(misuse("This run is over. A strategy must finish its work before it returns."));
    }
  }

  private room(): Room {
    const contextTokens = this.connection.traits.contextTokens ?? Number.POSITIVE_INFINITY;
    return { sampleTokens: this.settings.maxTokens, totalTokens: this.ledger.free, contextTokens };
  }

  private open(prompt: Prompt = this.settings.task.prompt): Branch {
    if (this.closed) throw this.closed.reason;
    if (!Array.isArray(prompt.messages) || prompt.messages.length === 0) {
      throw misuse("open() needs a prompt of the form { messages: [{ role, content }] }.");
    }
    const { thinking = this.settings.thinking, reasoningEffort = this.settings.reasoningEffort } = prompt;
    const track = this.connection.open({ ...prompt, thinking, reasoningEffort });
    return new LiveBranch(this.host, track, deriveSeed(this.settings.seed, this.roots++));
  }

  private next(within = Number.POSITIVE_INFINITY): Promise<Branch | undefined> {
    if (!(within >= 0)) throw misuse(`next() needs within to be at least 0, not ${within}.`);
    return this.pending((resolve) => {
      const waiter: Waiter = (branch) => {
        this.waiters.delete(waiter);
        clearAlarm();
        resolve(branch);
      };
      const clearAlarm = this.clock.setAlarm(Math.ceil(within), () => {
        // An extend that ends on the last tick is still in time.
        this.wakeWaiters();
        if (this.waiters.has(waiter)) waiter(undefined);
      });
      this.waiters.add(waiter);
      this.wakeWaiters();
    });
  }

  private markEnded(branch: LiveBranch, ended: boolean): void {
    if (ended) this.ended.add(branch);
    else this.ended.delete(branch);
    if (this.waiters.size > 0) queueMicrotask(() => this.wakeWaiters());
  }

  private wakeWaiters(): void {
    for (const waiter of this.waiters) {
      const [branch] = this.ended;
      if (branch === undefined && this.clock.busy) return;
      if (branch !== undefined) this.ended.delete(branch);
      waiter(branch);
    }
  }

  private pending<Value>(start: (resolve: (value: Value) => void) => void): Promise<Value> {
    const promise = new Promise<Value>((resolve, reject) => {
      if (this.closed) throw this.closed.reason;
      this.rejecters.add(reject);
      start((value) => {
        this.rejecters.delete(reject);
        resolve(value);
      });
    });
    // A strategy that follows its branches through next() never awaits their extends.
    promise.catch(() => {});
    return promise;
  }

  private close(reason: unknown): void {
    if (this.closed) return;
    this.closed = { reason };
    this.clock.stop();
    this.connection.close();
    for (const reject of this.rejecters) reject(reason);
  }

  private usage(): Usage {
    return {
      ...this.connection.usage,
      generatedTokens: this.ledger.spent,
      verifierTokens: 0,
      chainTokens: this.clock.now,
      calls: this.clock.calls,
      estimated: false,
    };
  }
}

/** Runs a strategy on one question, and closes the connection whatever happens. */
export function performRun(
  connection: Connection,
  settings: RunSettings,
  strategy: (run: Run) => Promise<Outcome>,
): Promise<Finished> {
  return new LiveRun(connection, settings).perform(strategy);
}
