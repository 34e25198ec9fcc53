import type { Branch, ExtendOptions, Run } from "../runtime/branch.js";
import { fenceState, type Prompt } from "../runtime/prompt.js";
import type { Candidate } from "../runtime/result.js";
import { type Budget, extendWithin } from "./budget/forcing.js";
import { type NumberOption, tokenCountOption } from "./definition.js";
import { forceAnswer } from "./force.js";
import { Repairer } from "./repair.js";

export interface SampleOptions {
  temperature?: number | undefined;
  /** The most tokens that each sample may think for before it must answer. */
  budget?: number | undefined;
}

export const SAMPLE_OPTIONS: Record<keyof SampleOptions, NumberOption> = {
  temperature: { summary: "overrides the run's temperature", min: 0, max: 100 },
  budget: tokenCountOption("the most tokens that each sample may think for", 0),
};

/** Samples of one question: forks of one root, so that the prompt is computed once. */
export class Sampler {
  /** The total cap or the time limit left a sample no token, so more would get none either. */
  exhausted = false;
  private readonly root: Branch;
  private readonly budget: Budget | undefined;
  private readonly base: ExtendOptions;
  private readonly repairer: Repairer;
  private answered = false;
  private forced = false;

  constructor(
    private readonly run: Run,
    { temperature, budget }: SampleOptions = {},
    { prompt = run.task.prompt, ...thinkOn }: Omit<Budget, "tokens"> & { prompt?: Prompt } = {},
  ) {
    this.root = run.open(prompt);
    this.budget = budget === undefined ? undefined : { ...thinkOn, tokens: budget };
    this.base = temperature === undefined ? {} : { sampling: { temperature } };
    // A sample has used its budget for thought by the time of its repair.
    this.repairer = new Repairer(run, this.budget ? run.task.directPrompt : prompt, this.base);
  }

  fork(): Branch {
    return this.root.fork();
  }

  /** Extends a sample by its first tokens only. */
  begin(branch: Branch, tokens: number, options: ExtendOptions): Promise<unknown> {
    return branch.extend({ ...this.base, ...options, maxTokens: Math.min(tokens, this.budget?.tokens ?? tokens) });
  }

  /** Extends a sample until it ends or meets a limit. */
  reason(branch: Branch, options?: ExtendOptions): Promise<unknown> | undefined {
    if (branch.last?.finish === "end" || isLost(branch)) return undefined;
    const all = options ? { ...this.base, ...options } : this.base;
    return this.budget ? extendWithin(this.run, branch, this.budget, all) : branch.extend(all);
  }

  /** Makes a sample that was cut off answer, releases it, and repairs it if it fails its schema. */
  async conclude(branch: Branch): Promise<Candidate> {
    const { cue, faultOf, prepareKey } = this.run.task;
    const forcing = this.isWorthForcing(branch);
    if (forcing) {
      this.forced = true;
      await forceAnswer(
        this.run,
        branch,
        cue ? { sampling: { temperature: 0 } } : { ...this.base, maxTokens: this.replyRoom(branch) },
      );
    }
    const written = branch.candidate();
    branch.release();
    const candidate = faultOf ? await this.repairer.checked(written) : written;
    // A sample that the run's limits gave no chance to answer says nothing against those that did.
    if (this.answered && isHeldBack(branch) && (!forcing || candidate.answer === null)) {
      return { ...candidate, answer: null, status: "dropped" };
    }
    this.answered ||= candidate.answer !== null;
    const isBarred = prepareKey && candidate.answer !== null && !(await prepareKey(candidate.answer));
    return isBarred ? { ...candidate, answer: null } : candidate;
  }

  async complete(branch: Branch = this.fork(), options?: ExtendOptions): Promise<Candidate> {
    await this.reason(branch, options);
    return this.conclude(branch);
  }

  /** What is left of the budget where that limits the answer itself: in a plain reply that already holds it. */
  private replyRoom(branch: Branch): number | undefined {
    const { task } = this.run;
    if (!this.budget || task.cue || branch.tokens === 0 || hasThought(branch)) return undefined;
    if (task.fence !== undefined && fenceState(task, branch.text) !== "closed") return undefined;
    return Math.max(0, this.budget.tokens - branch.tokens);
  }

  private isWorthForcing(branch: Branch): boolean {
    const finish = branch.last?.finish;
    if (finish === "length") return this.replyRoom(branch) === undefined;
    // A model may end its turn inside its thought.
    if (finish === "end") return branch.thoughtEnd !== undefined;
    if (!isHeldBack(branch)) return false;
    this.exhausted ||= branch.tokens === 0;
    // A sample that the total cap cut short is forced to answer only while no other has.
    if (finish === "token-limit") return branch.tokens > 0 && !this.answered;
    return branch.tokens > 0 || !(this.answered || this.forced);
  }
}

export function isLost({ last }: Branch): boolean {
  return last?.finish === "failed";
}

export function isHeldBack({ last }: Branch): boolean {
  return last?.finish === "token-limit" || last?.finish === "time-limit";
}

function hasThought(branch: Branch): boolean {
  return branch.thoughtEnd !== undefined || branch.thinking !== "";
}

/** Leaves out the samples for which the total cap or the time left no token. */
export function begun(candidates: Candidate[]): Candidate[] {
  return candidates.filter((candidate) => candidate.tokens > 0 || candidate.status === "failed");
}

/**
 * Draws `n` whole samples at once, in launch order. Those for which the limits left no token are left out. A server
 * that writes them `together` may count only their total.
 */
export async function sample(run: Run, n: number, options?: SampleOptions, together = n > 1): Promise<Candidate[]> {
  const sampler = new Sampler(run, options);
  return begun(await Promise.all(Array.from({ length: n }, () => sampler.complete(sampler.fork(), { together }))));
}
