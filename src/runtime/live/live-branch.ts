import { deriveSeed } from "../../support/random.js";
import type { Branch, ExtendOptions, ForceOptions, Segment } from "../branch.js";
import type { Finish, ProgressEvent } from "../events.js";
import { checkAbilities, checkExtendOptions, misuse } from "../extend-options.js";
import { answerReserve } from "../limits/ledger.js";
import { combineMeasures, measuresFor } from "../measures.js";
import {
  type Alternative,
  type GenerateRequest,
  type Measures,
  type ModelTraits,
  type Sampling,
  type Sequence,
  type TokenSignals,
  withOverrides,
} from "../model.js";
import type { Prompt, Task } from "../prompt.js";
import { scoresOf } from "../scores.js";
import { leaveRoomForResult } from "../text/forced-calculation.js";
import { type Step, stepsOf } from "../text/steps.js";
import {
  closingFor,
  type SplitReply,
  splitAnyThinking,
  splitThinking,
  THINK_TAGS,
  type ThinkingFormat,
  thoughtEndOf,
  withoutMarkup,
} from "../text/thinking.js";
import { placeTokens, type Token } from "../text/token.js";
import { splitVerbatim } from "../text/verbatim.js";
import { answerLogprobOf } from "./answer-logprob.js";
import type { Clock } from "./clock.js";
import type { ActiveModel, Generated, Generation, GenerationOrder } from "./generation.js";
import { EMPTY_HISTORY, type History, isComplete, readSample, TRACE, type TracedCandidate } from "./history.js";

/** With no cue to follow, a model whose thought is cut goes on reasoning in its reply unless it has signed off. */
const WRAP_UP = "\n\nThere is no room to think further, so I will write my reply now.";

/** For a closing delimiter and a cue. */
const MAX_CUE_TOKENS = 32;

/** What a branch needs from its run, and from its model's slot in that run. */
export interface BranchHost extends ActiveModel {
  name: string;
  task: Task;
  traits: ModelTraits;
  sampling: Sampling;
  /** It grows when the model turns out to think. */
  sampleLimit(): number;
  /** The most that a forced answer needs. */
  answerTokens: number;
  trace: Measures["lens"];
  /** Measured on every token, for a verifier. */
  measures: Measures | undefined;
  clock: Clock;
  emit(event: ProgressEvent): void;
  /** Takes charge of a new branch and gives it its id. */
  adopt(branch: LiveBranch): number;
  /** Says whether `next()` should report the branch. */
  markEnded(branch: LiveBranch, ended: boolean): void;
  /** A promise that also rejects when the run fails. */
  pending<Value>(start: (resolve: (value: Value) => void) => void): Promise<Value>;
}

function added(before: string, after: string): string {
  return after.startsWith(before) ? after.slice(before.length) : after;
}

function keptTokens({ text, tokens, finish }: Generated): number {
  if (finish !== "stop") return tokens.length - Number(finish === "end");
  let kept = 0;
  for (let length = 0; length < text.length && kept < tokens.length; kept++) {
    length += (tokens[kept] as Token).text.length;
  }
  return kept;
}

/** Keeps an option from the strategies. */
const WATCH = Symbol("watch");

export class LiveBranch implements Branch {
  readonly id: number;
  /** Measured on its own tokens, besides what the run and each extend ask for. */
  measures: Measures | undefined;
  private readonly format: ThinkingFormat;
  private running: Generation | undefined;
  private forks = 0;
  private released = false;

  constructor(
    private readonly host: BranchHost,
    public sequence: Sequence,
    readonly prompt: Prompt,
    private readonly seed: number,
    public history: History = EMPTY_HISTORY,
    private readonly origin: GenerateRequest["fork"] = undefined,
  ) {
    this.id = host.adopt(this);
    this.format = host.traits.thinking ?? THINK_TAGS;
  }

  get traits(): ModelTraits {
    return this.host.traits;
  }

  get text(): string {
    return this.split().reply;
  }

