/**
 * The runs of one question that need the model itself. Each part of a correction is stored on its own, so every method
 * starts from the very same draft, even on a server that cannot repeat one. Each is still billed for that draft.
 */

import type { PosedQuestion } from "../../datasets/dataset.js";
import { storedPart } from "../../datasets/posed.js";
import type { Task } from "../../runtime/prompt.js";
import type { CandidateStatus, Outcome } from "../../runtime/result.js";
import { costOf } from "../../runtime/usage.js";
import type { ResultCache } from "../../storage/result-cache.js";
import { direct } from "../../strategies/baselines/single.js";
import { type ChosenStrategy, partsOf, usesVerifier } from "../../strategies/spec.js";
import { UpstreamError } from "../../support/errors.js";
import { liveRunOf } from "../measure/score.js";
import { DRAFT, keyOf, type StrategyConfig, widthOf } from "../plan/sweep.js";
import { withFirstPolicy } from "../store/first-auto.js";
import { type LiveRun, liveRun } from "../store/records.js";
import { ANSWER_RULES, asFirstChosen, checksByCode, rereadRun } from "../store/reread.js";
import { KEPT_TYPE, possibleGuesses, withoutGuess } from "../store/stored-question.js";
import type { Corrections } from "./corrections.js";
import { tokenUsageOf } from "./paid.js";
import type { QuestionRunner } from "./question-runner.js";
import { otherModelsKey } from "./session.js";

const BILLED = ["tokens", "chainTokens", "promptTokens", "verifierTokens", "seconds"] as const;

const KEPT_RUN =
  "Some live runs keep the sample that an earlier release chose, though today's might choose another. Another --out measures today's choice.";

type KeyFor = (strategy: ChosenStrategy) => unknown;

function asDraft(
  { answer, text, confidence, confidenceKind, tally, candidates, warnings, rounds }: LiveRun,
  model: string,
): Outcome {
  return {
    ...{ answer, text, confidence, confidenceKind, warnings, trace: rounds },
    tally: tally.map((entry) => ({ ...entry, weight: entry.count })),
    candidates: candidates.map((one) => ({
      ...one,
      model,
      status: one.status as CandidateStatus,
      tokens: 0,
      scores: {},
    })),
  };
}

export class LiveRuns {
  constructor(
    private readonly runner: QuestionRunner,
    private readonly cache: ResultCache,
    private readonly corrections: Corrections,
    private readonly options: { task: Task; keys: Partial<Task>; voting: readonly string[] },
  ) {}

  of({ strategy, chosen, key, family }: StrategyConfig): Promise<LiveRun> {
    if (family === "correction" || strategy === DRAFT) return this.corrected(chosen);
    return this.whole(chosen, chosen.definition ? keyOf : () => key);
  }

  private stored(strategy: ChosenStrategy, keyFor: KeyFor, work: () => Promise<LiveRun>): Promise<LiveRun> {
    const { verifier, named } = this.runner.underTest;
    const verified = verifier && usesVerifier(strategy) ? [verifier.key] : [];
    const voting = strategy.definition?.family === "baseline" ? [] : this.options.voting;
    // An earlier release's `direct` sampled its choice, and must not stand in for one that is read.
    const reads = partsOf(strategy)[0].definition === direct && this.options.task.labels ? ["probabilities"] : [];
    const partsFor = (one: ChosenStrategy, asked: PosedQuestion): unknown[] => [
      ...["live", named.name, keyFor(one), withoutGuess(storedPart(asked))],
      ...[...verified, ...voting, ...reads, ...otherModelsKey(strategy, this.runner.underTest.session)],
    ];
    const parts = partsFor(strategy, this.runner.asked);
    const usable = this.recalled(strategy, partsFor);
    if (usable) return Promise.resolve(usable);
    this.cache.forget(parts);
    return this.cache.once(parts, liveRun, async () => ({ ...(await work()), rules: ANSWER_RULES }));
  }

