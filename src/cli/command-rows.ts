/** The flags that belong to one command and to no option of the library. */

import { MATCH_DEFAULTS } from "../eval/matching/defaults.js";
import { ASK_INPUT_ROWS, EVAL_OPTIONS, REPLAY_ROWS } from "../eval/option-rows.js";
import { grouped, rowsAt } from "../options/row.js";
import { BOOLEAN, between, NAMES, numberWhere, oneOf, STRING, TEXT, wholeNumber } from "../options/rules.js";
import { DEFAULT_MODEL } from "../session/defaults.js";
import { ENGINE_ROWS, SERVER_ROWS } from "../session/options/model-rows.js";
import { OPTIONS } from "../session/options/table.js";
import { AGGREGATIONS } from "../strategies/search/aggregate.js";
import { pick } from "../support/pick.js";
import { TRAINING_ROWS } from "../training/option-rows.js";
import { COMMON_ROWS, GENERAL, JSON_ROW } from "./flags.js";

const FILE = { rule: STRING, flag: "<file>" } as const;

export const ASK_ROWS = rowsAt(OPTIONS, "ask");

/** For one question, and not for a file of them. */
export const QUESTION_ROWS = {
  image: { rule: NAMES, flag: "<file>", help: "a PNG, JPEG, GIF or WebP to go with the question, for a remote model" },
  explain: { rule: BOOLEAN, help: "show each sample's scores and fate" },
  html: { ...FILE, help: "also write a page that shows in which layer each token's prediction settled" },
};

export const INPUT_ROWS = grouped("A file of questions:", {
  input: { ...FILE, help: "CSV, TSV, JSON, JSON Lines, Parquet or .xlsx" },
  out: { ...FILE, help: "the rows with their answers, as .csv, .jsonl or .json; the same command resumes" },
  overwrite: {
    rule: BOOLEAN,
    help: "replace --out even if it was edited or holds other rows; stored answers are kept",
  },
  ...ASK_INPUT_ROWS,
});

export const DRY_RUN_ROWS = {
  dryRun: { rule: BOOLEAN, help: "show the data as it was understood and the worst-case bill, and load no model" },
};

export const REPORT_ROWS = {
  out: { ...FILE, help: "the page (default: report.html, inside the folder if there is only one)" },
  margin: EVAL_OPTIONS.margin,
  json: JSON_ROW,
};

export const GRADE_ROWS = grouped(GENERAL, {
  ...pick(OPTIONS, ["answerType", "choices", "encoding"]),
  responseColumn: { rule: STRING, help: "the column of replies (default: response)" },
  answerColumn: { ...EVAL_OPTIONS.answerColumn, help: "the column of gold answers (default: answer)" },
  goldLists: EVAL_OPTIONS.goldLists,
  json: JSON_ROW,
});

/** For a command that reaches a model but answers no question of the user's. */
export const MODEL_ROWS = { ...COMMON_ROWS, ...SERVER_ROWS, ...ENGINE_ROWS };

export const DOCTOR_ROWS = {
  model: { ...OPTIONS.model, help: "also load this model and time a few tokens, downloading it if need be" },
  encoding: OPTIONS.encoding,
  ...MODEL_ROWS,
};

export const DEFAULT_POLICY_FILE = "thinkfold-policy.json";

const SHARE = numberWhere("a number above 0 and below 1", (value) => value > 0 && value < 1);

export const MATCH_ROWS = grouped("A cheaper cascade:", {
  match: { rule: TEXT, flag: "<[strategy/]model>", help: "the reference, whose answers are to be kept" },
  tolerance: {
    rule: SHARE,
    flag: "<share>",
    help: `of the questions, that may get another answer (default: ${MATCH_DEFAULTS.tolerance})`,
  },
  risk: { rule: SHARE, flag: "<chance>", help: `that the certificate is wrong (default: ${MATCH_DEFAULTS.risk})` },
  stage: {
    rule: NAMES,
    flag: "<[strategy/]model>",
    help: "consider only these stages (default: all that are recorded)",
  },
  ignoreGold: { rule: BOOLEAN, help: "count every answer unlike the reference's, even where it is no worse" },
  maxError: {
    rule: SHARE,
    flag: "<share>",
    help: "also mark doubtful answers for a person, leaving at most this share wrong",
  },
});

export const TUNE_ROWS = {
  tokens: { rule: between(1, 1e12), help: "a budget: the tokens that a question may generate on average" },
  accuracy: {
    rule: between(0, 1),
    flag: "<share>",
    help: "or a target, from 0 to 1 (default: neither, and the usual effort)",
  },
  out: { ...FILE, help: `the policy (default: ${DEFAULT_POLICY_FILE})` },
  model: { rule: STRING, help: "the pools' model as you will name it, where they give another name or none" },
  ...COMMON_ROWS,
  ...MATCH_ROWS,
  ...grouped("Testing:", {
    folds: { rule: wholeNumber(2, 100), help: "parts of the questions, each held out in turn (default: 5)" },
    shuffles: {
      rule: wholeNumber(1, 1000),
      help: "orders of each question's samples (default: 4 to 100, by the questions)",
    },
    limit: { ...EVAL_OPTIONS.limit, help: "a seeded random subset of each pool" },
    seed: { ...OPTIONS.seed, help: "for --limit, the split of the questions and the shuffles (default: 0)" },
  }),
  ...grouped("Scoring, as for replay:", {
    scorer: { ...EVAL_OPTIONS.scorer, help: "default: the run's own" },
    ...pick(REPLAY_ROWS, ["verifier", "exact", "answerType", "choices", "allowUnsandboxed", "encoding"]),
  }),
};

export const TRAIN_ROWS = {
  model: { ...OPTIONS.model, help: `writes the samples and rollouts (default: ${DEFAULT_MODEL})` },
  backbone: { rule: STRING, flag: "<model>", help: "the embedded model whose states are read (default: --model)" },
  out: {
    rule: STRING,
    flag: "<folder>",
    help: "gets the probe, and keeps what was paid for (default: thinkfold-verifiers/DATA)",
  },
  ...TRAINING_ROWS,
  ...MODEL_ROWS,
};

export const VERIFIER_EVAL_DEFAULTS = {
  threshold: 0.5,
  agg: "last",
  seed: 0,
  concurrency: 8,
  out: "thinkfold-runs/verifier-scores",
} as const;

const usual = (name: keyof typeof VERIFIER_EVAL_DEFAULTS): string => `(default: ${VERIFIER_EVAL_DEFAULTS[name]})`;

export const VERIFIER_EVAL_ROWS = {
  ...grouped(GENERAL, {
    threshold: {
      rule: between(0, 1),
      flag: "<score>",
      help: `the first step below it is the error ${usual("threshold")}`,
    },
    fitThreshold: TRAINING_ROWS.fitThreshold,
    agg: {
      rule: oneOf(AGGREGATIONS.filter((name) => name !== "model")),
      flag: "<rule>",
      help: `a solution's score from its steps' ${usual("agg")}`,
    },
    limit: { ...EVAL_OPTIONS.limit, help: "a seeded random subset of each file's questions" },
    seed: { ...OPTIONS.seed, help: `for --limit and the intervals ${usual("seed")}` },
    concurrency: { ...EVAL_OPTIONS.concurrency, help: `solutions at once ${usual("concurrency")}` },
    out: { rule: STRING, flag: "<folder>", help: `keeps the scores; the same command resumes ${usual("out")}` },
    goldLists: EVAL_OPTIONS.goldLists,
    ...pick(OPTIONS, ["prices", "maxCost", "encoding"]),
  }),
  ...MODEL_ROWS,
};
