import type { Ballot } from "../runtime/ballot.js";
import type { TallyEntry } from "../runtime/result.js";

export interface Group extends TallyEntry {
  /** Indices of the ballots that gave this answer. */
  ballots: number[];
}

/** Groups equivalent answers, heaviest first. In a tie the answer that came first wins. */
export function tally(ballots: readonly Ballot[], key: (answer: string) => string): Group[] {
  const groups = new Map<string, Group>();
  for (const [index, { answer, weight = 1 }] of ballots.entries()) {
    if (answer === null) continue;
    const name = key(answer);
    const group = groups.get(name) ?? { answer, count: 0, weight: 0, ballots: [] };
    group.count++;
    group.weight += weight;
    group.ballots.push(index);
    groups.set(name, group);
  }
  return [...groups.values()].sort((a, b) => b.weight - a.weight);
}
