/** Runs strategies on one question's pool. */

import type { AnswerFormat } from "../../answers/answer-type.js";
import type { AnswerSchema } from "../../answers/schema/read.js";
import type { Capability, Run, ScoreOptions } from "../../runtime/branch.js";
import type { Task } from "../../runtime/prompt.js";
import { ratingIn, type StoredRating } from "../../runtime/replay/rating.js";
import { ESTIMATED_INTERIM_TOKENS, type Recording, type Replayed, replayRun } from "../../runtime/replay/replay-run.js";
import { reasoningTokens, type Sample } from "../../runtime/replay/sample.js";
import type { Outcome } from "../../runtime/result.js";
import type { Prices } from "../../runtime/usage.js";
import { fitOf, taskNameOf } from "../../session/policy-fit.js";
import { DEEP_THINKING_PREFIX_TOKENS } from "../../strategies/auto/signal-collector.js";
import { DEFAULT_RATING, scoreOptionsOf } from "../../strategies/search/aggregate.js";
import { verifierWeightOf, weightWarnings } from "../../strategies/search/verifier-weight.js";
import { budgetOf } from "../../strategies/spec.js";
import { InputError } from "../../support/errors.js";
import { randomStream, shuffled } from "../../support/random.js";
import { quote } from "../../support/suggest.js";
import { maxDraws, type StrategyConfig } from "../plan/sweep.js";
import type { Pool } from "../pools/pool.js";
import type { Cut } from "../pools/recorder.js";
import { samplesDigest } from "../pools/samples-digest.js";
import { readingTask } from "../pools/task.js";
import { rereadSample } from "../store/reread.js";

export interface ReplaySettings {
  format: AnswerFormat;
  schema?: AnswerSchema | undefined;
  /** Replaces the format's own equivalence. */
  keys: Partial<Task>;
  /** Every string votes, as itself. */
  exact: boolean;
  /** How many of the pool's samples to shuffle. */
  size: number;
  /** `size` plus the samples that were added because `auto` asked for more. Default: `size`. */
  held?: number | undefined;
  /** Why the pool could not grow any further. */
  growthFailure?: unknown;
  shuffles: number;
  seed: number;
  /** Whose ratings to use. Without it, those that name no verifier. */
  verifier?: string | undefined;
  /** Why the verifier left samples unscored. */
  verifierFailure?: unknown;
  /** The same question in the pools of the other models that strategies call, by the names that `run.on` takes. */
  others?: ReadonlyMap<string, Replayer> | undefined;
  /** The pool's model's own. */
  prices?: Prices | undefined;
}

export const UNNAMED_MODEL = "recorded";

const LOST: Sample = { answer: null, tokens: 0, finish: "failed", scores: {}, series: {}, probes: [] };

function memoised(key: Task["key"]): Task["key"] {
  const known = new Map<string, string>();
  return (answer) => {
    if (!known.has(answer)) known.set(answer, key(answer));
    return known.get(answer) as string;
  };
}

/** The sample hit `maxTokens` before the strategy's thinking budget, so it cannot show what that budget gives. */
function endsBefore(sample: Sample, { chosen }: StrategyConfig): boolean {
  const isThinking = (sample.thinkingTokens || sample.tokens) >= reasoningTokens(sample);
  return sample.finish === "cut-off" && isThinking && reasoningTokens(sample) < (budgetOf(chosen) ?? 0);
}

/** A pool's own series may leave out the end-of-text token. */
function hasDeepPrefix(sample: Sample): boolean {
  return (sample.series.deep?.length ?? -1) >= Math.min(DEEP_THINKING_PREFIX_TOKENS, reasoningTokens(sample) - 1);
}

export class Replayer {
  readonly task: Task;
  readonly model: string;
  /** Some of the pool's token counts are estimates. */
  readonly isEstimated: boolean;
  /** A tuned policy's confidence holds only for the task and the models that it was tuned on. */
  readonly taskName: string;
  readonly modelNames: string[];
  /** In the recorded order, without those that were lost. */
  readonly samples: Sample[];
  /** The same, and then the lost ones: only a strategy that needs more than are left meets them. */
  readonly recorded: Sample[];
  /** Every strategy meets the same orders, so that their differences are paired. */
  readonly orders: Sample[][];
  /** The samples beyond `size`. They exist only where earlier ones disagreed, so they follow each order unshuffled. */
  readonly reserve: Sample[];
  readonly warnings: Set<string>;
  /** The tokens of broken requests, for each token that is in a sample. */
  readonly lossRate: number;
  /** The samples and then the reserve, and the index of each in the pool. */
  private readonly made: Sample[];
  private readonly indices: number[];
  private readonly offers: Capability[] = [];

