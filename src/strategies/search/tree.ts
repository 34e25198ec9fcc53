/** What the step-by-step methods share: prefixes that fork their cache, and an archive of every reply that ended. */
import type { Branch, Run } from "../../runtime/branch.js";
import type { Candidate, Outcome } from "../../runtime/result.js";
import { UpstreamError } from "../../support/errors.js";
import { isHeldBack, isLost, Sampler } from "../sampler.js";
import { isKept } from "../vote.js";
import { scoreOptionsOf } from "./aggregate.js";
import type { TreeOptions } from "./options.js";
import { Pace } from "./pace.js";
import { byBestScore, byWeightedVote, type Rating, rate, rated } from "./rating.js";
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

/** Pruning stops under this mean familiarity. It is below 0, since a first step alone often looks unfamiliar. */
const MIN_FAMILIARITY = -0.5;

/** A branch that may still generate. */
interface Leaf {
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
  private readonly leaves = new Set<Leaf>();
  private readonly leafOf = new WeakMap<Node, Leaf>();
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
    for (const node of among) if (!unclaimed.has(node)) this.drop(this.leafOf.get(node));
    const waiting = parents.map((parent) => {
      const leaf = this.leafFrom(parent, unclaimed.delete(parent));
      return () => this.step(leaf, parent);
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
    for (const leaf of this.leaves) this.drop(leaf);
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
  private leafFrom(parent: Node, isFirst: boolean): Leaf {
    const own = this.leafOf.get(parent);
    if (own && isFirst) return own;
    const branch = own ? own.branch.fork() : this.sampler.fork();
    const leaf = { branch, inherited: branch.tokens, rating: own?.rating };
    this.leaves.add(leaf);
    return leaf;
  }

  private async finish(node: Node): Promise<Node> {
    const leaf = this.leafOf.get(node);
    return leaf ? this.step(leaf, node, true) : node;
  }

  private async step(leaf: Leaf, parent: Node, isLast = parent.depth + 1 >= this.options.steps): Promise<Node> {
    const { branch } = leaf;
    const depth = parent.depth + 1;
    await this.sampler.reason(branch, { stepEnd: isLast ? undefined : this.stepEnd });
    if (branch.last?.finish !== "step" && !isHeldBack(branch)) return this.end(leaf, parent);
    this.hasSteps = true;
    const rating = isHeldBack(branch) ? undefined : await rate(this.run, branch, this.options);
    if (rating) {
      leaf.rating = rating;
      this.familiarities.push(rating.familiarity);
    } else this.halted = true;
    const node: Node = { state: "open", score: leaf.rating?.score ?? 0, depth, text: textOf(branch) };
    this.leafOf.set(node, leaf);
    return node;
  }

  private end(leaf: Leaf, parent: Node): Promise<Node> {
    const { branch } = leaf;
    if (parent === ROOT || isLost(branch) || textOf(branch) !== parent.text) return this.conclude(leaf, parent.depth);
    const twin = this.endedAsIs.get(parent);
    if (twin) this.drop(leaf);
    const ended = twin ?? this.conclude(leaf, parent.depth, parent.text);
    this.endedAsIs.set(parent, ended);
    return ended;
  }

  /** `scoredText` is what the leaf's score is of, if that may be all of it. */
  private async conclude(leaf: Leaf, parentDepth: number, scoredText?: string): Promise<Node> {
    const { branch } = leaf;
    this.leaves.delete(leaf);
    const candidate = await this.sampler.conclude(branch);
    const text = textOf(branch);
    const isNew = isKept(candidate) && text !== scoredText;
    const rating = (isNew ? await rate(this.run, branch, this.options) : undefined) ?? leaf.rating;
    if (branch.tokens > leaf.inherited || isLost(branch) || candidate.answer !== null) {
      this.archive.set(branch, rated(candidate, rating));
    }
    return {
      state: candidate.answer === null ? "spent" : "answered",
      score: rating?.score ?? 0,
      depth: parentDepth + 1,
      text,
    };
  }

  private drop(leaf: Leaf | undefined): void {
    if (!leaf || !this.leaves.delete(leaf)) return;
    const { branch, inherited, rating } = leaf;
    if (branch.tokens > inherited) {
      this.archive.set(branch, rated({ ...branch.candidate(), answer: null, status: "dropped" }, rating));
    }
    branch.release();
  }

  /** The best prefix and, of equals, the longest. */
  private leader(): Leaf | undefined {
    const lead = (a: Leaf, b: Leaf): number =>
      (a.rating?.score ?? -1) - (b.rating?.score ?? -1) || a.branch.tokens - b.branch.tokens;
    let leader: Leaf | undefined;
    for (const leaf of this.leaves) if (!leader || lead(leaf, leader) > 0) leader = leaf;
    return leader;
  }

  /** What is left goes to the best prefix, and to the next best only while there is no answer. */
  private async finishLeaders(): Promise<void> {
    for (let leaf = this.leader(); leaf; leaf = this.leader()) {
      if (!isHeldBack(leaf.branch)) await this.sampler.reason(leaf.branch);
      await this.conclude(leaf, 0);
      if ([...this.archive.values()].some(({ answer }) => answer !== null)) return;
    }
  }
}

function textOf({ thinking, text }: Branch): string {
  return `${thinking}\n${text}`.trim();
}
