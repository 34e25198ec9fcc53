/**
 * Diverse verifier tree search: n / width subtrees that each try `width` next steps and keep the best one. Beeching,
 * Tunstall and Rush, "Scaling test-time compute with open models", Hugging Face, 2024, without its look-ahead. Every
 * reply that ends is a candidate, in whichever round, and no unfinished sibling is.
 */

import type { Run } from "../../runtime/branch.js";
import type { Outcome } from "../../runtime/result.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { best } from "../ranking.js";
import { beamWidthOf, treeNeeds, treeOptions, WIDTH, type WidthOptions, widthConflict } from "./options.js";
import { type Node, ROOT, Tree } from "./tree.js";

/** The best of each subtree's `width` children, where that has not ended. */
export function nextTips(children: readonly Node[], width: number): Node[] {
  const tips: Node[] = [];
  for (let first = 0; first < children.length; first += width) {
    const siblings = children.slice(first, first + width).filter(({ state }) => state !== "spent");
    tips.push(...best(siblings, 1, ({ score }) => score));
  }
  return tips.filter(({ state }) => state === "open");
}

async function search(run: Run, options: WidthOptions): Promise<Outcome> {
  const tree = new Tree(run, options);
  const width = beamWidthOf(options);
  const descend = async (tips: Node[]): Promise<void> => {
    for (let children: Node[] = []; tips.length > 0; tips = nextTips(children, width)) {
      const parents = tips.flatMap((tip) => Array<Node>(width).fill(tip));
      children = await tree.grow(parents, children);
    }
  };
  const roots = Array<Node>(options.n / width).fill(ROOT);
  // Subtrees wait for each other only under a cap, which they must share out.
  await (tree.pace.isCapped ? descend(roots) : Promise.all(roots.map((root) => descend([root]))));
  return tree.outcome();
}

function conflict(options: WidthOptions, given: readonly string[]): string | undefined {
  const { n, width } = options;
  if (n % beamWidthOf(options) === 0) return widthConflict(options, given);
  return `width (${width}) must divide n (${n}). Use dvts@${Math.ceil(n / width) * width}, or another width.`;
}

export const dvts: StrategyDefinition<WidthOptions> = {
  name: "dvts",
  family: "search",
  summary: "Separate subtrees that each go on from the best of a few next steps",
  size: { ...sampleCount(8), summary: "beams" },
  options: { width: WIDTH, ...treeOptions("vote") },
  conflict,
  needs: treeNeeds,
  run: search,
};
