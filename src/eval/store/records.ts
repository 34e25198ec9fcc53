/** What a run folder holds beside its pools. docs/formats.md describes it; any change but an optional field needs a new version. */
import * as z from "zod/mini";

export const RUN_FORMAT = "thinkfold-run";
export const RUN_VERSION = 1;

const price = z.number().check(z.gte(0));
export const prices = z.strictObject({
  prompt: price,
  generated: price,
  verifier: z.optional(price),
  cached: z.optional(price),
  cacheWrite: z.optional(price),
});

const count = z.number().check(z.gte(0));
const answer = z.nullable(z.string());

/** The `ANSWER_RULES` under which its answers were read. */
const rules = z.optional(z.number());

export const header = z.object({
  format: z.literal(RUN_FORMAT),
  version: z.number(),
  /** All that shapes the samples. */
  settings: z.record(z.string(), z.unknown()),
});
export type Header = z.infer<typeof header>;

const listed = z.object({
  strategy: z.string(),
  method: z.string(),
  n: count,
  family: z.enum(["baseline", "selection", "budget", "search", "correction"]),
  /** False when it is run only to compare with. */
  shown: z.boolean(),
  /** It is marked with the gold answer's help, so it cannot win. */
  oracle: z.boolean(),
  selective: z.boolean(),
  /** For `direct`: a policy corrected its distributions. */
  corrected: z.optional(z.boolean()),
  /** For a cascade: its stages, each as `STRATEGY/MODEL`. */
  stageNames: z.optional(z.array(z.string())),
});
export type Listed = z.infer<typeof listed>;

export const setupValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);

/** How to run a model as the evaluation did. */
const setup = z.object({
  /** Under the names that `solve()` gives them. */
  options: z.record(z.string(), setupValue),
  /** The other models that its strategies call. */
  models: z.optional(z.array(z.record(z.string(), setupValue))),
  /** The strategies that follow the option `policy`. */
  policyFor: z.optional(z.array(z.string())),
  /** What it had that is no plain value, such as a schema. */
  unlisted: z.array(z.string()),
});
export type Setup = z.infer<typeof setup>;

const cell = z.object({
  model: z.string(),
  dataset: z.string(),
  reference: z.boolean(),
  group: z.optional(z.string()),
  prices: z.optional(prices),
  setup: z.optional(setup),
  scorer: z.string(),
  /** Its pool's path: within the folder, or absolute for a replayed file. */
  pool: z.string(),
  /** Changes with anything that changes a measurement. */
  key: z.string(),
  strategies: z.array(listed),
  ids: z.array(z.string()),
});
/** One model on one dataset. */
export type Cell = z.infer<typeof cell>;

const match = z.object({ model: z.string(), strategy: z.string(), measure: z.enum(["accuracy", "agreement"]) });

export const evaluation = z.object({
  match: z.optional(match),
  cells: z.array(cell),
  baseline: z.string(),
  /** In points. */
  margin: count,
  shuffles: count,
  limit: z.optional(count),
  /** Its name. */
  verifier: z.optional(z.string()),
  rules,
  warnings: z.array(z.string()),
});
/** What one command asked for. The last one in a folder is the one that is reported. */
export type Evaluation = z.infer<typeof evaluation>;

const bill = z.object({ tokens: count, chainTokens: count, promptTokens: count, verifierTokens: count });

export const paid = z.object({ cost: count, prices: z.optional(prices) });

export const round = z.object({
  method: z.string(),
  round: count,
  steps: z.array(z.object({ name: z.string(), text: z.string(), tokens: count })),
  before: answer,
  after: answer,
  ending: z.enum(["revised", "accepted", "kept", "limited", "failed"]),
});

const confidenceKind = z.enum(["share", "estimated", "calibrated"]);

const numbers = z.record(z.string(), z.number());

/** What a live run leaves for `tune`, which cannot replay it, and what a cascade did. */
const evidence = {
  sureness: z.optional(numbers),
  distribution: z.optional(numbers),
  stage: z.optional(count),
  stages: z.optional(
    z.array(
      z.object({
        model: z.string(),
        strategy: z.string(),
        answer,
        sureness: numbers,
        accept: z.optional(numbers),
        ending: z.enum(["answered", "unsure", "failed", "limited"]),
        /** Its answer's mark, in `shown`. */
        score: z.optional(count),
      }),
    ),
  ),
};

