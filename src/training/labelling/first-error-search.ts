/** Two ways to find a solution's first wrong step by asking which of its prefixes can still reach the right answer. */

/** Whether some rollout from the steps up to and with this one is right. */
export type IsSound = (step: number) => Promise<boolean>;

export interface FirstErrorSearch {
  find(steps: number, isAnswerCorrect: boolean, isSound: IsSound): Promise<number>;
  maxPrefixes(steps: number): number;
}

/**
 * Math-Shepherd's hard labels (Wang et al., 2023, arXiv 2312.08935). We stop at the first prefix with no right rollout,
 * as later steps are not trained on. The last step needs only the answer check.
 */
export const linearSearch: FirstErrorSearch = {
  async find(steps, isAnswerCorrect, isSound) {
    for (let step = 0; step < steps - 1; step++) if (!(await isSound(step))) return step;
    return isAnswerCorrect ? -1 : steps - 1;
  },
  maxPrefixes: (steps) => steps - 1,
};

/**
 * OmegaPRM's binary search (Luo et al., 2024, arXiv 2406.06592), without its tree of further states. It assumes that a
 * wrong prefix never recovers, so a solution with the right answer needs no rollouts.
 */
export const binarySearch: FirstErrorSearch = {
  async find(steps, isAnswerCorrect, isSound) {
    if (isAnswerCorrect) return -1;
    let [low, high] = [0, steps - 1];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (await isSound(middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  },
  maxPrefixes: (steps) => Math.ceil(Math.log2(steps)),
};
