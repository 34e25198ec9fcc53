import { messageOf, UpstreamError } from "../../support/errors.js";
import { deriveSeed, type Random, randomStream } from "../../support/random.js";
import { quote, suggestion } from "../../support/suggest.js";
import {
  type Branch,
  type Capability,
  CRITIC,
  GENERATOR,
  type Run,
  type ScoreOptions,
  type StepScores,
} from "../branch.js";
import type { ProgressEvent } from "../events.js";
import { misuse } from "../extend-options.js";
import { Account, type Limits, limitReached } from "../limits/account.js";
import { CostBudget } from "../limits/cost-budget.js";
import { Deadline } from "../limits/deadline.js";
import { answerReserve, Ledger } from "../limits/ledger.js";
import { OPEN_ENDED } from "../limits/open-ended.js";
import { type Connection, willThink, withOverrides } from "../model.js";
import type { Prompt } from "../prompt.js";
import type { Outcome } from "../result.js";
import { asOneStep, stepsOf } from "../text/steps.js";
import type { ToolName } from "../tools.js";
import { FREE, type ModelBill, sumUsage, type Usage, usageOf } from "../usage.js";
import { coded, type Warning } from "../warnings.js";
import { Clock } from "./clock.js";
import { isComplete } from "./history.js";
import { type BranchHost, LiveBranch } from "./live-branch.js";
import { noVerifier, Scoring } from "./scoring.js";
import { type ConnectedModel, type Finished, type RunSettings, sampleLimitFor } from "./settings.js";
import { RunVerifierContext, type RunWithin } from "./verifier-context.js";

/** Even where replies need no reserve, a judge needs a few tokens to name its choice. */
const MIN_ANSWER_RESERVE = 8;

/** Made once: a stack trace for every question would cost a busy server dearly. */
const RUN_IS_OVER = misuse("This run is over. A strategy must finish its work before it returns.");

const MAX_TIMER_MS = 2 ** 31 - 1;

const LONG_ANSWER_TOKENS = 1024;

type Waiter = (branch: Branch | undefined) => void;

/** The most that a forced answer needs. */
function answerTokensOf({ task, connection: { traits } }: ConnectedModel, settings: RunSettings): number {
  if (traits.continues === false) return 0;
  const reasonsFirst = task.fence !== undefined || willThink(traits, settings);
  return task.cue?.tokens ?? (reasonsFirst ? LONG_ANSWER_TOKENS : 0);
}

function lossWarning(causes: readonly unknown[]): Warning {
  const [cause] = causes;
  const samples = causes.length === 1 ? "A sample was" : `${causes.length} samples were`;
  const loss = `${samples} lost, and charged`;
  const publicMessage = cause instanceof UpstreamError ? `${loss}: ${cause.publicMessage}` : `${loss}.`;
  return { code: "lost-samples", message: `${loss}: ${messageOf(cause)}`, cause, publicMessage };
}

class LiveRun {
  /** By the names that `run.on` takes. */
  private readonly models = new Map<string, BranchHost>();
  private readonly generator: BranchHost;
  private readonly clock: Clock;
  private readonly deadline: Deadline | undefined;
  private readonly random: Random;
  private toolTimedOut = false;
  private toolsOver: AbortController | undefined;
  private verifierContext: RunVerifierContext | undefined;
  private scoring: Scoring | undefined;
  private readonly branches: LiveBranch[] = [];
  /** Ended extends that `next()` has not reported yet, oldest first. */
  private readonly ended = new Set<LiveBranch>();
  private readonly waiters = new Set<Waiter>();
  private readonly rejecters = new Set<(error: unknown) => void>();
  private closed: { reason: unknown } | undefined;
  /** Prompts opened, by model: each then draws the samples that it would alone, and that its pool holds. */
  private readonly roots = new Map<BranchHost, number>();
  private judgeLimited = false;

