/**
 * The value of information of more samples: the knowledge gradient of Frazier, Powell and Dayanik (2008), at the best
 * batch size. The shares of the leader, the runner-up and all the rest have a uniform prior, as in the Beta rule.
 */
import type { VoteState } from "./vote-state.js";

/** A running sample is, on average, half paid for. */
const RUNNING_COST = 0.5;

/** E[max(0, X − z)] for a standard normal X and z ≥ 0, by Abramowitz and Stegun's 26.2.17 for the tail. */
export function expectedExcess(z: number): number {
  const t = 1 / (1 + 0.2316419 * z);
  const tail = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  return (Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI)) * Math.max(0, 1 - z * tail);
}

/**
 * The expected gain, from `more` samples, in the chance of ending on the right answer. That chance is taken to grow
 * with the square of an answer's share, so a vote among scattered answers is not worth settling.
 */
export function valueOfInformation({ leader, runnerUp, samples }: VoteState, more: number): number {
  const total = samples + 3;
  const lead = (leader - runnerUp) / total;
  const stake = (leader + runnerUp + 2) / total;
  // How far those samples may move the estimate of the lead.
  const swing = Math.sqrt((((stake - lead * lead) / (total + 1)) * more) / (more + total));
  return stake * swing * expectedExcess(lead / swing);
}

/** Whether some batch of at most `left` samples gains more than it costs. Its first `running` are under way. */
export function isWorthSampling(voteState: VoteState, price: number, left: number, running = 0): boolean {
  // Smaller batches cannot overturn the lead. The search ends at a size past which returns only diminish.
  const fewest = Math.max(1, Math.ceil(voteState.leader - voteState.runnerUp - 1e-9));
  for (let more = fewest; more <= left; more = Math.min(left, Math.max(more + 1, Math.floor(1.5 * more)))) {
    const cost = more - (1 - RUNNING_COST) * Math.min(more, running);
    if (valueOfInformation(voteState, more) > price * cost) return true;
    if (more === left || more > 2 * voteState.samples + 8) break;
  }
  return false;
}

/** The fewest further samples that could settle the vote, which they do if all agree with the leader. */
export function samplesNeeded({ leader, runnerUp, samples }: VoteState, price: number, left: number): number {
  let more = 0;
  while (isWorthSampling({ leader: leader + more, runnerUp, samples: samples + more }, price, left - more)) more++;
  return more;
}
