import type { Question } from "../../datasets/dataset.js";
import type { Task } from "../../runtime/prompt.js";
import { needsLiveModel } from "../../runtime/replay/replay-branch.js";
import type { Prices } from "../../runtime/usage.js";
import { attempt, type Failure, isFailure } from "../execute/failures.js";
import type { Marking } from "../execute/grader.js";
import type { StrategyConfig } from "../plan/sweep.js";
import { ratingsOf } from "../pools/needs.js";
import type { Pool } from "../pools/pool.js";
import type { Match } from "../results/summary.js";
import type { LiveRun, Measurement, Scored } from "../store/records.js";
import { Agreement } from "./agreement.js";
import { NO_POOL, poolFigures } from "./pool-figures.js";
import type { Replayer } from "./replayer.js";
import { type OtherMarks, type ReplayScoring, scoreLive, scoreReplayed } from "./score.js";

const NO_REFERENCE = "The reference gave no answer to some questions. There, only a row that gave none agrees with it.";

export interface MatchTrial extends Pick<Match, "measure"> {
  reference: Pick<LiveRun, "answer"> | Failure;
  /** What compares this question's answers. */
  task: Pick<Task, "key" | "prepareKey">;
  /** On the reference's model: its key among the strategies. */
  ownKey: string | undefined;
}

export interface Trial {
  key: string;
  question: Question;
  configs: readonly StrategyConfig[];
  /** By the gold answer. */
  marks: Marking;
  match?: MatchTrial | undefined;
  timing: Pool["timing"];
  prices: Prices | undefined;
  /** Makes sure of the pool first. Not called when every strategy runs live. */
  replayer(): Promise<Replayer>;
  live?(config: StrategyConfig): Promise<LiveRun>;
  /** Each cut costs a call to the model, so strategies that cut take the samples in one order only. */
  cutsAreCostly: boolean;
  show: boolean;
}

function markingsOf({ question, marks, match }: Trial, reference: string | null): [Marking, OtherMarks] {
  if (!match) return [marks, {}];
  const agreement = new Agreement(match.task, reference);
  if (match.measure === "accuracy") return [marks, { agreement }];
  return [agreement, question.answer === "" ? { agreement } : { agreement, goldScore: marks }];
}

/** The reference agrees with itself by construction, which says nothing of its confidence. */
function asReference(scored: Scored, { measure }: MatchTrial): Scored {
  if (measure === "accuracy") return { ...scored, agreement: 1 };
  return { ...scored, score: 1, agreement: 1, ceiling: undefined, confidences: undefined, confidenceKind: undefined };
}

/** Runs every strategy on one question. What fails is marked as failed, and the rest goes on. */
export async function measureQuestion(trial: Trial): Promise<Measurement> {
  const { key, question, configs, match, timing, prices, show } = trial;
  const about = { key, id: question.id, question: question.question, answer: question.answer };
  if (match && isFailure(match.reference)) {
    const failure = `The reference failed: ${match.reference.failure}`;
    return { ...about, outcomes: configs.map(() => ({ failure })), ...NO_POOL, warnings: [] };
  }
  const reference = match && (match.reference as Pick<LiveRun, "answer">).answer;
  const [marks, otherMarks] = markingsOf(trial, reference ?? null);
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
        const scoring: ReplayScoring = { replayer, marks, otherMarks, sampleMarks, secondsPerToken, prices, show };
        return { scoring, figures: { ...figures, marks: [...sampleMarks.values()] } };
      })
    : undefined;

  const warnings = new Set(match?.ownKey && reference === null ? [NO_REFERENCE] : []);
  const measure = async (config: StrategyConfig): Promise<Scored | Failure> => {
    if (config.draws === 0 || !pooled) {
      if (!trial.live) throw needsLiveModel(`run ${config.strategy}`);
      const live = await trial.live(config);
      for (const warning of live.warnings) warnings.add(warning);
      return scoreLive(config, live, marks, prices, otherMarks);
    }
    if (isFailure(pooled)) return pooled;
    const { recorded, orders } = pooled.scoring.replayer;
    return scoreReplayed(config, config.cuts && trial.cutsAreCostly ? [recorded] : orders, pooled.scoring);
  };
  const outcomes: Measurement["outcomes"] = [];
  for (const config of configs) {
    const outcome = await attempt(() => measure(config));
    outcomes.push(match?.ownKey === config.key && !isFailure(outcome) ? asReference(outcome, match) : outcome);
  }

  const whole = pooled && !isFailure(pooled) ? pooled : undefined;
  return {
    ...{ ...about, reference, outcomes },
    ...(whole?.figures ?? NO_POOL),
    samplesDigest: show ? whole?.scoring.replayer.samplesDigest : undefined,
    answers: whole?.scoring.replayer.extracted,
    warnings: [...warnings, ...(whole?.scoring.replayer.warnings ?? [])],
  };
}
