/**
 * Grow n replies a step at a time, and after each step redraw them in proportion to the odds of their scores. Puri et
 * al., "Rollout Roulette: A Probabilistic Inference Approach to Inference-Time Scaling of LLMs using Particle-Based
 * Monte Carlo Methods", arXiv 2502.01618. The odds are the rule of their code, not of their pseudocode. By default we
 * resample systematically and score by the last step. We choose among all the replies that ever ended, not only the
 * survivors, and one that ends with no answer leaves the population. Their settings are
 * `resample=multinomial,agg=model,temperature=0.8`. There is no particle Gibbs or parallel tempering.
 */

import type { Run } from "../../runtime/branch.js";
import type { Outcome } from "../../runtime/result.js";
import type { Random } from "../../support/random.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { type TreeOptions, treeNeeds, treeOptions } from "./options.js";
import { effectiveSize, logOdds, RESAMPLERS, softmax } from "./resampling.js";
import { SCHEDULES, type Schedule, temperatureFor } from "./tempering.js";
import { type Node, ROOT, Tree } from "./tree.js";

interface ParticleOptions extends TreeOptions {
  resample: keyof typeof RESAMPLERS;
  tau: number;
  tempering: Schedule;
  weights: "latest" | "incremental";
}

interface Particle {
  node: Node;
  /** A logarithm. */
  weight: number;
}

/** A finished particle is its own next node. */
function moved({ node, weight }: Particle, next: Node, { weights, tau }: ParticleOptions): Particle {
  if (weights === "latest") return { node: next, weight: logOdds(next.score) / tau };
  return { node: next, weight: weight + (logOdds(next.score) - logOdds(node.score)) / tau };
}

function resampled(particles: Particle[], round: number, options: ParticleOptions, random: Random): Particle[] {
  const { n, steps, tempering, resample } = options;
  const weights = particles.map(({ weight }) => weight);
  const shares = softmax(weights);
  // Incremental weights carry over, so they can wait until they are uneven.
  if (options.weights === "incremental" && particles.length === n && effectiveSize(shares) >= n / 2) return particles;
  const temperature = temperatureFor(shares, round / steps, tempering);
  return RESAMPLERS[resample](softmax(weights, temperature), n, random).map((index) => {
    const { node, weight } = particles[index] as Particle;
    return { node, weight: weight - weight / temperature };
  });
}

const isOpen = ({ node }: Particle): boolean => node.state === "open";
const nodesOf = (particles: readonly Particle[]): Node[] => particles.map(({ node }) => node);

async function filter(run: Run, options: ParticleOptions): Promise<Outcome> {
  const tree = new Tree(run, options);
  let scored: Particle[] = [];
  let drawn: Particle[] = Array.from({ length: options.n }, () => ({ node: ROOT, weight: 0 }));
  for (let round = 1; drawn.some(isOpen); round++) {
    const children = await tree.grow(nodesOf(drawn.filter(isOpen)), nodesOf(scored));
    if (tree.halted) break;
    scored = drawn
      .map((particle) => moved(particle, isOpen(particle) ? (children.shift() as Node) : particle.node, options))
      .filter(({ node }) => node.state !== "spent");
    drawn = scored.some(isOpen) ? resampled(scored, round, options, run.random) : [];
  }
  return tree.outcome();
}

export const particle: StrategyDefinition<ParticleOptions> = {
  name: "particle",
  family: "search",
  summary: "Grow n replies step by step, and resample them by the verifier's odds",
  size: { ...sampleCount(8), summary: "particles" },
  options: {
    resample: { summary: "how parents are drawn", default: "systematic", words: Object.keys(RESAMPLERS) },
    tau: { summary: "the softmax's temperature; higher is flatter", default: 1, min: 0.001, max: 1000 },
    tempering: { summary: "raises it early on, when few particles count", default: "none", words: SCHEDULES },
    weights: { summary: "the latest odds, or their change", default: "latest", words: ["latest", "incremental"] },
    ...treeOptions("best"),
  },
  needs: treeNeeds,
  run: filter,
};
