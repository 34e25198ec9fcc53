/** What every stage that some recordings hold answered and cost, on each question that they all share. */

import type { Run } from "../../runtime/branch.js";
import { costOf, type Prices } from "../../runtime/usage.js";
import { ResultCache } from "../../storage/result-cache.js";
import { plainVoteSize, plainVoteSpec, stageName } from "../../strategies/cascade/stages.js";
import { type Sureness, surenessOf, withoutAgreement } from "../../strategies/cascade/sureness.js";
import { withoutAnswer } from "../../strategies/definition.js";
import { sample } from "../../strategies/sampler.js";
import { modelsCalledBy, usesVerifier, verifierNeeder } from "../../strategies/spec.js";
import { concurrently } from "../../support/concurrently.js";
import { badOption, InputError } from "../../support/errors.js";
import { counted } from "../../support/format.js";
import { groupBy } from "../../support/group-by.js";
import { omit } from "../../support/pick.js";
import { quote } from "../../support/suggest.js";
import type { GradedReply, Grader } from "../execute/grader.js";
import { tokenUsageOf } from "../execute/paid.js";
import type { Replayer } from "../measure/replayer.js";
import type { ReplayOptions } from "../option-rows.js";
import type { Reference } from "../plan/reference.js";
import { configOf, type StrategyConfig } from "../plan/sweep.js";
import { sharedIds } from "../pools/join.js";
import type { Pool } from "../pools/pool.js";
import { questionIn, type Recorded, type RecordedQuestion, sizesIn } from "../pools/recorded.js";
import type { LiveRows } from "./live-rows.js";
import type { RecordedStage, Said, StageAnswer } from "./trial.js";

export interface Evidence {
  reference: RecordedStage;
  others: RecordedStage[];
  /** The kinds of answer. Absent where a pool does not say how its questions were asked. */
  tasks: string[] | undefined;
  /** Each model's own name, where its pool has it. */
  ids: Record<string, string>;
  /** Some costs are estimates. */
  isEstimated: boolean;
}

export interface Sources {
  recordings: readonly Recorded[];
  live: LiveRows;
  grader: Grader;
  pricesOf(model: string): Prices;
  /** The one that its samples were drawn at, where that is known. */
  temperatureOf(model: string): unknown;
  /** The only stages to consider, besides the reference. */
  only?: readonly Reference[] | undefined;
  options: ReplayOptions & { ignoreGold?: boolean | undefined };
  warnings: string[];
}

interface Possible extends Reference {
  config: StrategyConfig;
  answers: (StageAnswer | undefined)[];
}

const VOTE_SIZES = [1, 2, 3, 4, 8, 16, 32];

