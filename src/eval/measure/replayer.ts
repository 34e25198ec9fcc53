/** Runs strategies on one question's pool. */
import type { AnswerFormat } from "../../answers/answer-type.js";
import type { AnswerSchema } from "../../answers/schema/read.js";
import type { Offer, Run, ScoreOptions } from "../../core/branch.js";
import { InputError } from "../../core/errors.js";
import type { Task } from "../../core/prompt.js";
import { randomStream, shuffled } from "../../core/random.js";
import type { Outcome } from "../../core/result.js";
import { quote } from "../../core/suggest.js";
import { type Rating, ratingIn } from "../../models/replay/rating.js";
import { ESTIMATED_PROBE_TOKENS, type Recording, type Replayed, replayRun } from "../../models/replay/replay-run.js";
import { reasoningTokens, type Sample } from "../../models/replay/sample.js";
import { DEEP_PREFIX } from "../../strategies/auto/observer.js";
import { scoreOptionsOf, USUAL_RATING } from "../../strategies/search/options.js";
import { budgetOf } from "../../strategies/spec.js";
import { buildTask } from "../../task/task.js";
import { typedTask } from "../../task/typed.js";
import type { Contender } from "../contenders.js";
import type { Pool } from "../pools/pool.js";
import type { Cut } from "../pools/recorder.js";

export interface ReplaySettings {
  format: AnswerFormat;
  schema?: AnswerSchema | undefined;
  /** Replaces the format's own equivalence. */
  keys: Partial<Task>;
  /** Every string votes, as itself. */
  exact: boolean;
  /** How many of the pool's samples to use. */
  size: number;
  shuffles: number;
  seed: number;
  /** Whose ratings to use. Without it, those that name no verifier. */
  verifier?: string | undefined;
  /** Why the verifier left samples unscored. */
  verifierFailure?: unknown;
}

const LOST: Sample = { answer: null, tokens: 0, finish: "failed", scores: {}, series: {}, probes: [] };

function remembered(key: Task["key"]): Task["key"] {
  const known = new Map<string, string>();
  return (answer) => {
    if (!known.has(answer)) known.set(answer, key(answer));
    return known.get(answer) as string;
  };
}

/** Its own limit cut it short of the strategy's budget, so it cannot show what that budget gives. */
function endsBefore(sample: Sample, { chosen }: Contender): boolean {
  const isThinking = (sample.thinkingTokens || sample.tokens) >= reasoningTokens(sample);
  return sample.finish === "cut-off" && isThinking && reasoningTokens(sample) < (budgetOf(chosen) ?? 0);
}

/** A pool's own series may leave out the end-of-text token. */
function hasDeepPrefix(sample: Sample): boolean {
  return (sample.series.deep?.length ?? -1) >= Math.min(DEEP_PREFIX, reasoningTokens(sample) - 1);
}

export class Replayer {
  readonly task: Task;
  /** In the recorded order, without those that were lost. */
  readonly samples: Sample[];
  /** The same, and then the lost ones: only a strategy that needs more than are left meets them. */
  readonly recorded: Sample[];
  /** Every strategy meets the same orders, so that their differences are paired. */
  readonly orders: Sample[][];
  readonly warnings: Set<string>;
  /** The tokens of broken requests, for each token that is in a sample. */
  readonly lossRate: number;
  /** Each sample's index in the pool. */
  private readonly indices: number[];
  private readonly offers: Offer[] = [];

  constructor(
    private readonly pool: Pool,
    private readonly settings: ReplaySettings,
  ) {
    const { format, schema, keys, exact, size, shuffles, seed } = settings;
    this.warnings = new Set(pool.warnings);
    const messages = [{ role: "user" as const, content: pool.question }];
    const usual = schema && !exact ? typedTask(messages, schema) : buildTask(messages, { format, examples: false });
    this.task = { ...usual, ...(exact ? { key: String, decide: undefined } : { key: remembered(usual.key) }), ...keys };
    const voting = (answer: string | null): string | null =>
      exact || (answer?.trim() && answer !== pool.blank) ? answer : null;
    this.indices = pool.samples.slice(0, size).flatMap((_, index) => index);
    this.samples = pool.samples.slice(0, size).flatMap((sample) => {
      const canExtract = sample.answer === undefined && sample.finish === "finished";
      const answer = sample.answer ?? (canExtract ? usual.extract(sample.text?.split("</think>").at(-1) ?? "") : null);
      return {
        ...sample,
        answer: voting(answer),
        probes: sample.probes.map((probe) => ({ ...probe, answer: voting(probe.answer) })),
      };
    });
    const random = randomStream(seed);
    const lost = Array<Sample>(size - this.samples.length).fill(LOST);
    this.recorded = [...this.samples, ...lost];
    this.orders =
      shuffles === 1
        ? [this.recorded]
        : Array.from({ length: shuffles }, () => shuffled(this.samples, random).concat(lost));
    this.lossRate = pool.lostTokens && pool.lostTokens / pool.samples.reduce((sum, { tokens }) => sum + tokens, 0);
    if (this.samples.every(hasDeepPrefix) && !pool.billsEachRequest) this.offers.push("deep");
    if (this.samples.every((one) => this.ratingOf(one, scoreOptionsOf(USUAL_RATING)))) this.offers.push("verifier");
    if (lost.length > 0) this.warnings.add("Some samples were lost, and did not vote. Run this again to make them.");
    if (this.lossRate > 0) this.warnings.add("Some requests broke. The tokens that they had made are in the rows.");
  }