  get thinking(): string {
    return this.split().thinking;
  }

  get tokens(): number {
    return this.history.tokens.length;
  }

  get signals(): TokenSignals[] {
    return this.history.tokens.map(({ signals }) => signals);
  }

  get scores(): Record<string, number> {
    return scoresOf(this.signals);
  }

  get thoughtEnd(): string | undefined {
    return thoughtEndOf(this.history.raw, this.format, this.sequence.thought);
  }

  /** The generated tokens up to and with the thought's closing delimiter. Undefined if it has not thought. */
  get thinkingTokens(): number | undefined {
    if (this.thinking === "" && this.thoughtEnd === undefined) return undefined;
    let written = "";
    const closedAt = this.history.tokens.findIndex(({ text }) => {
      written = written.slice(-this.format.close.length) + text;
      return written.includes(this.format.close);
    });
    return closedAt < 0 ? this.tokens : closedAt + 1;
  }

  /** Its thought's steps and its reply's. */
  steps(delimiter: string): Step[] {
    const { raw, tokens } = this.history;
    const thought = this.thinking !== "" || this.thoughtEnd !== undefined;
    return stepsOf(raw, tokens, delimiter, thought ? (text) => withoutMarkup(text, this.format) : undefined);
  }

  get last(): Segment | undefined {
    return this.history.last;
  }

  /** `given` is for recording: see `GenerateRequest`. */
  extend(options: ExtendOptions = {}, given?: readonly number[]): Promise<Segment> {
    const { answerTokens } = this.host;
    const maxTokens = this.host.sampleLimit();
    this.assertIdle("extend");
    if (this.history.raw !== "") checkAbilities(["continuation"], this.host.traits);
    this.history = { ...this.history, forced: undefined };
    return this.launch(options, maxTokens - answerReserve(maxTokens, answerTokens), false, given);
  }

  forceAnswer({ sampling, maxTokens, cue = this.host.task.cue }: ForceOptions = {}): Promise<Segment> {
    this.assertIdle("force an answer from");
    const { task } = this.host;
    const limit = this.host.sampleLimit();
    if (this.host.traits.continues === false) {
      // No cue can be put in its mouth: an empty reply is written as the prompt asks, and any other stays as it is.
      if (this.last === undefined) return this.launch({ maxTokens, sampling }, limit, true);
      return Promise.resolve({ ...this.last, text: "", thinking: "", tokens: 0, keptTokens: 0, signals: [] });
    }
    this.appendCue(cue);
    if (!cue) return this.launch({ maxTokens, sampling }, limit, true);
    const watch = cue.text === task.cue?.text ? leaveRoomForResult(cue.tokens, task) : undefined;
    return this.launch({ maxTokens: cue.tokens, stop: ["\n"], sampling, [WATCH]: watch }, limit, true);
  }

  /** Closes any thought, and begins the answer. */
  appendCue(cue = this.host.task.cue): void {
    const { task } = this.host;
    const before = this.history.raw;
    const cutOff = this.history.forced?.cutOff ?? (this.tokens > 0 && !isComplete(this.last));
    if (this.thoughtEnd !== undefined) {
      this.append(closingFor(before, this.format, this.sequence.thought, cue ? "" : WRAP_UP));
    }
    const opener = cue?.text ?? (task.fence !== undefined && !this.text.includes(task.fence) ? task.fence : "");
    if (opener !== "" && this.text !== "" && !this.text.endsWith("\n")) this.append("\n");
    const at = this.history.raw.length;
    this.append(opener);
    // A long answer that had begun is merely finished.
    if (this.history.raw === before) this.host.clock.resume(this.id);
    else this.history = { ...this.history, forced: { at, cue: cue?.text, cutOff } };
  }