  constructor(
    private readonly pool: Pool,
    readonly settings: ReplaySettings,
  ) {
    const { format, schema, keys, exact, size, held = size, shuffles, seed } = settings;
    this.model = pool.model ?? UNNAMED_MODEL;
    this.isEstimated = pool.estimated ?? false;
    this.warnings = new Set(pool.warnings);
    const usual = readingTask(pool.question, format, exact ? undefined : schema, undefined, pool.asIs);
    this.task = { ...usual, ...(exact ? { key: String, decide: undefined } : { key: memoised(usual.key) }), ...keys };
    this.taskName = taskNameOf(format, pool.asIs ?? { responseFormat: schema && { schema: schema.json } });
    this.modelNames = [pool.modelId ?? pool.model ?? []].flat();
    const voting = (answer: string | null): string | null =>
      exact || (answer?.trim() && answer !== pool.blank) ? answer : null;
    // `flatMap` skips the holes that lost samples leave.
    this.indices = pool.samples.slice(0, held).flatMap((_, index) => index);
    this.made = pool.samples.slice(0, held).flatMap((stored) => {
      const sample = rereadSample(usual, stored, schema !== undefined && !exact);
      const probes = sample.probes.map((interim) => ({ ...interim, answer: voting(interim.answer) }));
      return { ...sample, answer: voting(sample.answer), probes };
    });
    this.samples = this.made.filter((_, place) => (this.indices[place] as number) < size);
    this.reserve = this.made.slice(this.samples.length);
    const random = randomStream(seed);
    const lost = Array<Sample>(size - this.samples.length).fill(LOST);
    this.recorded = [...this.samples, ...lost];
    this.orders =
      shuffles === 1
        ? [this.recorded]
        : Array.from({ length: shuffles }, () => shuffled(this.samples, random).concat(lost));
    this.lossRate = pool.lostTokens && pool.lostTokens / pool.samples.reduce((sum, { tokens }) => sum + tokens, 0);
    if (this.made.every(hasDeepPrefix) && !pool.billsEachRequest) this.offers.push("deep");
    if (this.made.every((one) => this.ratingOf(one, scoreOptionsOf(DEFAULT_RATING)))) this.offers.push("verifier");
    if (this.made.length < held)
      this.warnings.add("Some samples were lost, and did not vote. Run this again to make them.");
    if (this.lossRate > 0) this.warnings.add("Some requests broke. The tokens that they had made are in the rows.");
  }

  ratingOf(sample: Sample, options: ScoreOptions): StoredRating | undefined {
    return ratingIn(sample, this.settings.verifier, options);
  }

  /** The verifier has scored every sample. */
  get isRated(): boolean {
    return this.offers.includes("verifier");
  }

  /** The samples' answers, if any is not the one that the pool holds. */
  get extracted(): (string | null)[] | undefined {
    const answers = this.made.map(({ answer }) => answer);
    return this.indices.some((index, place) => this.pool.samples[index]?.answer !== answers[place])
      ? answers
      : undefined;
  }

  get samplesDigest(): string {
    return samplesDigest(this.indices.flatMap((index) => this.pool.samples[index] ?? []));
  }

  async run(config: StrategyConfig, order: readonly Sample[]): Promise<Replayed> {
    const most = maxDraws(config, this.pool.billsEachRequest);
    if (most <= this.held || this.pool.shuffled !== undefined) {
      const replayed = await this.replay(config, this.upTo(most, order), order);
      if (replayed.drawn <= this.held) return replayed;
      if (this.settings.growthFailure) throw this.settings.growthFailure;
    }
    this.warnings.add(
      `${config.strategy} may take ${most} samples live, and was held to a smaller pool here, so its row can differ from a live run. eval makes all that it asks for.`,
    );
    return this.replay(config, this.upTo(this.held, order), order);
  }

