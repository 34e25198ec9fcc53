import { InputError } from "../../support/errors.js";
import { omit } from "../../support/pick.js";
import type { Branch, ExtendOptions, Segment } from "../branch.js";
import type { Finish } from "../events.js";
import { misuse } from "../extend-options.js";
import type { SignalName, TokenSignals } from "../model.js";
import type { Task } from "../prompt.js";
import type { Candidate } from "../result.js";
import { type AveragedSignal, SCORE_NAMES } from "../scores.js";
import { THINK_TAGS } from "../text/thinking.js";
import type { ReplayedExtend } from "./replay-clock.js";
import { type InterimAnswer, reasoningTokens, type Sample, seriesMean, seriesName, writtenUpTo } from "./sample.js";

export interface ReplayHost {
  readonly name: string;
  readonly task: Task;
  /** The samples came from a server. */
  readonly isRemote: boolean;
  nextSample(): Sample;
  fork(): Branch;
  launch(
    branch: ReplayBranch,
    tokens: number,
    finish: Finish,
    interim?: InterimAnswer,
    together?: boolean,
  ): Promise<Segment>;
  cancel(branch: ReplayBranch): void;
  interimAnswer(sample: Sample, at: number): InterimAnswer;
  /** A whole sample's score stood in for its prefix's. */
  noteWholeScore(name: string): void;
}

export function needsLiveModel(what: string): InputError {
  return new InputError("unsupported", `Recorded samples cannot ${what}. Use eval, or a strategy such as cons.`);
}

/** The recording shows that it did not think. */
function isPlain({ thinkingTokens, text }: Sample): boolean {
  return thinkingTokens === undefined ? Boolean(text) && !text?.includes(THINK_TAGS.close) : thinkingTokens === 0;
}

class ReplaySegment implements Segment {
  readonly text = "";
  readonly thinking = "";

  constructor(
    private readonly branch: ReplayBranch,
    private readonly from: number,
    readonly tokens: number,
    readonly finish: Finish,
  ) {}

  get keptTokens(): number {
    return this.tokens - Number(this.finish === "end");
  }

  get signals(): TokenSignals[] {
    return this.branch.signals.slice(this.from, this.from + this.tokens);
  }
}

/** A place in a recorded sample. It shows only what the tokens up to there would have. */
export class ReplayBranch implements Branch {
  tokens = 0;
  last: Segment | undefined;
  running: ReplayedExtend | undefined;
  sample: Sample | undefined;
  private forced: InterimAnswer | undefined;
  /** The series behind the signals that were asked for. */
  private measured: [SignalName, string][] = [];

  constructor(
    private readonly host: ReplayHost,
    readonly id: number,
  ) {}

  get text(): string {
    const { sample, tokens } = this;
    if (!sample || this.thoughtEnd !== undefined) return "";
    return writtenUpTo(sample, tokens)?.slice(writtenUpTo(sample, sample.thinkingTokens ?? 0)?.length) ?? "";
  }

  get thinking(): string {
    const length = Math.min(this.tokens, this.thoughtLength);
    if (length === 0 || isPlain(this.sample as Sample)) return "";
    return writtenUpTo(this.sample as Sample, length) ?? "(not recorded)";
  }

  get thoughtEnd(): string | undefined {
    return this.tokens < this.thoughtLength ? THINK_TAGS.close : undefined;
  }

  get signals(): TokenSignals[] {
    const length = Math.min(this.tokens, this.forced?.at ?? this.tokens);
    return Array.from({ length }, (_, index) => this.signalsAt(index));
  }

  get scores(): Record<string, number> {
    const scores: Record<string, number> = {};
    for (const [signal, series] of this.tokens === 0 ? [] : this.measured) {
      const name = SCORE_NAMES[signal as AveragedSignal];
      scores[name] = seriesMean(this.sample as Sample, series, this.tokens) ?? this.wholeScore(name, signal, series);
    }
    return scores;
  }

  extend(options: ExtendOptions = {}): Promise<Segment> {
    if (options.stop?.length) throw needsLiveModel("stop at a string");
    if (options.stepEnd !== undefined) throw needsLiveModel("go step by step");
    const sample = this.begin();
    if (sample.finish === "failed") return this.host.launch(this, 0, "failed");
    if (options.signals) this.measure(options);
    const whole = reasoningTokens(sample);
    let end = whole;
    let finish: Finish = sample.finish === "finished" && sample.forcedTokens === undefined ? "end" : "length";
    const limit = this.tokens + (options.maxTokens ?? whole);
    if (limit < end) [end, finish] = [limit, "length"];
    const thought = options.thoughtOnly ? this.thoughtLength : 0;
    if (thought > this.tokens && thought < end) [end, finish] = [thought, "thought"];
    for (let index = this.tokens; options.until && index < end - 1; index++) {
      if (options.until(this.signalsAt(index))) [end, finish] = [index + 1, "until"];
    }
    return this.host.launch(
      this,
      Math.max(0, end - this.tokens),
      finish,
      undefined,
      options.together && !options.until,
    );
  }

