/** What the step-by-step methods share: prefixes that fork their cache, and an archive of every reply that ended. */
import type { Branch, Run } from "../../runtime/branch.js";
import type { Candidate, Outcome } from "../../runtime/result.js";
import { UpstreamError } from "../../support/errors.js";
import { isHeldBack, isLost, Sampler } from "../sampler.js";
import { isKept } from "../vote.js";
import type { TreeOptions } from "./options.js";
import { Pace } from "./pace.js";
import { byBestScore, byWeightedVote, type Rating, rate, rated } from "./rating.js";
import { scoreOptionsOf } from "./rating-options.js";
import { meanFamiliarity } from "./verifier-weight.js";

export interface Node {
  /** An `open` prefix can grow. A reply is `answered` or, if it gave no answer or was lost, `spent`. */
  readonly state: "open" | "answered" | "spent";
  readonly score: number;
  readonly depth: number;
  /** Its thought and its reply so far. */
  readonly text: string;
}

/** The empty reply. It favours nothing: its odds are 1. */
export const ROOT: Node = { state: "open", score: 0.5, depth: 0, text: "" };

/** To go on pruning. It is below 0, since a first step alone often looks strange to a probe that knows the task. */
const MIN_FAMILIARITY = -0.5;

/** A branch that may still generate. */
interface Shoot {
  branch: Branch;
  /** Its tokens when it was forked. */
  inherited: number;
  /** That of its last scored prefix. */
  rating: Rating | undefined;
}

export class Tree {
  /** A cap or the time limit has ended the search. */
  halted = false;
  readonly pace: Pace;
  private readonly sampler: Sampler;
  private readonly stepEnd: string | undefined;
  private readonly shoots = new Set<Shoot>();
  private readonly shootOf = new WeakMap<Node, Shoot>();
  /** For a prefix that was a whole reply already: its clones must not each vote. */
  private readonly endedAsIs = new WeakMap<Node, Promise<Node>>();
  private readonly archive = new Map<Branch, Candidate>();
  /** Of each prefix that has been scored. */
  private readonly familiarities: (number | undefined)[] = [];
  private hasSteps = false;
  private isNarrowed = false;

  constructor(
    private readonly run: Run,
    private readonly options: TreeOptions,
  ) {
    this.sampler = new Sampler(run, options);
    this.pace = new Pace(run);
    const { stepEnd = "\n\n", prompt } = run.task;
    // A tool call, or a reply that must fit a format, cannot be taken up again from its middle.
    const isIndivisible = Boolean(prompt.tools?.length) || prompt.responseFormat !== undefined;
    this.stepEnd = isIndivisible ? undefined : (scoreOptionsOf(options).stepEnd ?? stepEnd);
  }

  /**
   * Gives each of `parents` one scored step, or as many as it is listed, and drops the rest of `among`. The children
   * are in their parents' order. Once the search is halted they may be too few.
   */
  async grow(parents: readonly Node[], among: readonly Node[]): Promise<Node[]> {
    if (this.halted) return [];
    const unclaimed = new Set(parents);
    for (const node of among) if (!unclaimed.has(node)) this.drop(this.shootOf.get(node));
    const waiting = parents.map((parent) => {
      const shoot = this.shootFrom(parent, unclaimed.delete(parent));
      return () => this.step(shoot, parent);
    });
    const children: Node[] = [];
    while (waiting.length > 0 && !this.halted) {
      const count = parents.length === 1 ? 1 : this.pace.affordable(this.leader()?.branch.tokens ?? 0);
      if (count === 0) this.halted = this.isNarrowed = true;
      else children.push(...(await this.pace.take(waiting.splice(0, count))));
    }
    if (this.halted || meanFamiliarity(this.familiarities) >= MIN_FAMILIARITY) return children;
    // Pruning by scores that mean little would only make the replies alike, so each runs to its end.
    return Promise.all(children.map((child) => this.finish(child)));
  }

  /** Ends the search, and chooses among all the replies that ever ended. */
  async outcome(): Promise<Outcome> {
    if (this.halted) await this.finishLeaders();
    for (const shoot of this.shoots) this.drop(shoot);
    const candidates = [...this.archive].sort(([a], [b]) => a.id - b.id).map(([, candidate]) => candidate);
    const outcome = (this.options.pick === "best" ? byBestScore : byWeightedVote)(this.run, candidates);
    // Forks are so many that the run's own rule, of half its branches lost, may never be met.
    if (outcome.answer === null && candidates.some(({ status }) => status === "failed")) {
      throw new UpstreamError(502, "The server failed in mid-search, and no reply was left. Check it, and try again.");
    }
    const missedSteps = !this.hasSteps && !this.halted && this.options.steps > 1 && this.stepEnd === "\n\n";
    if (missedSteps && candidates.some(({ text }) => text.includes("\n"))) {
      outcome.warnings?.push("No reply had a blank line, so each was one step. To search line by line, add step=line.");
    }
    return this.isNarrowed ? { ...outcome, stopReason: "token-limit" } : outcome;
  }

