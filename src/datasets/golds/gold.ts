// `--help` loads this file, so it imports nothing.

/** What a list in the answer column may mean: any of its items is right, or the whole list is the answer. */
export const GOLD_LISTS = ["any", "whole"] as const;
export type GoldLists = (typeof GOLD_LISTS)[number];

export interface Gold {
  /** The gold answer. Where there are several it only shows them, and `goldsOf` gives them to compare with. */
  answer: string;
  /** Two or more answers, any of which is right. */
  golds?: readonly string[] | undefined;
}

export const goldsOf = ({ answer, golds }: Gold): readonly string[] => golds ?? [answer];

export function goldOf(answers: readonly string[]): Gold {
  const golds = [...new Set(answers)];
  return { answer: golds.join(" | "), ...(golds.length > 1 && { golds }) };
}