  /** A run is found under another guess at its answer type too, and under the first release's default policy. */
  private recalled(
    strategy: ChosenStrategy,
    partsFor: (strategy: ChosenStrategy, asked: PosedQuestion) => unknown[],
  ): LiveRun | undefined {
    const { asked } = this.runner;
    const first = withFirstPolicy(strategy);
    const guesses = asked.format?.guessed ? possibleGuesses(asked.question) : [];
    for (const format of [asked.format, ...guesses]) {
      for (const one of first ? [strategy, first] : [strategy]) {
        const found = this.cache.recall(partsFor(one, { ...asked, format }), liveRun);
        const run = found && this.underTodaysRules(found, one === first);
        if (run) return format === asked.format ? run : { ...run, warnings: [...run.warnings, KEPT_TYPE] };
      }
    }
    return undefined;
  }

  /** A stored run with its answers read by today's rules. Undefined where it must be run again. */
  private underTodaysRules(run: LiveRun, hadFirstPolicy: boolean): LiveRun | undefined {
    const { task } = this.options;
    if (run.rules === ANSWER_RULES) return checksByCode(task) ? rereadRun(task, run, false) : run;
    // The first release took a server's empty replies for samples, of one token each.
    const isEmpty = run.answer === null && run.text === "" && run.tokens <= run.candidates.length;
    if (isEmpty && this.runner.underTest.isRemote) return undefined;
    const reread = rereadRun(task, run, this.runner.asked.code === undefined);
    if (reread && !hadFirstPolicy) return reread;
    // It called every confidence of auto's calibrated.
    const confidenceKind = hadFirstPolicy && run.confidenceKind === "calibrated" ? "estimated" : run.confidenceKind;
    return { ...(reread ?? asFirstChosen(task, run)), confidenceKind, warnings: [...run.warnings, KEPT_RUN] };
  }

  private whole(strategy: ChosenStrategy, keyFor: KeyFor, keys = this.options.keys): Promise<LiveRun> {
    return this.stored(strategy, keyFor, async () => {
      const { usage, seconds, ...outcome } = await this.runner.run(strategy, { keys, width: widthOf(strategy) });
      return liveRunOf(outcome, usage, seconds, this.runner.underTest.prices, keys.key ?? this.options.task.key);
    });
  }

  private async corrected(strategy: ChosenStrategy): Promise<LiveRun> {
    const { runner, corrections } = this;
    const { underTest, asked } = runner;
    // Vote keys for code come from running it, which would tell a tool-free method that its draft crashes.
    if (strategy.definition?.family === "baseline") return this.whole(strategy, (one) => [DRAFT, keyOf(one)], {});
    if (!strategy.drafter) return this.whole(strategy, keyOf);
    const draft = await this.corrected(strategy.drafter);
    const lack = corrections.missingTool(strategy, asked);
    if (lack) return { ...draft, warnings: [...draft.warnings, `Some questions keep their draft: ${lack}`] };

    const identity = corrections.identityOf(strategy, asked);
    const keyFor: KeyFor = (one) => [keyOf(one), identity];
    return this.stored(strategy, keyFor, async () => {
      const cost = draft.paid?.cost ?? costOf(underTest.prices, tokenUsageOf(draft));
      const { usage, seconds, ...outcome } = await runner.run(strategy, {
        draft: { outcome: asDraft(draft, underTest.named.name), tokens: draft.tokens, seconds: draft.seconds, cost },
      });
      if (outcome.trace?.at(-1)?.ending === "failed") throw new UpstreamError(502, outcome.warnings.join(" "));
      const own = liveRunOf(outcome, usage, seconds, underTest.prices, this.options.task.key);
      const paid = (own.paid ?? draft.paid) && { cost: cost + (usage.cost ?? 0), prices: underTest.prices };
      const bill = Object.fromEntries(BILLED.map((name) => [name, draft[name] + own[name]]));
      return { ...own, ...bill, paid, estimated: own.estimated || draft.estimated, rounds: outcome.trace };
    });
  }
}