  private async replay(
    config: StrategyConfig,
    samples: readonly Sample[],
    order: readonly Sample[],
  ): Promise<Replayed> {
    const refuse: Recording["missingInterim"] = ({ probes }, at) => {
      const known = probes.slice(0, 4).map((interim) => interim.at);
      const fix = known.length > 0 ? `Use a recorded budget, such as ${known.join(", ")}` : "Use eval for budgets";
      throw new InputError(
        "unsupported",
        `${config.strategy} needs an answer after ${at} tokens, and none was recorded. ${fix}.`,
      );
    };
    const others = new Map<string, Recording>();
    for (const [name, other] of this.settings.others ?? []) {
      // Each shuffle of this pool meets the same shuffle of the other.
      const theirs = other.orders[this.orders.indexOf(order as Sample[])] ?? other.recorded;
      others.set(name, other.recording(config, theirs, refuse));
    }
    const replayed = await replayRun(this.recording(config, samples, refuse), this.strategyOf(config), others);
    if (config.cuts && config.chosen.policy && this.isRated) {
      this.warnings.add(`${config.strategy} used no verifier: a pool holds scores for whole samples only.`);
    }
    if (config.cuts && samples.slice(0, config.draws).some((sample) => endsBefore(sample, config))) {
      this.warnings.add(
        `${config.strategy} allows more tokens than the samples were made with, and some met that limit first. Raise --max-tokens, with another --out.`,
      );
    }
    for (const warning of weightWarnings(verifierWeightOf(replayed.outcome.candidates ?? [])))
      this.warnings.add(warning);
    if (replayed.usage.estimated) {
      this.warnings.add(
        `${config.method}'s tokens are an estimate: an interim answer is taken to cost ${ESTIMATED_INTERIM_TOKENS}.`,
      );
    }
    return replayed;
  }

  /** The cuts at which a strategy asks for an answer that the pool lacks. An answer may lead it to further cuts. */
  async missingCuts(configs: readonly StrategyConfig[]): Promise<Cut[]> {
    const cuts = new Map<string, Cut>();
    const note: Recording["missingInterim"] = (sample, at) => {
      const index = this.indices[this.made.indexOf(sample)] as number;
      cuts.set(`${index} ${at}`, { index, at });
      // The placeholders agree, which ends an adaptive vote early, so that few needless answers are forced.
      return { at, answer: "", tokens: 1 };
    };
    for (const one of configs) {
      const samples = this.upTo(maxDraws(one, this.pool.billsEachRequest), this.recorded);
      await replayRun(this.recording(one, samples, note), this.strategyOf(one));
    }
    return [...cuts.values()];
  }

  /** Whether any of them, in any order, would go on to a sample that has not been made. */
  async runsOut(configs: readonly StrategyConfig[]): Promise<boolean> {
    for (const config of configs) {
      for (const order of config.cuts ? [this.recorded] : this.orders) {
        const { drawn } = await this.replay(
          config,
          this.upTo(maxDraws(config, this.pool.billsEachRequest), order),
          order,
        );
        if (drawn > this.held) return true;
      }
    }
    return false;
  }

  private get held(): number {
    return this.settings.held ?? this.settings.size;
  }

  /** An order that goes on into the reserve. Past that, lost samples stand for those that were never made. */
  private upTo(count: number, order: readonly Sample[]): readonly Sample[] {
    if (count <= order.length) return order;
    const made = [...order.filter((sample) => sample !== LOST), ...this.reserve];
    return Array.from({ length: count }, (_, index) => made[index] ?? LOST);
  }

  private strategyOf({ chosen }: StrategyConfig): (run: Run) => Promise<Outcome> {
    const { fit, warning } = fitOf(chosen.policy, this.modelNames, this.taskName);
    if (warning) this.warnings.add(warning);
    return (run) => chosen.run(run, undefined, { isRemote: this.pool.billsEachRequest === true, fit });
  }

  private unrated({ strategy }: StrategyConfig, { ratings }: Sample): InputError {
    const isOtherWay = ratings?.some(({ verifier }) => verifier === this.settings.verifier);
    const [lack, fix] = isOtherWay ? ["with these options", "Drop agg=model and step, or use"] : ["", "Use"];
    return new InputError(
      "unsupported",
      `${strategy} needs a verifier's scores, and question ${quote(this.pool.id)} has none${lack && ` ${lack}`}. ${fix} eval with --verifier.`,
    );
  }

  private recording(
    config: StrategyConfig,
    samples: readonly Sample[],
    missingInterim: Recording["missingInterim"],
  ): Recording {
    return {
      model: this.model,
      task: this.task,
      samples,
      promptTokens: this.pool.promptTokens,
      billsEachRequest: this.pool.billsEachRequest,
      sharing: this.pool.sharing,
      offers: config.cuts ? this.offers.filter((offer) => offer !== "verifier") : this.offers,
      rating: (sample, options) => {
        const found = this.ratingOf(sample, options);
        if (found) return found;
        throw this.settings.verifierFailure ?? this.unrated(config, sample);
      },
      missingInterim,
      onWholeScore: this.onWholeScore,
    };
  }

  private readonly onWholeScore = (name: string): void => {
    this.warnings.add(
      `The pool has one ${name} a sample, which stood in for its prefix's. If that is of the whole sample, it flatters the method.`,
    );
  };
}