  /** Some of the pool's token counts are estimates. */
  get isEstimated(): boolean {
    return this.pool.estimated ?? false;
  }

  ratingOf(sample: Sample, options: ScoreOptions): Rating | undefined {
    return ratingIn(sample, this.settings.verifier, options);
  }

  /** The samples' answers, if any had to be extracted from its text. */
  get extracted(): (string | null)[] | undefined {
    const isNeeded = this.pool.samples.some(({ answer }) => answer === undefined);
    return isNeeded ? this.samples.map(({ answer }) => answer) : undefined;
  }

  async run(contender: Contender, samples: readonly Sample[]): Promise<Replayed> {
    const refuse: Recording["missingProbe"] = ({ probes }, at) => {
      const known = probes.slice(0, 4).map((probe) => probe.at);
      const fix = known.length > 0 ? `Use a recorded budget, such as ${known.join(", ")}` : "Use eval for budgets";
      throw new InputError(
        "unsupported",
        `${contender.strategy} needs an answer after ${at} tokens, and none was recorded. ${fix}.`,
      );
    };
    const rating: Recording["rating"] = (sample, options) => {
      const found = this.ratingOf(sample, options);
      if (found) return found;
      throw this.settings.verifierFailure ?? this.unrated(contender, sample);
    };
    const replayed = await replayRun(
      { ...this.recording(contender, samples, refuse), rating },
      this.strategyOf(contender),
    );
    if (contender.cuts && contender.chosen.policy && this.offers.includes("verifier")) {
      this.warnings.add(`${contender.strategy} used no verifier: a pool holds scores for whole samples only.`);
    }
    if (contender.cuts && samples.slice(0, contender.draws).some((sample) => endsBefore(sample, contender))) {
      this.warnings.add(
        `${contender.strategy} allows more tokens than the samples were made with, and some met that limit first. Raise --max-tokens, with another --out.`,
      );
    }
    if (replayed.usage.estimated) {
      this.warnings.add(
        `${contender.method}'s tokens are an estimate: an interim answer is taken to cost ${ESTIMATED_PROBE_TOKENS}.`,
      );
    }
    return replayed;
  }

  /** The cuts at which a strategy asks for an answer that the pool lacks. An answer may lead it to further cuts. */
  async missingCuts(contenders: readonly Contender[]): Promise<Cut[]> {
    const cuts = new Map<string, Cut>();
    const note: Recording["missingProbe"] = (sample, at) => {
      const index = this.indices[this.samples.indexOf(sample)] as number;
      cuts.set(`${index} ${at}`, { index, at });
      // Agreeing answers end a vote early, so that few cuts are bought that the real answers would not need.
      return { at, answer: "", tokens: 1 };
    };
    for (const one of contenders) await replayRun(this.recording(one, this.recorded, note), this.strategyOf(one));
    return [...cuts.values()];
  }

  private strategyOf({ chosen }: Contender): (run: Run) => Promise<Outcome> {
    return (run) => chosen.run(run, undefined, { isRemote: this.pool.billsEachRequest === true });
  }

  private unrated({ strategy }: Contender, { ratings }: Sample): InputError {
    const isOtherWay = ratings?.some(({ verifier }) => verifier === this.settings.verifier);
    const [lack, fix] = isOtherWay ? ["with these options", "Drop agg=model and step, or use"] : ["", "Use"];
    return new InputError(
      "unsupported",
      `${strategy} needs a verifier's scores, and question ${quote(this.pool.id)} has none${lack && ` ${lack}`}. ${fix} eval with --verifier.`,
    );
  }

  private recording(
    { cuts }: Contender,
    samples: readonly Sample[],
    missingProbe: Recording["missingProbe"],
  ): Recording {
    return {
      task: this.task,
      samples,
      promptTokens: this.pool.promptTokens,
      billsEachRequest: this.pool.billsEachRequest,
      offers: cuts ? this.offers.filter((offer) => offer !== "verifier") : this.offers,
      missingProbe,
      onWholeScore: this.onWholeScore,
    };
  }

  private readonly onWholeScore = (name: string): void => {
    this.warnings.add(
      `The pool has one ${name} a sample, which stood in for its prefix's. If that is of the whole sample, it flatters the method.`,
    );
  };
}