/** Undefined for a row's name that is no spec, and for a strategy that cannot be a stage. */
function stageConfig(strategy: string): StrategyConfig | undefined {
  try {
    const config = configOf(strategy, false);
    const { chosen, oracle } = config;
    if (oracle || chosen.drafter || modelsCalledBy(chosen).length > 0 || chosen.spec !== strategy.toLowerCase())
      return undefined;
    const size = chosen.spec === "cons" ? config.n : plainVoteSize(chosen.spec);
    return size === undefined ? configOf(chosen.spec, false) : configOf(plainVoteSpec(size), false);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

const isRated = ({ file, ids }: Recorded): boolean =>
  file.read(ids[0] as string).samples.some(({ ratings }) => ratings);

function possibleStages(reference: Reference, { recordings, live, only }: Sources): Possible[] {
  const pools = groupBy(recordings, ({ model }) => model);
  const held = (model: string): number => (pools.get(model) ?? []).flatMap(sizesIn).reduce((a, b) => Math.max(a, b), 0);
  const usual = [...new Set([...pools.keys(), ...live.strategies.keys()])].flatMap((model) => {
    const rated = pools.get(model)?.every(isRated) ? ["best-of@1"] : [];
    const specs = [...VOTE_SIZES.map((size) => `cons@${size}`), ...rated, ...(live.strategies.get(model) ?? [])];
    return specs.map((strategy) => ({ model, strategy }));
  });
  const stages = new Map<string, Possible>();
  for (const wanted of [reference, ...(only ?? usual)]) {
    const { model } = wanted;
    const config = stageConfig(wanted.strategy);
    const isHeld =
      config &&
      (config.draws === 0
        ? live.strategies.get(model)?.has(config.strategy)
        : held(model) >= (config.chosen.elastic ? 1 : config.draws));
    const stage = { model, strategy: config?.strategy ?? wanted.strategy };
    if (config && isHeld) stages.set(stageName(stage), { ...stage, config, answers: [] });
    else if (wanted === reference || only) {
      const problem = config
        ? "is not in the recordings. Add it with eval"
        : "cannot be a stage. Name one that is no correction";
      throw badOption(wanted === reference ? "match" : "stage", `${quote(stageName(stage))} ${problem}.`);
    }
  }
  return [...stages.values()];
}

/** A larger vote keeps a smaller one's samples, and has its prompt read again for the rest. */
async function costsAfter(
  { config }: Possible,
  sizes: number[],
  replayer: Replayer,
  prices: Prices,
): Promise<StageAnswer["costAfter"]> {
  const costOfDraws = async (...waves: number[]): Promise<number> => {
    const run = withoutAnswer(async (on: Run) => {
      for (const count of waves) await sample(on, count);
    });
    return costOf(
      prices,
      (await replayer.run({ ...config, chosen: { ...config.chosen, run } }, replayer.recorded)).usage,
    );
  };
  const costs: Record<string, number> = {};
  for (const size of sizes.filter((smaller) => smaller < config.n))
    costs[plainVoteSpec(size)] = (await costOfDraws(size, config.n - size)) - (await costOfDraws(size));
  return costs;
}

class Collector {
  readonly stages: Possible[];
  readonly tasks = new Set<string | undefined>();
  readonly ids: Record<string, string> = {};
  isEstimated = false;
  repeats = 0;
  private readonly seen = new Set<string>();
  private readonly cache = new ResultCache();

  constructor(
    reference: Reference,
    private readonly sources: Sources,
  ) {
    this.stages = possibleStages(reference, sources);
  }

  /** `pools` are those of one dataset, the reference's first where it has one. */
  async add(pools: readonly Recorded[], id: string): Promise<void> {
    const { options, grader } = this.sources;
    const all = pools.map((pool) => questionIn(pool, id, options, { grader, cache: this.cache }));
    const graded = options.ignoreGold ? undefined : all.find(({ question }) => question.answer !== "");
    const { pool } = graded ?? (all[0] as RecordedQuestion);
    // A question that is asked twice is one piece of evidence.
    const identity = JSON.stringify([pool.question, pool.context]);
    if (pool.question !== "" && this.seen.has(identity)) return void this.repeats++;
    this.seen.add(identity);
    const replayers = all.map((one) => one.replayer(1));
    const { task, taskName } = replayers[graded ? all.indexOf(graded) : 0] as Replayer;
    this.tasks.add(pool.format && taskName);
    for (const { pool: own } of all) if (own.model && own.modelId) this.ids[own.model] = own.modelId;
    const say = async (reply: GradedReply): Promise<Said> => {
      await graded?.marks.learn([reply]);
      const isBarred = reply.answer === null || (await task.prepareKey?.(reply.answer)) === false;
      return { key: isBarred ? null : task.key(reply.answer as string), mark: graded?.marks.of(reply) };
    };
    const { dataset } = pools[0] as Recorded;
    for (const stage of this.stages) {
      const replayer = replayers[pools.findIndex(({ model }) => model === stage.model)];
      const answer = await (stage.config.draws === 0
        ? this.stored(stage, dataset, pool, say)
        : replayer && this.replayed(stage, replayer, say));
      stage.answers.push(answer && { ...answer, sureness: this.liveSignals(stage, answer) });
    }
  }

  /** A recording can hold signals that the stage would not have live, and nothing may be fitted to those. */
  private liveSignals({ model, config: { chosen } }: Possible, { sureness, labels }: StageAnswer): Sureness {
    const own = usesVerifier(chosen) ? sureness : omit(sureness, ["verifier"]);
    const isAlike = (chosen.options.temperature ?? this.sources.temperatureOf(model)) === 0;
    return isAlike ? withoutAgreement(own, labels !== undefined) : own;
  }

  private async stored(
    stage: Possible,
    dataset: string,
    pool: Pool,
    say: (reply: GradedReply) => Promise<Said>,
  ): Promise<StageAnswer | undefined> {
    const outcome = this.sources.live.of({ model: stage.model, dataset }, stage.strategy, pool);
    if (!outcome?.shown) return undefined;
    const { sureness = {}, distribution } = outcome.shown;
    const labels: NonNullable<StageAnswer["labels"]> = {};
    for (const [answer, probability] of Object.entries(distribution ?? {}))
      labels[answer] = { ...(await say({ answer, text: answer })), probability };
    this.isEstimated ||= outcome.estimated ?? false;
    const cost = costOf(this.sources.pricesOf(stage.model), tokenUsageOf(outcome)) + (outcome.surcharge ?? 0);
    return { ...(await say(outcome.shown)), sureness, cost, labels: distribution && labels };
  }

  private async replayed(
    stage: Possible,
    replayer: Replayer,
    say: (reply: GradedReply) => Promise<Said>,
  ): Promise<StageAnswer | undefined> {
    const { config, model, strategy } = stage;
    if (replayer.samples.length < (config.chosen.elastic ? 1 : config.draws)) return undefined;
    if (verifierNeeder(config.chosen) && !replayer.isRated) return undefined;
    const { outcome, usage } = await replayer.run(config, replayer.recorded);
    const prices = this.sources.pricesOf(model);
    const sizes = this.stages.flatMap((other) => (other.model === model && plainVoteSize(other.strategy)) || []);
    const costAfter = plainVoteSize(strategy) ? await costsAfter(stage, sizes, replayer, prices) : undefined;
    this.isEstimated ||= usage.estimated || replayer.isEstimated;
    return {
      ...(await say(outcome)),
      sureness: surenessOf(outcome, replayer.task.key),
      cost: costOf(prices, usage),
      costAfter,
    };
  }
}

/** A stage that lacks more of the questions is left out, rather than those questions. */
const MIN_HELD = 0.8;

export async function evidenceOf(reference: Reference, sources: Sources): Promise<Evidence> {
  const { recordings, warnings, options } = sources;
  const collector = new Collector(reference, sources);
  const models = new Set(collector.stages.map(({ model }) => model));
  const byDataset = groupBy(recordings, ({ dataset }) => dataset);
  if (models.size > 1 && byDataset.size > 1 && [...byDataset.values()].every(({ length }) => length === 1)) {
    const names = [...byDataset.keys()].map((name) => quote(name)).join(", ");
    throw new InputError("bad-file", `The pools share no questions: their datasets are ${names}. Give them one name.`);
  }
  for (const same of byDataset.values()) {
    const isReference = ({ model }: Recorded): number => Number(model === reference.model);
    const pools = same
      .toSorted((a, b) => isReference(b) - isReference(a))
      .filter(({ model }, at) => at === 0 || models.has(model));
    // In the order of their ids, so that the split does not depend on the order in which they were recorded.
    const ids = sharedIds(pools[0] as Recorded, pools.slice(1), warnings).toSorted();
    await concurrently(ids, 1, options.signal, (id) => collector.add(pools, id));
  }
  const { stages, tasks, ids, isEstimated, repeats } = collector;
  const answered = [...(stages[0] as Possible).answers.entries()].flatMap(([question, one]) => (one ? question : []));
  const whole = stages.filter(
    ({ answers }) => answered.filter((at) => answers[at]).length >= MIN_HELD * answered.length,
  );
  const questions = answered.filter((question) => whole.every(({ answers }) => answers[question]));
  const lost = (stages[0] as Possible).answers.length - questions.length;
  if (repeats > 0) warnings.push(`Left out: ${counted(repeats, "repeat")} of an earlier question.`);
  if (lost > 0)
    warnings.push(`Left out: ${counted(lost, "question")} that some stage lacks. Run eval again to make them.`);
  const partial = stages.filter((stage) => !whole.includes(stage)).map(stageName);
  if (partial.length > 0) warnings.push(`Left out, as they lack many of the questions: ${partial.join(", ")}.`);
  const [first, ...others] = whole.map(({ model, strategy, answers }): RecordedStage => {
    return { model, strategy, answers: questions.map((question) => answers[question] as StageAnswer) };
  });
  const kinds = tasks.has(undefined) ? undefined : ([...tasks] as string[]).sort();
  return { reference: first as RecordedStage, others, tasks: kinds, ids, isEstimated };
}
