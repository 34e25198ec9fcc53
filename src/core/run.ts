import { Account, type Limits } from "./account.js";
import type { Branch, Room, Run, ScoreOptions } from "./branch.js";
import { Clock } from "./clock.js";
import { Deadline } from "./deadline.js";
import { RunDesk } from "./desk.js";
import { messageOf } from "./errors.js";
import type { ProgressEvent } from "./events.js";
import { misuse } from "./extend-options.js";
import { isComplete } from "./history.js";
import { answerAllowance, Ledger } from "./ledger.js";
import { type BranchHost, LiveBranch } from "./live-branch.js";
import { type Connection, type Measures, type Sampling, withOverrides } from "./model.js";
import type { Prompt, ReasoningEffort, Task } from "./prompt.js";
import { FREE, type Prices, Purse } from "./purse.js";
import { deriveSeed, randomStream } from "./random.js";
import type { Outcome, Usage } from "./result.js";
import { noVerifier, Scoring } from "./scoring.js";
import { asOneStep } from "./steps.js";
import type { Verifier } from "./verifier.js";

export interface RunSettings {
  task: Task;
  sampling: Sampling;
  seed: number;
  /** For one sample. */
  maxTokens: number;
  /** For all that the question generates. */
  maxTotalTokens?: number | undefined;
  maxSeconds?: number | undefined;
  prices?: Prices | undefined;
  /** For the question, in the currency of `prices`. */
  maxCost?: number | undefined;
  /** A cap that several questions share. */
  sharedPurse?: Purse | undefined;
  verifier?: Verifier | undefined;
  /** Measured on every token. */
  measures?: Measures | undefined;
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
  /** The cap on cost did. */
  costLimited: boolean;
  /** The time limit did. */
  timedOut: boolean;
  /** From the model and the verifier, and about lost samples. */
  warnings: string[];
}

const LONG_ANSWER_TOKENS = 1024;
/** Even where replies need no allowance, a judge needs a few tokens to name its choice. */
const LEAST_TOTAL_ALLOWANCE = 8;

/** Made once: a stack trace for every question would cost a busy server dearly. */
const RUN_IS_OVER = misuse("This run is over. A strategy must finish its work before it returns.");

type Waiter = (branch: Branch | undefined) => void;

class LiveRun {
  private readonly account: Account;
  private desk: RunDesk | undefined;
  private scoring: Scoring | undefined;
  private readonly clock: Clock;
  private readonly host: BranchHost;
  private readonly branches: LiveBranch[] = [];
  /** Ended extends that `next()` has not reported yet, oldest first. */
  private readonly ended = new Set<LiveBranch>();
  private readonly waiters = new Set<Waiter>();
  private readonly rejecters = new Set<(error: unknown) => void>();
  private closed: { reason: unknown } | undefined;
  private roots = 0;
  private judgeLimited = false;

  constructor(
    private readonly connection: Connection,
    private readonly settings: RunSettings,
    /** Those of the question that it serves, where it is a judge's run. */
    within?: Limits,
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
    const forces = connection.traits.continues !== false;
    const answerTokens = forces ? (task.cue?.tokens ?? (reasonsFirst ? LONG_ANSWER_TOKENS : 0)) : 0;
    // On a server a forced answer is a new request, whose time cannot be told from that of a token.
    const answersQuickly = connection.traits.billsEachRequest ? !forces : task.cue !== undefined;
    const deadline = maxSeconds === undefined ? undefined : new Deadline(maxSeconds, answersQuickly);
    const allowance = answerAllowance(maxTotalTokens, Math.max(answerTokens, LEAST_TOTAL_ALLOWANCE));
    const { prices = FREE, maxCost, sharedPurse } = settings;
    const limits = within ?? { ledger: new Ledger(maxTotalTokens, allowance), purse: new Purse(maxCost), sharedPurse };
    this.account = new Account(limits, prices, connection.usage);
    this.clock = new Clock({ connection, account: this.account, deadline, emit, fail: (error) => this.close(error) });
    this.host = {
      task,
      traits: connection.traits,
      sampling,
      maxTokens,
      answerTokens,
      trace: settings.trace,
      measures: settings.measures,
      clock: this.clock,
      emit,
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
      score: (branch, options) => this.score(branch, options),
      // Branches and judges take the indices below this one.
      random: randomStream(deriveSeed(this.settings.seed, 2 ** 32)),
    };
    const work = async (): Promise<Outcome> => {
      signal?.throwIfAborted();
      this.openVerifier();
      const loading = this.scoring?.ready();
      if (loading) await loading;
      const outcome = await strategy(run);
      for (const branch of this.branches) branch.release();
      await this.clock.settled();
      return outcome;
    };
    try {
      const outcome = await this.pending<Outcome>((resolve) => void work().then(resolve, (error) => this.close(error)));
      return this.finished(outcome);
    } finally {
      signal?.removeEventListener("abort", abort);
      this.close(RUN_IS_OVER);
    }
  }

