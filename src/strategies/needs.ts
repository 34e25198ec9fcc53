/**
 * What a strategy declares, for the options that it was given. From this alone a model that cannot run it is refused,
 * a pool is recorded for it, a server caps it, and its worst-case bill is worked out.
 */
import type { SignalSettings } from "../runtime/branch.js";
import type { RatingOptions } from "./search/aggregate.js";

/** Replies of one kind, for the worst-case bill. Each may run to the limit for one sample and have its answer forced. */
export interface ReplyBound {
  count: number;
  /** How often each is stopped and then taken up again. */
  resumes?: number | undefined;
  /** For a search: they are all written again, from a prefix, for this many steps. */
  steps?: number | undefined;
  /** Each has a prompt of its own, which may hold this many earlier replies besides the question. */
  quotes?: number | undefined;
  /** The most tokens that the strategy's own wording, or a tool, adds to the prompt. */
  addedTokens?: number | undefined;
}

export interface SignalNeed {
  name: "deep" | "topConfidence" | "selfCertainty";
  settings?: SignalSettings | undefined;
  /** It is read on this many of each sample's first tokens. Default: on all. */
  tokens?: number | undefined;
  /** The strategy does without it on a model that lacks it. */
  isOptional?: boolean | undefined;
}

export interface VerifierNeed {
  /** The strategy does without one, if none is given. */
  isOptional?: boolean | undefined;
  /** The most replies, whole or in part, that it has scored. */
  scorings: number;
  /** How whole samples are scored, so that a pool can hold those scores. Default: the usual way. */
  rating?: RatingOptions | undefined;
}

export interface Needs {
  /** The most samples that it takes of the generator. For a correction: the most replies that its rounds write. */
  samples: number;
  /** The other models that it calls, by the names that it gives `run.on`, and the most samples that it takes of each. */
  models?: Readonly<Record<string, number>> | undefined;
  /** How many samples it grows at once. Default: all. */
  width?: number | undefined;
  /** It has a prompt or a sampling of its own, so recorded samples cannot stand in. */
  isLive?: boolean | undefined;
  /** It cuts each sample's thought at this many tokens. */
  budget?: number | undefined;
  /** It goes on from a partial reply, which some servers cannot. */
  continues?: boolean | undefined;
  signal?: SignalNeed | undefined;
  verifier?: VerifierNeed | undefined;
  worstCase: readonly ReplyBound[];
}

/** The needs of drawing `n` samples with a `Sampler`, and of whatever `more` the strategy does with them. */
export function sampling(
  { n = 1, temperature, budget }: { n?: number; temperature?: number | undefined; budget?: number | undefined },
  more: Partial<Needs> = {},
): Needs {
  const isCut = budget !== undefined;
  // A prefix is finished in a second request. After a budget come the end of the thought, and the reply.
  const resumes = Number(more.signal !== undefined) + (isCut ? 2 : 0);
  const others = Object.values(more.models ?? {}).map((count) => ({ count, resumes }));
  // A pool holds a verifier's scores for whole samples only.
  const scoresCuts = isCut && more.verifier !== undefined && !more.verifier.isOptional;
  return {
    samples: n,
    budget,
    ...more,
    isLive: more.isLive || temperature !== undefined || scoresCuts,
    continues: more.continues || isCut,
    worstCase: [{ count: n, resumes }, ...others, ...(more.worstCase ?? [])],
  };
}