/** Heaviest first. `score` is the answer's mark, where it was graded. */
const tally = z.array(
  z.object({ answer: z.string(), count, weight: z.optional(z.number()), score: z.optional(count) }),
);
export type StoredTally = z.infer<typeof tally>;

const vote = z.object({
  tally,
  /** The voters that gave no answer. Where it is absent, `tally` has no weights and at most 12 answers. */
  blanks: z.optional(count),
  /** With a schema: the tally of each field on which the samples differed. */
  fields: z.optional(z.record(z.string(), tally)),
  confidence: z.optional(count),
  confidenceKind: z.optional(confidenceKind),
  stopReason: z.optional(z.string()),
});
export type StoredVote = z.infer<typeof vote>;

const sampleAsSeen = z.object({
  index: count,
  /** The strategy's own, such as a prefix's score or the verifier's. */
  scores: z.optional(numbers),
  /** The tokens after which the strategy gave it up. */
  stoppedAt: z.optional(count),
  /** A budget ended it after `at` tokens, which end in `before`, and `answer` was forced from it. */
  cut: z.optional(z.object({ at: count, before: z.optional(z.string()), answer, score: z.optional(count) })),
});
export type SampleAsSeen = z.infer<typeof sampleAsSeen>;

const scored = z.extend(bill, {
  /** By the gold answer, unless the evaluation's measure is agreement. */
  score: count,
  /** Under `match`: with the reference's answer. */
  agreement: z.optional(count),
  /** By the gold answer, where the question has one and `score` is the agreement. */
  goldScore: z.optional(count),
  seconds: z.nullable(count),
  /** It was replayed, so its seconds are an estimate. */
  replayed: z.boolean(),
  /** Kept samples, and how many of them were cut off or gave no answer. */
  samples: count,
  cutOff: count,
  noAnswer: count,
  ceiling: z.optional(count),
  /** Some of its token counts are estimates. */
  estimated: z.optional(z.boolean()),
  /** What the prices of a verifier, another model or a server's cache add to the cost that the cell's prices give. */
  surcharge: z.optional(z.number()),
  /** Each is a confidence to three decimals, its mark, and the share of the shuffles that gave both. */
  confidences: z.optional(z.array(z.tuple([count, count, count]))),
  confidenceKind: z.optional(confidenceKind),
  /** For a cascade: the share of the shuffles that each stage answered. */
  stages: z.optional(z.array(count)),
  /** The run on the samples in their recorded order. */
  shown: z.optional(
    z.object({
      answer,
      score: count,
      tokens: count,
      ...vote.shape,
      /** Indices into the question's samples. Both are empty for a strategy that ran live. */
      kept: z.array(count),
      dropped: z.array(count),
      /** The samples that the strategy saw otherwise than the pool holds them. */
      seen: z.optional(z.array(sampleAsSeen)),
      /** The reply, for a strategy that ran live. */
      text: z.optional(z.string()),
      rounds: z.optional(z.array(round)),
      ...evidence,
    }),
  ),
});
/** Means over the shuffles. */
export type Scored = z.infer<typeof scored>;

export const measurement = z.object({
  /** Its cell's. */
  key: z.string(),
  id: z.string(),
  question: z.string(),
  /** Empty without a gold answer. */
  answer: z.string(),
  /** Under `match`: the reference's answer. */
  reference: z.optional(answer),
  outcomes: z.array(z.union([scored, z.object({ failure: z.string() })])),
  /** Each sample's mark. */
  marks: z.array(count),
  /** The `samplesDigest` of the samples that were marked. */
  samplesDigest: z.optional(z.string()),
  /** Each sample's answer, where any is not the one that the pool holds. */
  answers: z.optional(z.array(answer)),
  sampleTokens: count,
  /** The mark of a plain vote over 1, 2, 3 … samples. */
  votes: z.array(count),
  /** By "signal over". */
  auc: z.record(z.string(), count),
  warnings: z.array(z.string()),
});
/** All strategies on one question, in the order of the cell's list. */
export type Measurement = z.infer<typeof measurement>;

export const liveRun = z.extend(bill, {
  /** Of a correction. */
  rounds: z.optional(z.array(round)),
  ...evidence,
  answer,
  text: z.string(),
  ...vote.shape,
  candidates: z.array(z.object({ answer, text: z.string(), status: z.string() })),
  seconds: count,
  estimated: z.optional(z.boolean()),
  paid: z.optional(paid),
  rules,
  warnings: z.array(z.string()),
});
export type LiveRun = z.infer<typeof liveRun>;