  private room(): Room {
    const contextTokens = this.connection.traits.contextTokens ?? Number.POSITIVE_INFINITY;
    return { sampleTokens: this.settings.maxTokens, totalTokens: this.account.freeTokens, contextTokens };
  }

  private open(prompt: Prompt = this.settings.task.prompt): Branch {
    if (this.closed) throw this.closed.reason;
    if (!Array.isArray(prompt.messages) || prompt.messages.length === 0) {
      throw misuse("open() needs a prompt of the form { messages: [{ role, content }] }.");
    }
    const { thinking = this.settings.thinking, reasoningEffort = this.settings.reasoningEffort } = prompt;
    const track = this.connection.open({ ...prompt, thinking, reasoningEffort });
    return new LiveBranch(this.host, track, prompt, deriveSeed(this.settings.seed, this.roots++));
  }

  private openVerifier(): void {
    const { verifier, prices = FREE, task, sampling, seed } = this.settings;
    if (!verifier) return;
    const { limits } = this.account;
    let consulted = 0;
    this.desk = new RunDesk(limits, prices, (connection, own, work) => {
      const settings: RunSettings = {
        ...own,
        task: { ...task, cue: undefined, fence: undefined },
        sampling: withOverrides(sampling, connection.traits.sampling),
        // Branches take the indices from 0 up.
        seed: deriveSeed(seed, 2 ** 31 + consulted++),
      };
      const strategy = (run: Run): Promise<Outcome> => work(run).then(() => ({ answer: null, text: "" }));
      return new LiveRun(connection, settings, limits).perform(strategy).then(({ limited, costLimited }) => {
        this.judgeLimited ||= limited;
        this.clock.costLimited ||= costLimited;
      });
    });
    this.scoring = new Scoring(verifier, this.desk, this.connection.traits);
    this.host.measures = { ...this.host.measures, ...this.scoring.measures };
  }

  private score(branch: Branch, options: ScoreOptions = {}): Promise<number[]> {
    const { scoring, settings } = this;
    if (!scoring) throw noVerifier();
    if (!(branch instanceof LiveBranch)) throw misuse("score() needs a branch of this run.");
    const { stepEnd: delimiter = settings.task.stepEnd ?? "\n\n", whole } = options;
    if (typeof delimiter !== "string" || delimiter === "") throw misuse("score() needs a non-empty stepEnd.");
    const steps = whole ? asOneStep(branch.steps(delimiter), delimiter) : branch.steps(delimiter);
    const { question } = settings.task;
    const scores = scoring.score({
      question,
      steps,
      delimiter,
      finished: isComplete(branch.last),
      prompt: branch.prompt,
    });
    return this.pending((resolve, reject) => void scores.then(resolve, reject));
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

  private pending<Value>(
    start: (resolve: (value: Value) => void, reject: (error: unknown) => void) => void,
  ): Promise<Value> {
    const promise = new Promise<Value>((resolve, reject) => {
      if (this.closed) throw this.closed.reason;
      this.rejecters.add(reject);
      start((value) => {
        this.rejecters.delete(reject);
        resolve(value);
      }, reject);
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
    this.desk?.close(reason);
    this.scoring?.close();
    for (const reject of this.rejecters) reject(reason);
  }

  private finished(outcome: Outcome): Finished {
    const { clock, connection, desk } = this;
    const costLimited = desk?.limited || (clock.costLimited && (clock.limited.size > 0 || this.judgeLimited));
    const [cause] = clock.lost.values();
    const lost = `${clock.lost.size === 1 ? "A sample was" : `${clock.lost.size} samples were`} lost, and charged`;
    return {
      outcome,
      usage: this.usage(),
      limited: costLimited || this.judgeLimited || clock.limited.size > 0,
      costLimited,
      timedOut: clock.timedOut.size > 0,
      warnings: [
        ...(connection.warnings ?? []),
        ...(desk?.warnings ?? []),
        ...(clock.lost.size > 0 ? [`${lost}: ${messageOf(cause)}`] : []),
      ],
    };
  }

  private usage(): Usage {
    const { promptTokens, cachedTokens, estimated = false } = this.connection.usage;
    const { ledger, purse } = this.account.limits;
    return {
      promptTokens,
      cachedTokens,
      generatedTokens: ledger.spent,
      verifierTokens: this.desk?.usage.verifierTokens ?? 0,
      chainTokens: this.clock.now,
      calls: this.clock.calls,
      estimated: estimated || (this.desk?.usage.estimated ?? false),
      ...(this.settings.prices || purse.spent > 0 ? { cost: purse.spent } : {}),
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