  /** One forward pass, which may spend what is kept for an answer. Undefined where a limit allows none. */
  async nextTokens(measures: Pick<Measures, "alternatives" | "toward">): Promise<readonly Alternative[] | undefined> {
    this.assertIdle("extend");
    this.measures = measures;
    const { tokens } = await this.launch({ maxTokens: 1, sampling: { temperature: 0 } }, this.host.sampleLimit(), true);
    return tokens > 0 ? this.history.tokens.at(-1)?.alternatives : undefined;
  }

  /** Goes on from one of `nextTokens`. It may be part of a character, so it is left out of the branch's text. */
  appendToken({ id }: Alternative): void {
    this.assertIdle("append to");
    this.sequence.appendToken?.(id as number);
  }

  append(text: string): void {
    this.assertIdle("append to");
    if (typeof text !== "string") throw misuse("append() needs a string.");
    if (text === "") return;
    checkAbilities(["continuation"], this.host.traits);
    const { raw, appended } = this.history;
    this.history = { ...this.history, raw: raw + text, appended: [...appended, { after: this.tokens, text }] };
    this.sequence.append(text);
  }

  fork(): LiveBranch {
    this.assertIdle("fork");
    const { host, prompt, history } = this;
    const origin = { seed: this.seed, index: this.forks++ };
    const fork = new LiveBranch(
      host,
      this.sequence.fork(),
      prompt,
      deriveSeed(origin.seed, origin.index),
      history,
      origin,
    );
    host.emit({ type: "fork", branch: fork.id, from: this.id });
    return fork;
  }

  release(): void {
    if (this.released) return;
    this.released = true;
    this.host.markEnded(this, false);
    if (this.running) this.host.clock.cancel(this.running);
    this.host.clock.betweenAdvances(() => this.sequence.release());
    this.host.emit({ type: "release", branch: this.id });
  }

  candidate(): TracedCandidate {
    const sample = readSample(this.history, this.split(), this.host.task);
    if (sample.toolCalls) sample.text = this.sequence.withoutCalls?.(sample.text) ?? sample.text;
    const { scores } = this;
    if (scores.meanLogprob !== undefined) {
      const logprob = answerLogprobOf(this.history, sample, this.host.task, sample.toolCalls && this.thinkingTokens);
      if (logprob !== undefined) scores.answerLogprob = logprob;
    }
    return {
      model: this.host.name,
      ...sample,
      scores,
      ...(this.host.trace ? { [TRACE]: this.history } : {}),
    };
  }

  private split(raw = this.history.raw): SplitReply {
    if (this.host.task.verbatim) return splitVerbatim(raw, this.format, this.sequence.thought);
    if (!this.host.traits.thinking) return splitAnyThinking(raw);
    return splitThinking(raw, this.format, this.sequence.thought === "open");
  }

  private assertIdle(action: string): void {
    if (this.released) throw misuse(`Cannot ${action} a released branch. Fork it before you release it.`);
    if (this.running) throw misuse(`Cannot ${action} a branch while it is being extended. Await that extend first.`);
  }