  forceAnswer(): Promise<Segment> {
    const sample = this.begin();
    if (sample.finish === "failed") return this.host.launch(this, 0, "failed");
    // A recorded answer already holds any second try.
    if (this.forced) return this.host.launch(this, 0, "end", { ...this.forced, cueTokens: 0 });
    const { answer, text, forcedTokens = 0, cueTokens } = sample;
    const at = this.tokens;
    const interim =
      at === reasoningTokens(sample)
        ? { at, answer, text, tokens: forcedTokens, cueTokens }
        : this.host.interimAnswer(sample, at);
    return this.host.launch(this, interim.tokens ?? 0, "end", interim);
  }

  append(): void {
    throw needsLiveModel("take appended text");
  }

  fork(): Branch {
    if (this.sample) throw needsLiveModel("fork in mid-reply");
    return this.host.fork();
  }

  release(): void {
    this.host.cancel(this);
  }

  candidate(): Candidate {
    const { sample, tokens, forced } = this;
    const model = this.host.name;
    const finish = this.last?.finish;
    if (!sample || finish === undefined || finish === "released" || finish === "until") {
      return { model, text: "", answer: null, tokens, status: "dropped", scores: {} };
    }
    if (finish === "failed") return { model, text: "", answer: null, tokens, status: "failed", scores: {} };
    if (forced ? forced.at === reasoningTokens(sample) : finish === "end") {
      // Strategies take a candidate of no tokens for one that never began, but a recorded sample was drawn.
      const { text = "", answer } = sample;
      const scores = this.scoresShown(sample);
      return { model, text, answer, tokens: Math.max(1, tokens), status: sample.finish, scores };
    }
    if (forced) {
      const status = forced.at === 0 ? "finished" : "cut-off";
      return { model, text: forced.text ?? "", answer: forced.answer, tokens, status, scores: {} };
    }
    const { task } = this.host;
    const text = task.wholeReply ? this.text.trim() : "";
    return { model, text, answer: text === "" ? null : task.extract(text), tokens, status: "cut-off", scores: {} };
  }

  /** It holds all of its sample, with any answer that had to be forced. */
  get isWhole(): boolean {
    const { sample, forced } = this;
    return sample !== undefined && (forced?.at ?? this.tokens) === reasoningTokens(sample);
  }

  /** Called by the run when an extend ends or is cancelled. */
  advance(tokens: number, finish: Finish, interim: InterimAnswer | undefined): Segment {
    this.last = new ReplaySegment(this, this.tokens, tokens, finish);
    this.tokens += tokens;
    this.forced = interim;
    this.running = undefined;
    return this.last;
  }

  /** Live, the lens reads only for a strategy that asks. Logprobs stay, as a cascade asks a server for them. */
  private scoresShown({ scores, series }: Sample): Sample["scores"] {
    const shown = series.deep ? omit(scores, [SCORE_NAMES.deep]) : scores;
    const isUnasked = this.host.isRemote && this.measured.length === 0;
    return isUnasked ? omit(shown, [SCORE_NAMES.selfCertainty]) : shown;
  }

  /** A recording with no text to tell by is all thought. */
  private get thoughtLength(): number {
    const { sample } = this;
    if (!sample) return 0;
    return sample.thinkingTokens || (sample.series.characters ? 0 : sample.tokens);
  }

  private begin(): Sample {
    if (this.running) throw misuse("Cannot extend a branch while it is being extended. Await that extend first.");
    this.sample ??= this.host.nextSample();
    return this.sample;
  }

  private measure({ signals = [], signalSettings }: ExtendOptions): void {
    this.measured = signals.map((signal) => [signal, seriesName(signal, signalSettings)]);
  }

  private signalsAt(index: number): TokenSignals {
    const signals: Record<string, number | boolean> = {};
    for (const [signal, series] of this.measured) {
      const values = this.sample?.series[series];
      if (values === undefined) throw needsLiveModel(`give each token's ${series}, as they lack it`);
      const value = values[index];
      if (value !== undefined) signals[signal] = signal === "deep" ? value > 0 : value;
    }
    return signals;
  }

  private wholeScore(name: string, signal: SignalName, series: string): number {
    const sample = this.sample as Sample;
    // A pool's own series may leave out the end-of-text token.
    const short = this.last?.finish === "end" ? seriesMean(sample, series, this.tokens - 1) : undefined;
    if (short !== undefined) return short;
    const score = series === signal && !sample.series[series] ? sample.scores[name] : undefined;
    if (score === undefined)
      throw needsLiveModel(`give the ${name} of ${this.tokens} tokens with these settings, as they lack it`);
    this.host.noteWholeScore(name);
    return score;
  }
}
