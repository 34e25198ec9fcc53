import { deriveSeed, randomStream } from "../../support/random.js";
import type { Branch, Capability, Role, Run, RunLimits, ScoreOptions, StepScores } from "../branch.js";
import type { ProgressEvent } from "../events.js";
import { misuse } from "../extend-options.js";
import { type Limits, limitReached } from "../limits/account.js";
import { CostBudget, FREE, type Prices } from "../limits/cost-budget.js";
import { Deadline } from "../limits/deadline.js";
import { answerReserve, Ledger } from "../limits/ledger.js";
import { lossWarning } from "../loss-warning.js";
import { type Connection, type Measures, type Sampling, withOverrides } from "../model.js";
import type { Prompt, ReasoningEffort, Task } from "../prompt.js";
import type { Outcome, Usage } from "../result.js";
import { asOneStep, stepsOf } from "../text/steps.js";
import type { RunTool, ToolName } from "../tools.js";
import type { Verifier } from "../verifier.js";
import type { Attempts } from "./dispatcher.js";
import { isComplete } from "./history.js";
import { LiveBranch } from "./live-branch.js";
import { answerTokensOf, type ModelSlot, openSlot, type RunContext, type RunModel } from "./model-slot.js";
import { noVerifier, Scoring } from "./scoring.js";
import { RunVerifierContext } from "./verifier-context.js";

export interface RunSettings {
  task: Task;
  sampling: Sampling;
  seed: number;
  /** For one sample. May be infinite. */
  maxTokens: number;
  /** For all that the question generates. */
  maxTotalTokens?: number | undefined;
  maxSeconds?: number | undefined;
  prices?: Prices | undefined;
  /** For the question, in the currency of `prices`. */
  maxCost?: number | undefined;
  /** A cap that several questions share. */
  sharedBudget?: CostBudget | undefined;
  verifier?: Verifier | undefined;
  /** Writes what is opened in the role of critic or judge. The run closes its connection. */
  critic?: RunModel | undefined;
  tools?: Partial<Record<ToolName, RunTool>> | undefined;
  /** Measured on every token. */
  measures?: Measures | undefined;
  thinking?: boolean | undefined;
  reasoningEffort?: ReasoningEffort | undefined;
  date?: Prompt["date"];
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

/** Even where replies need no allowance, a judge needs a few tokens to name its choice. */
const MIN_TOTAL_ALLOWANCE = 8;

/** Made once: a stack trace for every question would cost a busy server dearly. */
const RUN_IS_OVER = misuse("This run is over. A strategy must finish its work before it returns.");

const MAX_TIMER_MS = 2 ** 31 - 1;

type Waiter = (branch: Branch | undefined) => void;

class LiveRun {
  private readonly generator: ModelSlot;
  private readonly critic: ModelSlot;
  /** Each model once. */
  private readonly seats: ModelSlot[];
  private readonly attempts: Attempts = { begun: new Set(), lost: new Map() };
  private readonly deadline: Deadline | undefined;
  private toolTimedOut = false;
  private toolsOver: AbortController | undefined;
  private desk: RunVerifierContext | undefined;
  private scoring: Scoring | undefined;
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
    const { critic, prices = FREE, maxCost, sharedBudget } = settings;
    const { traits } = connection;
    // On a server a forced answer is a new request, whose time cannot be told from that of a token.
    const answersQuickly = traits.billsEachRequest ? traits.continues === false : task.cue !== undefined;
    const answerTokens = answerTokensOf(task, traits, settings);
    const allowance = answerReserve(maxTotalTokens, Math.max(answerTokens, MIN_TOTAL_ALLOWANCE));
    this.deadline = maxSeconds === undefined ? undefined : new Deadline(maxSeconds, answersQuickly);
    const table: RunContext = {
      task,
      asked: settings,
      attempts: this.attempts,
      limits: within ?? {
        ledger: new Ledger(maxTotalTokens, allowance),
        costBudget: new CostBudget(maxCost),
        sharedBudget,
      },
      deadline: this.deadline,
      emit,
      fail: (error) => this.close(error),
      adopt: (branch) => this.branches.push(branch) - 1,
      markEnded: (branch, ended) => this.markEnded(branch, ended),
      pending: (start) => this.pending(start),
    };
    this.generator = openSlot({ connection, sampling, maxTokens, prices }, table, settings);
    this.critic = critic ? openSlot({ ...critic, prices: critic.prices ?? prices }, table) : this.generator;
    this.seats = critic ? [this.generator, this.critic] : [this.generator];
  }

