/**
 * Try n next steps, keep the best n / width prefixes, and repeat. Snell et al., "Scaling LLM Test-Time Compute
 * Optimally can be More Effective than Scaling Model Parameters", arXiv 2408.03314, without its look-ahead. Each
 * reply that ends takes its place out of the beam, so that n replies end and none is paid for and then ignored.
 */

import type { Run } from "../../runtime/branch.js";
import type { Outcome } from "../../runtime/result.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { best } from "../ranking.js";
import { beamWidthOf, treeNeeds, treeOptions, WIDTH, type WidthOptions, widthConflict } from "./options.js";
import { type Node, ROOT, Tree } from "./tree.js";

/** The best `keep` different prefixes, repeated in turn to fill `places`. */
export function nextBeam(open: readonly Node[], keep: number, places: number): Node[] {
  const seen = new Set<string>();
  const different = open.filter(({ text }) => !seen.has(text) && seen.add(text));
  const kept = best(different, keep, ({ score }) => score);
  return kept.length === 0 ? [] : Array.from({ length: places }, (_, place) => kept[place % kept.length] as Node);
}

async function search(run: Run, options: WidthOptions): Promise<Outcome> {
  const tree = new Tree(run, options);
  const keep = Math.floor(options.n / beamWidthOf(options));
  let open = await tree.grow(Array<Node>(options.n).fill(ROOT), []);
  for (;;) {
    open = open.filter(({ state }) => state === "open");
    if (open.length === 0) return tree.outcome();
    open = await tree.grow(nextBeam(open, keep, open.length), open);
  }
}

export const beam: StrategyDefinition<WidthOptions> = {
  name: "beam",
  family: "search",
  summary: "Try n next steps, and go on from those that the verifier scores highest",
  size: { ...sampleCount(8), summary: "beams" },
  options: { width: WIDTH, ...treeOptions("vote") },
  needs: treeNeeds,
  conflict: widthConflict,
  run: search,
};