  constructor(
    connection: Connection,
    private readonly settings: RunSettings,
    /** Where it is a judge's run: the limits of the question that it serves. */
    within?: Limits,
  ) {
    const { maxTotalTokens = Number.POSITIVE_INFINITY, maxSeconds, maxCost, sharedBudget, onEvent } = settings;
    const emit = (event: ProgressEvent): void => {
      // A listener runs inside the model's step, which other questions share: its error must fail this run alone.
      try {
        if (!this.closed) onEvent?.(event);
      } catch (error) {
        this.close(error);
      }
    };
    const { name, task, sampling, maxTokens, maxThinkingTokens, prices = FREE } = settings;
    const generator: ConnectedModel = { name, task, sampling, maxTokens, maxThinkingTokens, connection };
    const { traits } = connection;
    // On a server a forced answer is a new request, whose time cannot be told from that of a token.
    const answersQuickly = traits.billsEachRequest ? traits.continues === false : task.cue !== undefined;
    const reserve = answerReserve(maxTotalTokens, Math.max(answerTokensOf(generator, settings), MIN_ANSWER_RESERVE));
    const limits = within ?? {
      ledger: new Ledger(maxTotalTokens, reserve),
      costBudget: new CostBudget(maxCost),
      sharedBudget,
    };
    this.deadline = maxSeconds === undefined ? undefined : new Deadline(maxSeconds, answersQuickly);
    this.clock = new Clock({
      ledger: limits.ledger,
      deadline: this.deadline,
      emit,
      fail: (error) => this.close(error),
    });
    // Branches and judges take the indices below this one.
    this.random = randomStream(deriveSeed(settings.seed, 2 ** 32));
    const hostOf = (model: ConnectedModel, { trace, measures }: Partial<RunSettings> = {}): BranchHost => ({
      name: model.name || model.connection.traits.name,
      connection: model.connection,
      traits: model.connection.traits,
      task: model.task,
      sampling: model.sampling,
      sampleLimit: () => Math.min(sampleLimitFor(model, model.connection.traits), OPEN_ENDED),
      answerTokens: answerTokensOf(model, settings),
      account: new Account(limits, model.prices ?? prices, model.connection.usage, model.connection.traits.writesCache),
      calls: 0,
      trace,
      measures,
      clock: this.clock,
      emit,
      adopt: (branch) => this.branches.push(branch) - 1,
      markEnded: (branch, ended) => this.markEnded(branch, ended),
      pending: (start) => this.pending(start),
    });
    this.generator = hostOf(generator, settings);
    this.models.set(GENERATOR, this.generator);
    for (const [key, model] of settings.others ?? []) this.models.set(key, hostOf(model));
  }

  async perform(strategy: (run: Run) => Promise<Outcome>): Promise<Finished> {
    const { signal } = this.settings;
    const started = performance.now();
    const abort = (): void => this.close(signal?.reason);
    signal?.addEventListener("abort", abort);
    const work = async (): Promise<Outcome> => {
      signal?.throwIfAborted();
      this.openVerifier();
      const loading = this.scoring?.ready();
      if (loading) await loading;
      const outcome = await strategy(this.runOn(this.generator));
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
      const { ledger, costBudget } = this.generator.account.limits;
      this.settings.onSpent?.({
        usage: this.usage(),
        tokens: ledger.spent + ledger.forfeited,
        cost: costBudget.spent + costBudget.forfeited,
        seconds: (performance.now() - started) / 1000,
      });
    }
  }

  /** What a strategy may touch. */
  private runOn(host: BranchHost): Run {
    return {
      task: host.task,
      on: (name) => this.runOn(this.modelNamed(name)),
      room: () => ({
        sampleTokens: host.sampleLimit(),
        totalTokens: host.account.freeTokens,
        contextTokens: host.traits.contextTokens ?? Number.POSITIVE_INFINITY,
        samples: Number.POSITIVE_INFINITY,
      }),
      offers: (what) => this.offers(what, host),
      open: (prompt = host.task.prompt) => this.open(prompt, host),
      tool: (name, input) => this.tool(name, input),
      next: (options) => this.next(options?.within),
      after: (ticks, act) => {
        if (!(ticks >= 0)) throw misuse(`after() needs ticks to be at least 0, not ${ticks}.`);
        return this.clock.setAlarm(Math.ceil(ticks), act);
      },
      score: (branch, options) => this.score(branch, options),
      random: this.random,
    };
  }

  private modelNamed(name: string): BranchHost {
    const host = this.models.get(name) ?? (name === CRITIC ? this.generator : undefined);
    if (host) return host;
    throw misuse(
      `This run has no model named ${quote(String(name))}. ${suggestion(String(name), [...this.models.keys()])}`,
    );
  }

