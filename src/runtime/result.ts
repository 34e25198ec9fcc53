import type { FieldVote, Margin } from "./ballot.js";
import type { ToolCall } from "./prompt.js";
import type { Usage } from "./usage.js";

export type CandidateStatus = "finished" | "cut-off" | "dropped" | "failed";
export type StopReason = "done" | "confident" | "token-limit" | "cost-limit" | "time-limit";

/** What a server said of a reply, besides its text. */
export interface ReplyMetadata {
  /** The model's own words, where its server marked the reply as a refusal. */
  refusal?: string;
  /** Its server's content filter ended it. */
  filtered?: boolean;
  /** The caller's stop string that ended it. Some servers do not say. */
  stopString?: string;
  /** What its server attached to the text, such as citations, in OpenAI's shape. */
  annotations?: readonly unknown[];
  /** The message's other fields, such as `reasoning_details`, which its server may want back in a later turn. */
  extra?: Record<string, unknown>;
}

/** A reply that was refused or filtered has no answer, whatever its text. */
export function isWithheld({ refusal, filtered }: ReplyMetadata = {}): boolean {
  return refusal !== undefined || filtered === true;
}

/** One sample and its fate. */
export interface Candidate extends ReplyMetadata {
  /** The name of the model that wrote it. Only a candidate that a strategy made up has none. */
  model?: string | undefined;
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
  /**
   * Such as `meanLogprob` and `selfCertainty`, where the model offers them. `answerLogprob` is that of the tokens that
   * spell the answer: its last statement, or the whole reply for JSON, code, tool calls and free text.
   */
  scores: Record<string, number>;
}

export interface TallyEntry {
  answer: string;
  count: number;
  weight: number;
}

/** A vote whose winner a correction replaced. */
export interface OverruledVote {
  answer: string;
  tally: TallyEntry[];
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

/** What one stage of a cascade did. */
export interface StageReport {
  model: string;
  strategy: string;
  answer: string | null;
  /** The signals that it had to go by, and the least of each that would have let it answer. */
  sureness: Record<string, number>;
  accept?: Record<string, number> | undefined;
  /** `unsure` and `failed` hand on. `limited`: a cap left it no answer. */
  ending: "answered" | "unsure" | "failed" | "limited";
}

/** What a strategy decides. The run adds the bill. */
export interface Outcome {
  answer: string | null;
  /** The reply that gave the answer. */
  text: string;
  /** The model that wrote that reply. Default: the generator. */
  model?: string | undefined;
  thinking?: string | undefined;
  toolCalls?: readonly ToolCall[] | undefined;
  /** The winner's share of the vote. Default: null. */
  confidence?: number | null;
  /** Default: `share`. */
  confidenceKind?: Result["confidenceKind"] | undefined;
  tally?: TallyEntry[];
  trace?: Round[] | undefined;
  overruled?: OverruledVote | undefined;
  fields?: Record<string, FieldVote> | undefined;
  margins?: Margin[] | undefined;
  distribution?: Record<string, number> | undefined;
  stage?: number | undefined;
  stages?: StageReport[] | undefined;
  needsReview?: boolean | undefined;
  candidates?: Candidate[];
  /** Default: `token-limit` when the total cap held a branch back, else `done`. */
  stopReason?: StopReason | undefined;
  warnings?: string[];
}

export interface Result<Answer = string> {
  /** Null when no sample gave one. */
  answer: Answer | null;
  /** The winning reply, without its thinking. */
  text: string;
  /** The name of the model that wrote it. */
  model: string;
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
  /** Where `direct` read the choices' probabilities: each one's, adding up to 1. */
  distribution?: Record<string, number>;
  /** With `cascade`: the stage that answered, from 1, and what each stage that ran did. */
  stage?: number;
  stages?: StageReport[];
  /** Under a policy that was tuned with `--max-error`: whether a person should check this answer. */
  needsReview?: boolean;
  /** In launch order. */
  candidates: Candidate[];
  /** With a correction strategy: each round, in order. */
  trace?: Round[];
  /** Where a correction changed the answer of a vote. `tally` then counts only the revision. */
  overruled?: OverruledVote;
  usage: Usage;
  /** The ids that the models' servers gave its requests, where they gave any. */
  requestIds?: string[];
  stopReason: StopReason;
  warnings: string[];
  strategy: string;
  /** Pass it back to repeat the run. */
  seed: number;
  /** Leaves out loading the model. */
  seconds: number;
}
