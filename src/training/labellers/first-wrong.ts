/** Two ways to find a solution's first wrong step by asking which of its prefixes can still reach the right answer. */

/** Whether some rollout from the steps up to and with this one is right. */
export type IsSound = (step: number) => Promise<boolean>;

export interface Finder {
  find(steps: number, endsRight: boolean, isSound: IsSound): Promise<number>;
  mostPrefixes(steps: number): number;
}

/**
 * Math-Shepherd's hard labels (Wang et al., 2023, arXiv 2312.08935). We stop at the first lost prefix, as later steps
 * are not trained on, and the last step needs only the answer check.
 */
export const inOrder: Finder = {
  async find(steps, endsRight, isSound) {
    for (let step = 0; step < steps - 1; step++) if (!(await isSound(step))) return step;
    return endsRight ? -1 : steps - 1;
  },
  mostPrefixes: (steps) => steps - 1,
};

/**
 * OmegaPRM's binary search (Luo et al., 2024, arXiv 2406.06592), without its tree of further states. It assumes that
 * a lost prefix never recovers, so a solution that ends right costs nothing.
 */
export const byHalves: Finder = {
  async find(steps, endsRight, isSound) {
    if (endsRight) return -1;
    let [low, high] = [0, steps - 1];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (await isSound(middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  },
  mostPrefixes: (steps) => Math.ceil(Math.log2(steps)),
};
