/** A sample with no limit of ours on its length: the model or its context ends it. */

/** The ledger needs a number to grant. */
export const OPEN_ENDED = 1e9;

/** True too of what is left of `OPEN_ENDED` after a part or a share is taken. No model writes so much. */
export const isOpenEnded = (tokens: number): boolean => tokens > 1e7;
