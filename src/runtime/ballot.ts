/** What goes into a vote, and what comes out of one that a task counts in its own way. */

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
