export type CandidateStatus = "finished" | "cut-off" | "dropped" | "failed";
export type StopReason = "done" | "confident" | "token-limit" | "cost-limit" | "time-limit";

/** One sample and its fate. */
export interface Candidate {
  /** The reply, without its thinking. */
  text: string;
  /** Present when the model thought first. */
  thinking?: string;
  /** Null when the reply states none. A cut-off sample has one only after a forced answer. */
  answer: string | null;
  /** Generated tokens: thinking, the end-of-text token and a forced answer included. */
  tokens: number;
  status: CandidateStatus;
  /** Such as `meanLogprob` and `selfCertainty`, where the model offers them. */
  scores: Record<string, number>;
}

export interface TallyEntry {
  answer: string;
  count: number;
  weight: number;
}

/** What a strategy decides. The run adds the bill. */
export interface Outcome {
  answer: string | null;
  /** The reply that gave the answer. */
  text: string;
  thinking?: string | undefined;
  /** The winner's share of the vote. Default: null. */
  confidence?: number | null;
  tally?: TallyEntry[];
  candidates?: Candidate[];
  /** Default: `token-limit` when the total cap held a branch back, else `done`. */
  stopReason?: StopReason | undefined;
  warnings?: string[];
}

export interface Usage {
  /** Each opened prompt once, however many branches share it, and all appended text. */
  promptTokens: number;
  /** The part of `promptTokens` that was already in the cache. */
  cachedTokens: number;
  /** Every sampled token: dropped branches and forced answers too. */
  generatedTokens: number;
  verifierTokens: number;
  /** The longest run of tokens that the question waited for. */
  chainTokens: number;
  /** Extends that reached the model. */
  calls: number;
  /** True when any count is an estimate. */
  estimated: boolean;
}

export interface Result {
  /** Null when no sample gave one. */
  answer: string | null;
  /** The winning reply, without its thinking. */
  text: string;
  thinking?: string;
  /** Null for a single sample. */
  confidence: number | null;
  /** `share` is the winner's share of the vote, not a probability. */
  confidenceKind: "share" | "calibrated";
  /** Most votes first. */
  tally: TallyEntry[];
  /** In launch order. */
  candidates: Candidate[];
  usage: Usage;
  stopReason: StopReason;
  warnings: string[];
  strategy: string;
  /** Pass it back to repeat the run. */
  seed: number;
  /** Leaves out loading the model. */
  seconds: number;
}
