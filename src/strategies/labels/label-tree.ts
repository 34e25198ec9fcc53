/** Adds up the probability that a model puts on each label, over the tree of tokens that spell the labels. */

import type { Alternative } from "../../runtime/model.js";
import type { Labels } from "../../runtime/prompt.js";
import { sum } from "../../stats/mean.js";
import { bytesOf, type LabelMatch, labelMatcher } from "./spellings.js";

/** Some tokens after the cue that do not settle the label yet. */
export interface OpenPrefix extends LabelMatch {
  written: string;
  probability: number;
  /** Absent at the root. */
  from?: { parent: OpenPrefix; token: Alternative };
}

export class LabelTree {
  readonly root: OpenPrefix;
  /** Those whose next token has not been read. */
  readonly open = new Set<OpenPrefix>();
  private readonly settled = new Map<string, number>();
  /** For each list of next tokens: the probability of its last, and of all that it leaves out. */
  private readonly tails: { least: number; rest: number }[] = [];
  private readonly match: (written: string) => LabelMatch;

  constructor(private readonly labels: Labels) {
    this.match = labelMatcher(labels);
    this.root = { ...this.match(""), written: "", probability: 1 };
  }

  /** Shares a prefix's probability among the tokens that may follow it. */
  expand(parent: OpenPrefix, tokens: readonly Alternative[]): void {
    this.open.delete(parent);
    let unclaimed = parent.probability;
    const probabilities = tokens.map(({ logprob }) => parent.probability * Math.exp(logprob));
    for (const [index, token] of tokens.entries()) {
      const written = parent.written + (token.bytes ?? bytesOf(token.text));
      if (written === parent.written) continue;
      const probability = probabilities[index] as number;
      const match = this.match(written);
      const whole = match.whole ?? parent.whole;
      if (match.isLeadIn || match.begun.some((label) => label !== match.whole)) {
        this.open.add({ ...match, whole, written, probability, from: { parent, token } });
      } else if (match.whole !== undefined) addTo(this.settled, match.whole, probability);
      else continue;
      unclaimed -= probability;
    }
    // After "bill", whatever does not go on to "billing" is the label "bill".
    if (parent.whole !== undefined) addTo(this.settled, parent.whole, Math.max(0, unclaimed));
    this.tails.push({ least: Math.min(...probabilities), rest: Math.max(0, parent.probability - sum(probabilities)) });
  }

  /** What each label was seen to have. A prefix that was not followed is shared equally among the labels that fit it. */
  found(): Map<string, number> {
    const found = new Map(this.settled);
    for (const { whole, begun, probability } of this.open) {
      const fitting = new Set(whole === undefined ? begun : [whole, ...begun]);
      for (const label of fitting) addTo(found, label, probability / fitting.size);
    }
    return found;
  }

  /**
   * Adds up to 1. Undefined when no label was seen. One that a server's list left out is less likely than the list's
   * last token, and gets half of that, or its share of what the list leaves over if that is less.
   */
  distribution(): Record<string, number> | undefined {
    const found = this.found();
    if (!(sum([...found.values()]) > 0)) return undefined;
    const { choices } = this.labels;
    const missing = choices.length - found.size;
    const estimate = sum(this.tails.map(({ least, rest }) => Math.min(least / 2, rest / missing)));
    const unseen = Math.min(estimate, Math.max(...found.values()) / 2);
    const weights = choices.map((label) => found.get(label) ?? unseen);
    const total = sum(weights);
    return Object.fromEntries(choices.map((label, index) => [label, (weights[index] as number) / total]));
  }
}

function addTo(totals: Map<string, number>, label: string, probability: number): void {
  totals.set(label, (totals.get(label) ?? 0) + probability);
}
