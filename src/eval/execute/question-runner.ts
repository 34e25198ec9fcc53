import type { PosedQuestion } from "../../datasets/dataset.js";
import type { Run } from "../../runtime/branch.js";
import type { Result } from "../../runtime/result.js";
import { undeclared } from "../../session/session.js";
import { withoutAnswer } from "../../strategies/definition.js";
import type { ChosenStrategy } from "../../strategies/spec.js";
import type { ModelUnderTest, RunOptions } from "./model-under-test.js";

/** Runs the model under test on one question, at that question's place in the queue. */
export class QuestionRunner {
  /** False while everything has come from the run folder. */
  worked = false;

  constructor(
    readonly underTest: ModelUnderTest,
    readonly asked: PosedQuestion,
    private readonly rank: number,
  ) {}

  run(strategy: ChosenStrategy, options: RunOptions): Promise<Result> {
    this.worked = true;
    return this.underTest.run(this.asked, strategy, { rank: this.rank, ...options });
  }

  /** A run that chooses no answer. */
  work(work: (run: Run) => Promise<unknown>, options: RunOptions): Promise<Result> {
    return this.run(undeclared("record", withoutAnswer(work)), options);
  }
}