  /** A prefix's first child goes on in its branch, and the others in forks. */
  private shootFrom(parent: Node, isFirst: boolean): Shoot {
    const own = this.shootOf.get(parent);
    if (own && isFirst) return own;
    const branch = own ? own.branch.fork() : this.sampler.fork();
    const shoot = { branch, inherited: branch.tokens, rating: own?.rating };
    this.shoots.add(shoot);
    return shoot;
  }

  private async finish(node: Node): Promise<Node> {
    const shoot = this.shootOf.get(node);
    return shoot ? this.step(shoot, node, true) : node;
  }

  private async step(shoot: Shoot, parent: Node, isLast = parent.depth + 1 >= this.options.steps): Promise<Node> {
    const { branch } = shoot;
    const depth = parent.depth + 1;
    await this.sampler.reason(branch, { stepEnd: isLast ? undefined : this.stepEnd });
    if (branch.last?.finish !== "step" && !isHeldBack(branch)) return this.end(shoot, parent);
    this.hasSteps = true;
    const rating = isHeldBack(branch) ? undefined : await rate(this.run, branch, this.options);
    if (rating) {
      shoot.rating = rating;
      this.familiarities.push(rating.familiarity);
    } else this.halted = true;
    const node: Node = { state: "open", score: shoot.rating?.score ?? 0, depth, text: textOf(branch) };
    this.shootOf.set(node, shoot);
    return node;
  }

  private end(shoot: Shoot, parent: Node): Promise<Node> {
    const { branch } = shoot;
    if (parent === ROOT || isLost(branch) || textOf(branch) !== parent.text) return this.conclude(shoot, parent.depth);
    const twin = this.endedAsIs.get(parent);
    if (twin) this.drop(shoot);
    const ended = twin ?? this.conclude(shoot, parent.depth, parent.text);
    this.endedAsIs.set(parent, ended);
    return ended;
  }

  /** `scoredText` is what the shoot's score is of, if that may be all of it. */
  private async conclude(shoot: Shoot, parentDepth: number, scoredText?: string): Promise<Node> {
    const { branch } = shoot;
    this.shoots.delete(shoot);
    const candidate = await this.sampler.conclude(branch);
    const text = textOf(branch);
    const isNew = isKept(candidate) && text !== scoredText;
    const rating = (isNew ? await rate(this.run, branch, this.options) : undefined) ?? shoot.rating;
    if (branch.tokens > shoot.inherited || isLost(branch) || candidate.answer !== null) {
      this.archive.set(branch, rated(candidate, rating));
    }
    return {
      state: candidate.answer === null ? "spent" : "answered",
      score: rating?.score ?? 0,
      depth: parentDepth + 1,
      text,
    };
  }

  private drop(shoot: Shoot | undefined): void {
    if (!shoot || !this.shoots.delete(shoot)) return;
    const { branch, inherited, rating } = shoot;
    if (branch.tokens > inherited) {
      this.archive.set(branch, rated({ ...branch.candidate(), answer: null, status: "dropped" }, rating));
    }
    branch.release();
  }

  /** The best prefix and, of equals, the longest. */
  private leader(): Shoot | undefined {
    const lead = (a: Shoot, b: Shoot): number =>
      (a.rating?.score ?? -1) - (b.rating?.score ?? -1) || a.branch.tokens - b.branch.tokens;
    let leader: Shoot | undefined;
    for (const shoot of this.shoots) if (!leader || lead(shoot, leader) > 0) leader = shoot;
    return leader;
  }

  /** What is left goes to the best prefix, and to the next best only while there is no answer. */
  private async finishLeaders(): Promise<void> {
    for (let shoot = this.leader(); shoot; shoot = this.leader()) {
      if (!isHeldBack(shoot.branch)) await this.sampler.reason(shoot.branch);
      await this.conclude(shoot, 0);
      if ([...this.archive.values()].some(({ answer }) => answer !== null)) return;
    }
  }
}

function textOf({ thinking, text }: Branch): string {
  return `${thinking}\n${text}`.trim();
}
