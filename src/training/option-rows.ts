/** The options of `verifier train`. `--help` loads this file. */

import { EVAL_OPTIONS } from "../eval/option-rows.js";
import { grouped, type OptionTable, type OptionValuesOf } from "../options/row.js";
import { BOOLEAN, between, isListOf, NAMES, numberWhere, oneOf, rule, wholeNumber } from "../options/rules.js";
import { SAMPLING_HEADING } from "../session/options/model-rows.js";
import { OPTIONS } from "../session/options/table.js";
import { pick } from "../support/pick.js";

const SELECTIONS = ["active", "diverse", "random", "all"] as const;
export type Selection = (typeof SELECTIONS)[number];

export const TRAINING_DEFAULTS = {
  samples: 8,
  holdout: 0.2,
  heads: 32,
  diversity: 0.25,
  deltaPred: 0.95,
  deltaStd: 0.005,
  randomShare: 0.1,
  seeds: 5,
  seed: 0,
};

/** The budget of a labeller that spends tokens, when none is stated. */
export const DEFAULT_LABELS = "50%";

const usual = (name: keyof typeof TRAINING_DEFAULTS): string => `(default: ${TRAINING_DEFAULTS[name]})`;

const isBudget = (text: unknown): boolean =>
  typeof text === "string" &&
  /^(\d{1,9}|\d{1,3}(\.\d+)?%)$/.test(text) &&
  Number.parseFloat(text) > 0 &&
  (!text.endsWith("%") || Number.parseFloat(text) <= 100);

const isLayers = (value: unknown): boolean =>
  isListOf(value, wholeNumber(0, 9999).accepts, 0) && value.length <= 8 && new Set(value).size === value.length;

/** The options of `solve()` that shape the pool's samples and the rollouts. Stored keys hash them in this order. */
export const POOL_OPTIONS = ["temperature", "topP", "topK", "minP", "maxTokens", "examples", "thinking"] as const;

export const TRAINING_ROWS = {
  encoding: OPTIONS.encoding,
  goldLists: EVAL_OPTIONS.goldLists,
  ...grouped("Data:", {
    limit: { ...EVAL_OPTIONS.limit, help: "a seeded subset of each training file's problems" },
    test: { rule: NAMES, flag: "<data>", help: "to measure the probe on; its problems are never trained on" },
    holdout: {
      rule: between(0, 0.9),
      flag: "<share>",
      help: `of the problems, to measure on without --test ${usual("holdout")}`,
    },
    fitThreshold: {
      rule: BOOLEAN,
      help: "for F1, judge each half of the problems at the threshold that suits the other half",
    },
    seed: { ...OPTIONS.seed, help: `for the samples, the split and the heads ${usual("seed")}` },
  }),
  ...grouped("Labels:", {
    /** The first trains the probe. The others label everything, for the chart. */
    labeller: { rule: NAMES, flag: "<spec>", help: "see below (default: whichever free one fits)" },
    labels: {
      rule: rule<string>("a count above 0, or a share up to 100%", isBudget),
      flag: "<n|p%>",
      help: `the most solutions to label (default: all if that is free, else ${DEFAULT_LABELS})`,
    },
    labelTokens: { rule: wholeNumber(1, 1e12), help: "the most tokens that labelling may generate" },
    selection: { rule: oneOf(SELECTIONS), flag: "<how>", help: "which solutions (default: active, under a budget)" },
    randomShare: {
      rule: between(0, 1),
      flag: "<share>",
      help: `of active labels that are drawn at random ${usual("randomShare")}`,
    },
    deltaPred: {
      rule: between(0.5, 1),
      flag: "<p>",
      help: `a step less sure than this is uncertain ${usual("deltaPred")}`,
    },
    deltaStd: { rule: between(0, 1), flag: "<s>", help: `so is one whose heads differ by more ${usual("deltaStd")}` },
    compare: { rule: BOOLEAN, help: "also label at random and label everything, and chart score against cost" },
    seeds: { rule: wholeNumber(1, 100), help: `runs of each curve of --compare ${usual("seeds")}` },
  }),
  ...grouped("Probe:", {
    heads: {
      rule: numberWhere("an even number from 2 to 256", (value) => value >= 2 && value <= 256 && value % 2 === 0),
      help: `an even number ${usual("heads")}`,
    },
    diversity: {
      rule: between(0.001, 1000),
      flag: "<weight>",
      help: `how hard each head is held to its start ${usual("diversity")}`,
    },
    layers: {
      rule: rule<number[]>("up to 8 different layers, counted from 0, such as 17,24", isLayers, (text) =>
        text.split(",").map((layer) => (layer.trim() === "" ? Number.NaN : Number(layer))),
      ),
      flag: "<i,j>",
      help: "counted from 0 (default: two, a little past the middle)",
    },
  }),
  samples: { group: SAMPLING_HEADING, rule: wholeNumber(1, 256), help: `for each question ${usual("samples")}` },
  ...pick(OPTIONS, POOL_OPTIONS),
  temperature: { ...OPTIONS.temperature, help: "above 0, or every sample is the same" },
  maxTokens: { ...OPTIONS.maxTokens, group: SAMPLING_HEADING, help: "for one sample or rollout" },
} as const satisfies OptionTable;

export interface TrainingOptions extends OptionValuesOf<typeof TRAINING_ROWS> {}