  private launch(
    options: ExtendOptions & { [WATCH]?: GenerationOrder["watch"] },
    limit: number,
    forAnswer: boolean,
    given?: readonly number[],
  ): Promise<Segment> {
    const { host, sequence, seed, tokens } = this;
    const sampling = withOverrides(host.sampling, options.sampling);
    checkExtendOptions(options, sampling, host.traits);
    const maxTokens = Math.max(0, Math.min(options.maxTokens ?? limit, limit - tokens));
    const reserve = forAnswer ? 0 : Math.max(0, Math.min(host.answerTokens, limit - tokens - maxTokens));
    const measures = { ...combineMeasures(measuresFor(options, host.trace), host.measures), ...this.measures };
    const answerRoom = forAnswer || host.answerTokens === 0 ? 0 : host.answerTokens + MAX_CUE_TOKENS;
    const contextMargin = answerReserve(host.traits.contextTokens ?? 0, answerRoom);
    const { stop: own = [], stepEnd } = options;
    const stop = this.prompt.stop ? [...own, ...this.prompt.stop] : own;
    const forcing = answerRoom > 0 ? { cueTokens: MAX_CUE_TOKENS, tokens: host.answerTokens } : undefined;
    const ends = { maxTokens, stop, finalStops: forAnswer ? stop : this.prompt.stop, stepEnd, contextMargin };
    const request = {
      ...ends,
      sampling,
      seed,
      fork: this.origin,
      position: tokens,
      measures,
      given,
      ...this.choosing(),
    };
    const sampleLimit = host.sampleLimit();
    const mayStartOver = this.history.raw === "" && options.maxTokens === undefined && !options.until;
    const start = mayStartOver && host.traits.isSeenToThink?.() === false ? sequence.fork() : undefined;
    host.markEnded(this, false);
    return host.pending((resolve) => {
      const done = (generated: Generated): void => {
        const more = host.sampleLimit() - sampleLimit;
        if (start && more > 0 && generated.finish === "length" && !this.released) {
          // The limit was meant for a model that does not think. What it cut off stays on the bill.
          this.sequence = start;
          host.emit({ type: "restart", branch: this.id });
          this.launch(options, limit + more, forAnswer).then(resolve, () => {});
        } else resolve(this.absorb(generated, own));
      };
      const watch = options[WATCH] ?? this.watcher(options);
      const order = { branch: this.id, model: host, sequence, request, forAnswer, reserve, forcing, watch, done };
      this.running = host.clock.launch({ ...order, together: options.together, prepare: this.preparer() });
    });
  }

  /** Another prompt, such as a judge's, has answers of its own. A pass that only reads needs no grammar. */
  private choosing(): Pick<GenerateRequest, "choosing" | "isCued"> {
    const { choosing, prompt, directPrompt } = this.host.task;
    if (this.measures?.toward) return {};
    if (!choosing || !(this.prompt === prompt || this.prompt === directPrompt || this.prompt.answersAgain)) return {};
    return { choosing, isCued: this.history.forced?.cue === choosing.cue };
  }

  private preparer(): GenerationOrder["prepare"] {
    const { prepareReply } = this.host.task;
    if (!prepareReply) return undefined;
    return ({ text, toolCalls }) => prepareReply({ text: this.split(this.history.raw + text).reply, toolCalls });
  }

  private watcher({ until, thoughtOnly }: ExtendOptions): GenerationOrder["watch"] {
    const close = thoughtOnly && this.thoughtEnd !== undefined ? this.format.close : undefined;
    if (close === undefined && !until) return undefined;
    let tail = this.history.raw;
    return ({ text, signals }): Finish | undefined => {
      if (until?.(signals)) return "until";
      if (close === undefined) return undefined;
      tail = tail.slice(-close.length) + text;
      return tail.includes(close) ? "thought" : undefined;
    };
  }

  private absorb(generated: Generated, ownStops: readonly string[]): Segment {
    const { text, tokens, toolCalls } = generated;
    // To a strategy, the caller's stop string is the end of the reply.
    const byCaller = generated.stopString !== undefined && !ownStops.includes(generated.stopString);
    const { finish, stopString } = byCaller ? { finish: "end" as const, stopString: undefined } : generated;
    const before = this.split();
    placeTokens(tokens, this.history.raw.length, text.length);
    this.history = { ...this.history, raw: this.history.raw + text, tokens: this.history.tokens.concat(tokens) };
    const after = this.split();
    const last: Segment = {
      text: added(before.reply, after.reply),
      thinking: added(before.thinking, after.thinking),
      ...(toolCalls?.length ? { toolCalls } : {}),
      tokens: tokens.length,
      keptTokens: keptTokens(generated),
      finish,
      ...(stopString === undefined ? {} : { stopString }),
      signals: tokens.map(({ signals }) => signals),
    };
    const said = generated.metadata ?? this.history.metadata;
    const metadata = byCaller ? { ...said, stopString: generated.stopString as string } : said;
    this.history = { ...this.history, last, metadata };
    this.running = undefined;
    if (!this.released) this.host.markEnded(this, true);
    return last;
  }
}
