/** One model's place in a run: its connection, its share of the limits and its clock. */
import { Account, type Limits } from "../limits/account.js";
import type { Prices } from "../limits/cost-budget.js";
import type { Deadline } from "../limits/deadline.js";
import { OPEN_ENDED } from "../limits/open-ended.js";
import { type Connection, type ModelTraits, type Sampling, willThink } from "../model.js";
import type { Prompt, Task } from "../prompt.js";
import { Clock } from "./clock.js";
import type { Attempts } from "./dispatcher.js";
import type { BranchHost } from "./live-branch.js";

export interface RunModel {
  connection: Connection;
  sampling: Sampling;
  /** For one sample. May be infinite. */
  maxTokens: number;
  prices?: Prices | undefined;
}

type AskedThinking = Pick<Prompt, "thinking" | "reasoningEffort">;

/** What all the models of a run have in common. */
export interface RunContext extends Pick<BranchHost, "task" | "emit" | "adopt" | "markEnded" | "pending"> {
  limits: Limits;
  attempts: Attempts;
  deadline: Deadline | undefined;
  asked: AskedThinking;
  fail(error: unknown): void;
}

export interface ModelSlot {
  connection: Connection;
  account: Account;
  clock: Clock;
  host: BranchHost;
}

const LONG_ANSWER_TOKENS = 1024;

/** The most that a forced answer needs. */
export function answerTokensOf(task: Task, traits: ModelTraits, asked: AskedThinking): number {
  if (traits.continues === false) return 0;
  const reasonsFirst = task.fence !== undefined || willThink(traits, asked);
  return task.cue?.tokens ?? (reasonsFirst ? LONG_ANSWER_TOKENS : 0);
}

export function openSlot(
  { connection, sampling, maxTokens, prices }: RunModel & { prices: Prices },
  { limits, attempts, deadline, asked, fail, ...shared }: RunContext,
  { trace, measures }: Partial<Pick<BranchHost, "trace" | "measures">> = {},
): ModelSlot {
  const { traits } = connection;
  const account = new Account(limits, prices, connection.usage);
  const clock = new Clock({ connection, account, attempts, deadline, emit: shared.emit, fail });
  const answerTokens = answerTokensOf(shared.task, traits, asked);
  const host = {
    ...shared,
    traits,
    sampling,
    maxTokens: Math.min(maxTokens, OPEN_ENDED),
    answerTokens,
    trace,
    measures,
    clock,
  };
  return { connection, account, clock, host };
}
