/** Figures over one question's samples. A mark runs from 0 to 1. */

/** The chance that a better sample has the higher signal, with ties as half. Null when all marks are equal. */
export function auc(signals: readonly number[], marks: readonly number[]): number | null {
  let wins = 0;
  let pairs = 0;
  for (let better = 0; better < marks.length; better++) {
    for (let worse = 0; worse < marks.length; worse++) {
      if (!((marks[better] as number) > (marks[worse] as number))) continue;
      pairs++;
      wins += (Math.sign((signals[better] as number) - (signals[worse] as number)) + 1) / 2;
    }
  }
  return pairs === 0 ? null : wins / pairs;
}

/** The mark of a plain vote over the first 1, 2, 3 … ballots. In a tie the answer that came first wins. */
export function voteCurve(ballots: readonly { key: string | null; mark: number }[]): number[] {
  const groups = new Map<string, { count: number; first: number; mark: number }>();
  let leader = { count: 0, first: 0, mark: 0 };
  return ballots.map(({ key, mark }, index) => {
    if (key === null) return leader.mark;
    const group = groups.get(key) ?? { count: 0, first: index, mark };
    group.count++;
    groups.set(key, group);
    if (group.count > leader.count || (group.count === leader.count && group.first < leader.first)) leader = group;
    return leader.mark;
  });
}

/** A curve's value between two whole n, as if a coin chose which to use. */
export function spreadBetween(curve: readonly number[], n: number): number {
  const below = curve[Math.floor(n) - 1] as number;
  return below + (n % 1) * ((curve[Math.ceil(n) - 1] as number) - below);
}