  private offers(what: Capability, { traits }: BranchHost): boolean {
    if (what === "continuation") return traits.continues !== false;
    if (what === "local") return !traits.billsEachRequest;
    if (what === "deep") return traits.signals.includes(what) && !traits.billsEachRequest;
    return what === "verifier" ? this.scoring !== undefined : Object.hasOwn(this.settings.tools ?? {}, what);
  }

  private open(prompt: Prompt, host: BranchHost): Branch {
    if (this.closed) throw this.closed.reason;
    if (!Array.isArray(prompt.messages) || prompt.messages.length === 0) {
      throw misuse("open() needs a prompt of the form { messages: [{ role, content }] }.");
    }
    const { thinking = this.settings.thinking, reasoningEffort = this.settings.reasoningEffort } = prompt;
    const sequence = host.connection.open({ ...prompt, thinking, reasoningEffort, date: this.settings.date });
    // A critic has no pool, and takes the turns that the generator would without one.
    const counted = host === this.models.get(CRITIC) ? this.generator : host;
    const index = this.roots.get(counted) ?? 0;
    this.roots.set(counted, index + 1);
    return new LiveBranch(host, sequence, prompt, deriveSeed(this.settings.seed, index));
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
    const { verifier, prices = FREE, task, sampling, seed, upstreamHeaders } = this.settings;
    if (!verifier) return;
    const { limits } = this.generator.account;
    let consulted = 0;
    const runWithin: RunWithin = (connection, own, work) => {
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
        this.clock.dispatcher.costLimited ||= costLimited;
      });
    };
    this.verifierContext = new RunVerifierContext(limits, prices, runWithin, upstreamHeaders);
    this.scoring = new Scoring(verifier, this.verifierContext, this.generator.traits);
    this.generator.measures = { ...this.generator.measures, ...this.scoring.measures };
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
    for (const { connection } of this.models.values()) connection.close();
    this.toolsOver?.abort(reason);
    this.verifierContext?.close(reason);
    this.scoring?.close();
    for (const reject of this.rejecters) reject(reason);
  }

  private finished(outcome: Outcome): Finished {
    const { limited, timedOut, lost, costLimited: byCost } = this.clock.dispatcher;
    const heldBack = limited.size > 0 || this.judgeLimited;
    const costLimited = this.verifierContext?.limited || (heldBack && byCost);
    return {
      outcome,
      usage: this.usage(),
      requestIds: [
        ...[...this.models.values()].flatMap(({ connection }) => [...(connection.requestIds ?? [])]),
        ...(this.verifierContext?.requestIds ?? []),
      ],
      limited: costLimited || heldBack,
      costLimited,
      timedOut: this.toolTimedOut || timedOut.size > 0,
      warnings: [
        ...[...this.models.values()].flatMap(({ connection }) => coded("model", connection.warnings)),
        ...coded("verifier", this.verifierContext?.warnings),
        ...(lost.size > 0 ? [lossWarning([...lost.values()])] : []),
      ],
    };
  }

  private usage(): Usage {
    const { verifier, prices } = this.settings;
    const { ledger, costBudget } = this.generator.account.limits;
    const priced = (cost: number): { cost?: number } => (prices || costBudget.spent > 0 ? { cost } : {});
    const models = [...this.models.values()];
    const bills = models.map(({ name, connection, account, calls }): ModelBill => {
      return [name, { ...connection.usage, generatedTokens: account.generatedTokens, calls, ...priced(account.cost) }];
    });
    // The rest of the ledger is the verifier's, so a judge that was cancelled is billed too.
    const own = sumUsage(bills.map(([, bill]) => bill));
    const { verifierTokens = 0, estimated = false } = this.verifierContext?.usage ?? {};
    const generatedTokens = ledger.spent - own.generatedTokens;
    if (verifier && verifierTokens + generatedTokens > 0) {
      bills.push([verifier.name, { verifierTokens, generatedTokens, ...priced(costBudget.spent - (own.cost ?? 0)) }]);
    }
    const isEstimated = estimated || models.some(({ connection }) => connection.usage.estimated);
    return usageOf(bills, { chainTokens: this.clock.now, estimated: isEstimated });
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
