/** What `verifier train` leaves for the report: how a probe's score grew with what was spent on labels. */
import * as z from "zod/mini";

export const CURVES_FORMAT = "thinkfold-annotation";
export const CURVES_VERSION = 1;
export const CURVES_FILE = "annotation.json";
/** The file that identifies a training folder. */
export const TRAINING_HEADER = "training.json";
export const ANNOTATION_CHART = "score-vs-annotation";

const amount = z.number().check(z.gte(0));

const point = z.object({
  /** Solutions sent to the labeller, and the tokens that it generated for them: means over the seeds. */
  labels: amount,
  tokens: amount,
  /** On the test rows, from 0 to 1: one for each seed. */
  scores: z.array(amount).check(z.minLength(1)),
});

const curve = z.object({
  /** As typed, such as `rollouts` or `existing`. */
  labeller: z.string(),
  unit: z.enum(["tokens", "labels"]),
  /** `all` labels everything, and has one point. */
  selection: z.enum(["active", "random", "all"]),
  /** A server did not give all the counts of tokens. */
  estimated: z.optional(z.boolean()),
  points: z.array(point).check(z.minLength(1)),
});

export const curves = z.object({
  format: z.literal(CURVES_FORMAT),
  version: z.number(),
  backbone: z.string(),
  /** The names of the training data and of the test data. */
  data: z.string(),
  test: z.string(),
  testRows: amount,
  /** ProcessBench's F1 where the test rows have step labels, else the AUC within a question. */
  metric: z.enum(["f1", "auc"]),
  curves: z.array(curve),
});

export type Curves = z.infer<typeof curves>;
export type Curve = z.infer<typeof curve>;
