/** What a run needs from a step verifier. Internal: strategies see only `run.score`. */

import type { Run, StepScores } from "./branch.js";
import type { Connection, ConnectOptions, Measures, ModelTraits } from "./model.js";
import type { Prompt } from "./prompt.js";
import type { Step } from "./text/steps.js";
import type { Prices } from "./usage.js";

export interface Solution {
  question: string;
  /** Never empty. Their tokens are empty for a solution that was read from a file. */
  steps: readonly Step[];
  /** What ends a step. */
  delimiter: string;
  /** The reply is over: its last step is its last. */
  finished: boolean;
  /** What the generator was given. */
  prompt: Prompt;
}

/** How a verifier spends: through the question's own limits, so that none of its tokens goes uncounted. */
export interface VerifierContext extends Pick<ConnectOptions, "upstreamHeaders"> {
  /** Aborted when the question is over. */
  readonly signal: AbortSignal;
  /**
   * Holds the price of `mostTokens` while `work` reads, then charges the tokens that it says it read. Rejects with
   * `limit-reached` when the cap on cost cannot cover that.
   */
  read<Value>(
    mostTokens: number,
    prices: Prices | undefined,
    work: () => Promise<{ value: Value; tokens: number; estimated?: boolean }>,
  ): Promise<Value>;
  /**
   * Lets another model write, and closes its connection. What it reads is billed as verifier tokens, and what it
   * writes as generated tokens, under the question's caps.
   */
  consult<Value>(
    connection: Connection,
    settings: { prices?: Prices | undefined; maxTokens: number; measures?: Measures | undefined },
    work: (run: Run) => Promise<Value>,
  ): Promise<Value>;
  warn(warning: string): void;
}

/** A verifier at work on one question. */
export interface StepScorer {
  /** What the generator must measure on every token for it. */
  measures?: Measures | undefined;
  /** Loads what it needs for this generator, so that a failure comes before a token is spent. */
  ready?(): Promise<unknown>;
  /** One score from 0 to 1 a step. The run checks them, and never asks twice for the same solution. */
  score(solution: Solution): Promise<readonly number[] | StepScores>;
  close?(): void;
}

export interface Verifier {
  /** As the user gave it; errors name it. */
  readonly name: string;
  /** Changes with anything that changes its scores, such as a probe's bytes. Stored scores are kept under it. */
  readonly id: string;
  /** Throws where it cannot score this generator's replies. `generator` is absent for solutions from a file. */
  open(context: VerifierContext, generator: ModelTraits | undefined): StepScorer;
}
