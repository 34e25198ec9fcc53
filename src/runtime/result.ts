import type { ToolCall } from "./prompt.js";

export type CandidateStatus = "finished" | "cut-off" | "dropped" | "failed";
export type StopReason = "done" | "confident" | "token-limit" | "cost-limit" | "time-limit";

/** What a server said of a reply, besides its text. */
export interface ReplyMetadata {
  /** The model's own words, where its server marked the reply as a refusal. */
  refusal?: string;
  /** Its server's content filter ended it. */
  filtered?: boolean;
  /** What its server attached to the text, such as citations, in OpenAI's shape. */
  annotations?: readonly unknown[];
}

/** A reply that was refused or filtered has no answer, whatever its text. */
export function isWithheld({ refusal, filtered }: ReplyMetadata = {}): boolean {
  return refusal !== undefined || filtered === true;
}

/** One sample and its fate. */
export interface Candidate extends ReplyMetadata {
  /** The reply, without its thinking. */
  text: string;
  /** Present when the model thought first. */
  thinking?: string;
  /** Present when the reply calls tools. */
  toolCalls?: readonly ToolCall[];
  /** Null when the reply states none. A cut-off sample has one only after a forced answer. */
  answer: string | null;
  /** Why a reply has no answer, where that is known: a validator's message, for one. */
  fault?: string;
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

export interface Ballot {
  /** Null casts no vote. */
  answer: string | null;
  /** Default: 1. */
  weight?: number;
}

/** The vote on one field of a typed answer. A value is undefined where the field was left out. */
export interface FieldVote {
  /** As the model wrote it, before any transform of the schema. */
  value: unknown;
  /** That value's share of the vote. Null for a single sample. */
  confidence: number | null;
  /** Most votes first. */
  tally: { value: unknown; count: number; weight: number }[];
}

/** How one part of an answer stands against its strongest rival. */
export interface Margin {
  /** The weight behind the value that the answer holds. */
  leader: number;
  runnerUp: number;
  /** How many values there are to choose from, where they are listed. */
  choices?: number | undefined;
  /** Each sample words it anew. It bounds the confidence, but more samples would not settle it. */
  isWording?: boolean | undefined;
}

/** The end of a vote that a task counts in its own way. */
export interface Decision {
  answer: string;
  /** The weight behind it. Null where it is prose, which claims no agreement. */
  weight: number | null;
  /** Indices of the ballots that stand for it. */
  ballots: number[];
  fields?: Record<string, FieldVote>;
  /** One for each part that samples can agree on. Empty where the answer is all prose. */
  margins?: Margin[];
}

/** One thing that a model wrote, or that a tool or the verifier said, in a round of correction. */
export interface RoundStep {
  /** The name of a prompt, such as `critique` or `revise`; a tool's name; or `verifier`. */
  name: string;
  text: string;
  /** Generated. */
  tokens: number;
}

export interface Round {
  method: string;
  /** From 1, within its method. */
  round: number;
  steps: RoundStep[];
  /** The answer before the round, and after it. */
  before: string | null;
  after: string | null;
  /**
   * `revised`: a new reply stands, maybe with the same answer. `accepted`: the check found no fault. `kept`: the
   * round gave nothing usable. `limited`: a cap ended it. `failed`: a server or a tool did.
   */
  ending: "revised" | "accepted" | "kept" | "limited" | "failed";
}

/** What a strategy decides. The run adds the bill. */
export interface Outcome {
  answer: string | null;
  /** The reply that gave the answer. */
  text: string;
  thinking?: string | undefined;
  toolCalls?: readonly ToolCall[] | undefined;
  /** The winner's share of the vote. Default: null. */
  confidence?: number | null;
  /** Default: `share`. */
  confidenceKind?: Result["confidenceKind"] | undefined;
  tally?: TallyEntry[];
  trace?: Round[] | undefined;
  fields?: Record<string, FieldVote> | undefined;
  margins?: Margin[] | undefined;
  candidates?: Candidate[];
  /** Default: `token-limit` when the total cap held a branch back, else `done`. */
  stopReason?: StopReason | undefined;
  warnings?: string[];
}

export interface Usage {
  /** Each opened prompt once, however many branches share it, and all appended text. A server bills every request's. */
  promptTokens: number;
  /** The part of `promptTokens` that was already in the cache. */
  cachedTokens: number;
  /** Every sampled token: dropped branches, lost samples, forced answers and a judge's too. */
  generatedTokens: number;
  /** What a verifier read. */
  verifierTokens: number;
  /** The longest run of tokens that the question waited for. */
  chainTokens: number;
  /** Extends that reached the model. */
  calls: number;
  /** True when any count is an estimate. */
  estimated: boolean;
  /** In the currency of `prices`, and present only with them. */
  cost?: number;
}

export interface Result<Answer = string> {
  /** Null when no sample gave one. */
  answer: Answer | null;
  /** The winning reply, without its thinking. */
  text: string;
  thinking?: string;
  /** Present when the winning reply calls tools. */
  toolCalls?: readonly ToolCall[];
  /** Null for a single sample. */
  confidence: number | null;
  /**
   * `share` is the winner's share of the vote, not a probability. The others are chances of being right: `estimated`
   * from the untuned defaults, and `calibrated` from a policy tuned on this model and task.
   */
  confidenceKind: "share" | "estimated" | "calibrated";
  /** Present where the verifier counted for less than 1, as the replies are unlike those that it was trained on. */
  verifierWeight?: number;
  /** Most votes first. */
  tally: TallyEntry[];
  /** With a schema: the vote on each field, by a path such as `address.city`. */
  fields?: Record<string, FieldVote>;
  /** In launch order. */
  candidates: Candidate[];
  /** With a correction strategy: each round, in order. */
  trace?: Round[];
  usage: Usage;
  stopReason: StopReason;
  warnings: string[];
  strategy: string;
  /** Pass it back to repeat the run. */
  seed: number;
  /** Leaves out loading the model. */
  seconds: number;
}
