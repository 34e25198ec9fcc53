import type { Question } from "../../datasets/dataset.js";
import { needsLiveModel } from "../../runtime/replay/replay-branch.js";
import type { Prices } from "../../runtime/usage.js";
import { attempt, type Failure, isFailure } from "../execute/failures.js";
import type { Marks } from "../execute/grader.js";
import type { StrategyConfig } from "../plan/sweep.js";
import { ratingsOf } from "../pools/needs.js";
import type { Pool } from "../pools/pool.js";
import type { LiveRun, Measurement, Scored } from "../store/records.js";
import { NO_POOL, poolFigures } from "./pool-figures.js";
import type { Replayer } from "./replayer.js";
import { type ReplayScoring, scoreLive, scoreReplayed } from "./score.js";

export interface Trial {
  key: string;
  question: Question;
  configs: readonly StrategyConfig[];
  marks: Marks;
  timing: Pool["timing"];
  prices: Prices | undefined;
  /** Makes sure of the pool first. Not called when every strategy runs live. */
  replayer(): Promise<Replayer>;
  live?(config: StrategyConfig): Promise<LiveRun>;
  /** Each cut costs a call to the model, so strategies that cut take the samples in one order only. */
  cutsAreCostly: boolean;
  show: boolean;
}

/** Runs every strategy on one question. What fails is marked as failed, and the rest goes on. */
export async function measureQuestion(trial: Trial): Promise<Measurement> {
  const { key, question, configs, marks, timing, prices, show } = trial;
  const pooled = configs.some(({ draws }) => draws > 0)
    ? await attempt(async () => {
        const replayer = await trial.replayer();
        const made = [...replayer.samples, ...replayer.reserve];
        await marks.learn(made);
        const sampleMarks = new Map(made.map((sample) => [sample, marks.of(sample) as number]));
        const figures = await poolFigures(
          replayer,
          [...sampleMarks.values()].slice(0, replayer.samples.length),
          configs.some(({ selective }) => selective),
          ratingsOf(configs)[0],
        );
        const secondsPerToken = timing.tokens > 0 ? timing.seconds / timing.tokens : null;
        const scoring: ReplayScoring = { replayer, marks, sampleMarks, secondsPerToken, prices, show };
        return { scoring, figures: { ...figures, marks: [...sampleMarks.values()] } };
      })
    : undefined;

  const warnings = new Set<string>();
  const measure = async (config: StrategyConfig): Promise<Scored | Failure> => {
    if (config.draws === 0 || !pooled) {
      if (!trial.live) throw needsLiveModel(`run ${config.strategy}`);
      const live = await trial.live(config);
      for (const warning of live.warnings) warnings.add(warning);
      return scoreLive(config, live, marks, prices);
    }
    if (isFailure(pooled)) return pooled;
    const { recorded, orders } = pooled.scoring.replayer;
    return scoreReplayed(config, config.cuts && trial.cutsAreCostly ? [recorded] : orders, pooled.scoring);
  };
  const outcomes: Measurement["outcomes"] = [];
  for (const config of configs) outcomes.push(await attempt(() => measure(config)));

  const whole = pooled && !isFailure(pooled) ? pooled : undefined;
  return {
    ...{ key, id: question.id, question: question.question, answer: question.answer, outcomes },
    ...(whole?.figures ?? NO_POOL),
    samplesDigest: show ? whole?.scoring.replayer.samplesDigest : undefined,
    answers: whole?.scoring.replayer.extracted,
    warnings: [...warnings, ...(whole?.scoring.replayer.warnings ?? [])],
  };
}