  async perform(strategy: (run: Run) => Promise<Outcome>): Promise<Finished> {
    const { signal, task } = this.settings;
    const abort = (): void => this.close(signal?.reason);
    signal?.addEventListener("abort", abort);
    const run: Run = {
      task,
      room: (role) => this.room(role),
      offers: (what, role) => this.offers(what, role),
      open: (prompt, role) => this.open(prompt, role),
      tool: (name, input) => this.tool(name, input),
      next: (options) => this.next(options?.within),
      after: (ticks, act) => {
        if (!(ticks >= 0)) throw misuse(`after() needs ticks to be at least 0, not ${ticks}.`);
        return this.generator.clock.setAlarm(Math.ceil(ticks), act);
      },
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
      for (const { clock } of this.seats) await clock.settled();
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

  private seatOf(role: Role = "generator"): ModelSlot {
    if (role === "generator") return this.generator;
    if (role === "critic" || role === "judge") return this.critic;
    throw misuse("A role is generator, critic or judge.");
  }

  private room(role?: Role): RunLimits {
    const { host, account } = this.seatOf(role);
    const contextTokens = host.traits.contextTokens ?? Number.POSITIVE_INFINITY;
    return {
      sampleTokens: host.maxTokens,
      totalTokens: account.freeTokens,
      contextTokens,
      samples: Number.POSITIVE_INFINITY,
    };
  }

  private offers(what: Capability, role?: Role): boolean {
    const { traits } = this.seatOf(role).host;
    if (what === "continuation") return traits.continues !== false;
    if (what === "deep") return traits.signals.includes(what) && !traits.billsEachRequest;
    return what === "verifier" ? this.scoring !== undefined : Object.hasOwn(this.settings.tools ?? {}, what);
  }

  private open(prompt: Prompt = this.settings.task.prompt, role?: Role): Branch {
    if (this.closed) throw this.closed.reason;
    if (!Array.isArray(prompt.messages) || prompt.messages.length === 0) {
      throw misuse("open() needs a prompt of the form { messages: [{ role, content }] }.");
    }
    const { connection, host } = this.seatOf(role);
    const { thinking = this.settings.thinking, reasoningEffort = this.settings.reasoningEffort } = prompt;
    const track = connection.open({ ...prompt, thinking, reasoningEffort, date: this.settings.date });
    return new LiveBranch(host, track, prompt, deriveSeed(this.settings.seed, this.roots++));
  }

  private tool(name: ToolName, input: string): Promise<string> {
    const { tools = {} } = this.settings;
    const tool = Object.hasOwn(tools, name) ? tools[name] : undefined;
    if (!tool) throw misuse(`This question has no tool named ${name}. Ask run.offers() first.`);
    if (typeof input !== "string") throw misuse("tool() needs a string as its input.");
    this.toolsOver ??= new AbortController();
    const { signal } = this.toolsOver;
    return this.pending((resolve, reject) => {
      const overdue = (): void => {
        this.toolTimedOut = true;
        reject(limitReached(`The time limit came before ${name} had finished.`));
      };
      const alarm = this.deadline && setTimeout(overdue, Math.min(this.deadline.leftMs, MAX_TIMER_MS));
      void tool(input, signal)
        .then(resolve, reject)
        .finally(() => clearTimeout(alarm));
    });
  }

  private openVerifier(): void {
    const { verifier, prices = FREE, task, sampling, seed } = this.settings;
    if (!verifier) return;
    const { limits } = this.generator.account;
    let consulted = 0;
    this.desk = new RunVerifierContext(limits, prices, (connection, own, work) => {
      const settings: RunSettings = {
        ...own,
        date: this.settings.date,
        task: { ...task, cue: undefined, fence: undefined },
        sampling: withOverrides(sampling, connection.traits.sampling),
        // Branches take the indices from 0 up.
        seed: deriveSeed(seed, 2 ** 31 + consulted++),
      };
      const strategy = (run: Run): Promise<Outcome> => work(run).then(() => ({ answer: null, text: "" }));
      return new LiveRun(connection, settings, limits).perform(strategy).then(({ limited, costLimited }) => {
        this.judgeLimited ||= limited;
        this.generator.clock.costLimited ||= costLimited;
      });
    });
    this.scoring = new Scoring(verifier, this.desk, this.connection.traits);
    const { host } = this.generator;
    host.measures = { ...host.measures, ...this.scoring.measures };
  }

  private score(reply: Branch | string, options: ScoreOptions = {}): Promise<StepScores> {
    const { scoring, settings } = this;
    if (!scoring) throw noVerifier();
    // The branch that wrote a text also knows its tokens, which some verifiers read.
    const branch = typeof reply === "string" ? this.branches.find(({ text }) => text === reply) : reply;
    if (typeof reply !== "string" && !(branch instanceof LiveBranch))
      throw misuse("score() needs a branch of this run.");
    const { stepEnd: delimiter = settings.task.stepEnd ?? "\n\n", whole } = options;
    if (typeof delimiter !== "string" || delimiter === "") throw misuse("score() needs a non-empty stepEnd.");
    const written =
      branch instanceof LiveBranch
        ? { steps: branch.steps(delimiter), finished: isComplete(branch.last), prompt: branch.prompt }
        : { steps: stepsOf(reply as string, [], delimiter), finished: true, prompt: settings.task.prompt };
    const steps = whole ? asOneStep(written.steps, delimiter) : written.steps;
    const scores = scoring.score({ ...written, question: settings.task.question, steps, delimiter });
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
      const clearAlarm = this.generator.clock.setAlarm(Math.ceil(within), () => {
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
      if (branch === undefined && this.seats.some(({ clock }) => clock.busy)) return;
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
    for (const { clock, connection } of this.seats) {
      clock.stop();
      connection.close();
    }
    this.toolsOver?.abort(reason);
    this.desk?.close(reason);
    this.scoring?.close();
    for (const reject of this.rejecters) reject(reason);
  }

  private finished(outcome: Outcome): Finished {
    const { seats, desk, judgeLimited } = this;
    const clocks = seats.map(({ clock }) => clock);
    const heldBack = judgeLimited || clocks.some(({ limited }) => limited.size > 0);
    const costLimited = desk?.limited || (heldBack && clocks.some((clock) => clock.costLimited));
    const causes = [...this.attempts.lost.values()];
    return {
      outcome,
      usage: this.usage(),
      limited: costLimited || heldBack,
      costLimited,
      timedOut: this.toolTimedOut || clocks.some(({ timedOut }) => timedOut.size > 0),
      warnings: [
        ...seats.flatMap(({ connection }) => [...(connection.warnings ?? [])]),
        ...(desk?.warnings ?? []),
        ...(causes.length > 0 ? [lossWarning(causes)] : []),
      ],
    };
  }

  private usage(): Usage {
    const { seats, desk } = this;
    const total = (count: (seat: ModelSlot) => number): number => seats.reduce((sum, each) => sum + count(each), 0);
    const { ledger, costBudget } = this.generator.account.limits;
    return {
      promptTokens: total(({ connection }) => connection.usage.promptTokens),
      cachedTokens: total(({ connection }) => connection.usage.cachedTokens),
      generatedTokens: ledger.spent,
      verifierTokens: desk?.usage.verifierTokens ?? 0,
      // A critic and a generator take turns.
      chainTokens: total(({ clock }) => clock.now),
      calls: total(({ clock }) => clock.calls),
      estimated: seats.some(({ connection }) => connection.usage.estimated) || (desk?.usage.estimated ?? false),
      ...(this.settings.prices || costBudget.spent > 0 ? { cost: costBudget.spent } : {}),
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
