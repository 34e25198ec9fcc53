import type { Branch, ExtendOptions, Segment } from "./branch.js";
import type { Clock, Extension, Generated } from "./clock.js";
import { checkExtendOptions, misuse } from "./extend-options.js";
import { answerAllowance } from "./ledger.js";
import { type ModelTraits, type Sampling, type TokenSignals, type Track, withOverrides } from "./model.js";
import type { Task } from "./prompt.js";
import { deriveSeed } from "./random.js";
import type { Candidate } from "./result.js";
import { scoresOf } from "./scores.js";
import { type SplitReply, splitThinking, THINK_TAGS } from "./thinking.js";

/** What a branch needs from its run. */
export interface BranchHost {
  task: Task;
  traits: ModelTraits;
  sampling: Sampling;
  maxTokens: number;
  clock: Clock;
  /** Takes charge of a new branch and gives it its id. */
  adopt(branch: LiveBranch): number;
  /** Says whether `next()` should report the branch. */
  markEnded(branch: LiveBranch, ended: boolean): void;
  /** A promise that also rejects when the run fails. */
  pending<Value>(start: (resolve: (value: Value) => void) => void): Promise<Value>;
}

/** Replaced, never changed, so that forks can share it. */
interface History {
  raw: string;
  signals: readonly TokenSignals[];
  last?: Segment | undefined;
  /** Where the cue of a forced answer begins in `raw`, and whether the reply had been cut short before it. */
  forced?: { at: number; cutOff: boolean } | undefined;
}

const isComplete = (segment: Segment | undefined): boolean => segment?.finish === "end" || segment?.finish === "stop";

function added(before: string, after: string): string {
  return after.startsWith(before) ? after.slice(before.length) : after;
}

export class LiveBranch implements Branch {
  readonly id: number;
  private running: Extension | undefined;
  private forks = 0;
  private released = false;

  constructor(
    private readonly host: BranchHost,
    private readonly track: Track,
    private readonly seed: number,
    private history: History = { raw: "", signals: [] },
  ) {
    this.id = host.adopt(this);
  }

  get text(): string {
    return this.split().reply;
  }

  get thinking(): string {
    return this.split().thinking;
  }

  get tokens(): number {
    return this.history.signals.length;
  }

  get last(): Segment | undefined {
    return this.history.last;
  }

  extend(options: ExtendOptions = {}): Promise<Segment> {
    const { maxTokens, task } = this.host;
    this.assertIdle("extend");
    this.history = { ...this.history, forced: undefined };
    return this.launch(options, maxTokens - answerAllowance(maxTokens, task.cue?.tokens ?? 0), false);
  }

  forceAnswer({ sampling }: Pick<ExtendOptions, "sampling"> = {}): Promise<Segment> {
    this.assertIdle("force an answer from");
    const { cue } = this.host.task;
    if (!cue) throw misuse("This answer type has no answer cue. Check run.task.cue before forceAnswer().");
    const format = this.host.traits.thinking ?? THINK_TAGS;
    if (this.split().inThought) this.append(format.closing);
    // A channel model needs its reply's header even when it has not thought.
    else if (format.framing && this.history.raw === "") this.append(format.close);
    if (this.text !== "" && !this.text.endsWith("\n")) this.append("\n");
    const forced = { at: this.history.raw.length, cutOff: this.tokens > 0 && !isComplete(this.last) };
    this.append(cue.text);
    this.history = { ...this.history, forced };
    return this.launch({ maxTokens: cue.tokens, stop: ["\n"], sampling }, this.host.maxTokens, true);
  }

  append(text: string): void {
    this.assertIdle("append to");
    if (typeof text !== "string") throw misuse("append() needs a string.");
    this.history = { ...this.history, raw: this.history.raw + text };
    this.track.append(text);
  }

  fork(): Branch {
    this.assertIdle("fork");
    return new LiveBranch(this.host, this.track.fork(), deriveSeed(this.seed, this.forks++), this.history);
  }

  release(): void {
    if (this.released) return;
    this.released = true;
    this.host.markEnded(this, false);
    if (this.running) this.host.clock.cancel(this.running);
    this.host.clock.betweenAdvances(() => this.track.release());
  }

  candidate(): Candidate {
    const { reply, thinking, inThought } = this.split();
    const { last, forced, signals } = this.history;
    const dropped = last === undefined || last.finish === "released" || last.finish === "until";
    const cutOff = forced ? forced.cutOff || !isComplete(last) : inThought || !isComplete(last);
    const status = dropped ? "dropped" : cutOff ? "cut-off" : "finished";
    let answer: string | null = null;
    if (forced && !dropped) {
      const written = this.history.raw.slice(forced.at);
      // The last word of an answer that ran out of tokens may be half a number.
      const whole = isComplete(last) ? written : written.slice(0, written.lastIndexOf(" ") + 1);
      if (whole.trim().length > (this.host.task.cue?.text.length ?? 0)) answer = this.host.task.extract(whole);
    } else if (status === "finished") answer = this.host.task.extract(reply);
    return {
      text: reply.trim(),
      ...(thinking === "" ? {} : { thinking }),
      answer,
      tokens: this.tokens,
      status,
      scores: scoresOf(signals),
    };
  }

  private split(): SplitReply {
    return splitThinking(this.history.raw, this.host.traits.thinking ?? THINK_TAGS, this.track.startsInThought);
  }

  private assertIdle(action: string): void {
    if (this.released) throw misuse(`Cannot ${action} a released branch. Fork it before you release it.`);
    if (this.running) throw misuse(`Cannot ${action} a branch while it is being extended. Await that extend first.`);
  }

  private launch(options: ExtendOptions, sampleLimit: number, forAnswer: boolean): Promise<Segment> {
    const { host, track, seed, tokens } = this;
    const sampling = withOverrides(host.sampling, options.sampling);
    checkExtendOptions(options, sampling, host.traits);
    const maxTokens = Math.max(0, Math.min(options.maxTokens ?? sampleLimit, sampleLimit - tokens));
    const request = { maxTokens, stop: options.stop ?? [], sampling, seed, position: tokens };
    host.markEnded(this, false);
    return host.pending((resolve) => {
      const done = (generated: Generated): void => resolve(this.absorb(generated));
      this.running = host.clock.launch({ branch: this.id, track, request, forAnswer, until: options.until, done });
    });
  }

  private absorb({ text, signals, finish, stopString }: Generated): Segment {
    const before = this.split();
    this.history = { ...this.history, raw: this.history.raw + text, signals: this.history.signals.concat(signals) };
    const after = this.split();
    const last: Segment = {
      text: added(before.reply, after.reply),
      thinking: added(before.thinking, after.thinking),
      tokens: signals.length,
      finish,
      ...(stopString === undefined ? {} : { stopString }),
      signals,
    };
    this.history = { ...this.history, last };
    this.running = undefined;
    if (!this.released) this.host.markEnded(this, true);
    return last;
  }
}
