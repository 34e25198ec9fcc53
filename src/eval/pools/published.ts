/** Recordings that others have published, read as they are. Each is known by a field that only it has. */

import * as z from "zod/mini";
import { HARNESS_KEY, loggedSample } from "../../datasets/harness-log.js";
import { sigmoid } from "../../stats/sigmoid.js";
import { badLine, checked } from "../../storage/journal.js";
import { isObject } from "../../support/json-value.js";
import { inSource } from "../../tables/bad-file.js";
import { goldIn, type PoolLine, poolLine, scalar, storedStepScores, storedTokenCount } from "./pool.js";

export interface PublishedLayout {
  field: string;
  read(value: unknown, path: string, line: number): PoolLine;
  /** The model and the dataset, as far as the file's name tells. Default: the file's folder and its stem. */
  names?(stem: string, folder: string): (string | undefined)[];
  /** Lines with the same key are copies, of which the first counts. */
  copyKey?(value: unknown, line: number): string;
  blank?: string;
}

/** Zheng et al., AutoTTS and Parallel-Probe. */
const withInterims = z.object({
  question: z.optional(z.string()),
  gold_answer: scalar,
  probe_freq: z.int().check(z.gte(16)),
  each_branch: z.array(z.tuple([z.array(z.nullable(scalar)), storedTokenCount, z.nullable(scalar)])),
});

/** Komiyama et al., Best-of-Infinity. */
const counted = z.object({
  problem_num: scalar,
  gold_answer: scalar,
  all_answers: z.array(z.tuple([z.nullable(scalar), storedTokenCount])),
});

/** Lee et al., ConSol. */
const parallel = z
  .object({ index: scalar, gold: scalar, answers: z.array(z.nullable(scalar)), tokens: z.array(storedTokenCount) })
  .check(z.refine(({ answers, tokens }) => answers.length === tokens.length, { path: ["tokens"] }));

/** Beeching et al., search-and-learn. */
const stepScored = z
  .object({
    unique_id: z.optional(scalar),
    problem: z.string(),
    answer: scalar,
    completions: z.array(z.string()),
    scores: z.array(storedStepScores),
  })
  .check(z.refine(({ completions, scores }) => completions.length === scores.length, { path: ["scores"] }));

/** Yang et al., Qwen2.5-Math. */
const rewarded = z
  .object({
    idx: z.optional(scalar),
    question: z.string(),
    gt: scalar,
    response: z.array(z.string()),
    pred: z.array(z.nullable(scalar)),
    pred_score: z.array(z.tuple([z.number()])),
  })
  .check(
    z.refine(({ response, pred, pred_score }) => [pred, pred_score].every(({ length }) => length === response.length), {
      path: ["pred_score"],
    }),
  );

/** For the recordings that did not count their tokens. */
const roughTokens = (text: string): number => Math.ceil(text.length / 3) + 1;

const AS_MATHS = { format: { type: "math" }, estimated: true } as const;

/** That recording spells 18 as "18.0" and its gold answers with commas. */
const plainNumber = (text: string): string => text.replace(/\.0$|,/g, "");

const LAYOUTS: PublishedLayout[] = [
  {
    field: HARNESS_KEY,
    names: (stem, folder) => [folder, /^samples_(.+)_\d{4}-\d\d-\d\dT/.exec(stem)?.[1] ?? stem],
    copyKey: (value, line) => loggedSample(value, line).copyKey,
    read(value, path, line) {
      const { id, question, target, replies } = inSource({ label: path }, () => loggedSample(value, line));
      const samples = replies.map((text) => ({ text, tokens: roughTokens(text) }));
      return { id, question, answer: target, samples, estimated: true };
    },
  },
  {
    field: "completions",
    read(value, path, line) {
      const row = checked(stepScored, value, path, line);
      const samples = row.completions.map((text, index) => ({
        text,
        tokens: roughTokens(text),
        ratings: [{ steps: row.scores[index] as number[] }],
      }));
      return { id: row.unique_id, question: row.problem, answer: row.answer, samples, ...AS_MATHS };
    },
  },
  {
    field: "pred_score",
    read(value, path, line) {
      const row = checked(rewarded, value, path, line);
      const samples = row.pred_score.map(([reward], index) => {
        const text = row.response[index] as string;
        // A raw reward is a logit.
        const ratings = [{ steps: [sigmoid(reward)] }];
        return { answer: row.pred[index] ?? null, text, tokens: roughTokens(text), ratings };
      });
      return { id: row.idx, question: row.question, answer: row.gt, samples, ...AS_MATHS };
    },
  },
  {
    field: "each_branch",
    blank: "ERR",
    read(value, path, line) {
      const row = checked(withInterims, value, path, line);
      const samples = row.each_branch.map(([interim, tokens, answer]) => {
        const probes = Array.from({ length: Math.ceil(tokens / row.probe_freq) - 1 }, (_, index) => {
          const at = (index + 1) * row.probe_freq;
          // The interim answers end with the thought. From there on, answering means writing the rest of the trace.
          return index < interim.length ? { at, answer: interim[index] ?? null } : { at, answer, tokens: tokens - at };
        });
        return { answer, tokens, probes };
      });
      return { question: row.question, answer: row.gold_answer, samples };
    },
  },
  {
    field: "all_answers",
    names: (stem) => /^analysis_([^_]+)_(.+)$/.exec(stem)?.slice(1).reverse() ?? [],
    read(value, path, line) {
      const row = checked(counted, value, path, line);
      const samples = row.all_answers.map(([answer, tokens]) => ({ answer, tokens }));
      return { id: row.problem_num, answer: row.gold_answer, samples };
    },
  },
  {
    field: "answers",
    names: (stem) => /^([^_]+)_(.+)$/.exec(stem)?.slice(1) ?? [],
    read(value, path, line) {
      const row = checked(parallel, value, path, line);
      const samples = row.answers.map((answer, index) => ({
        answer: answer && plainNumber(answer),
        tokens: row.tokens[index] as number,
        // Its model, GPT-4o-mini, has no thinking mode.
        thinkingTokens: 0,
      }));
      return { id: row.index, answer: plainNumber(row.gold), samples };
    },
  },
];

/** Scripts write null for a field that they have no value for. Only a null answer says something. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return typeof value[0] === "object" ? value.map(withoutNulls) : value;
  if (!isObject(value)) return value;
  const fields = Object.entries(value).filter(([name, field]) => field !== null || name === "answer");
  return Object.fromEntries(fields.map(([name, field]) => [name, withoutNulls(field)]));
}

function readOwn(value: unknown, path: string, line: number): PoolLine {
  const row = poolLine.safeParse(value).data ?? checked(poolLine, withoutNulls(value), path, line);
  if (row.version !== undefined || row.answer === undefined || row.answer === null || goldIn(row)) return row;
  throw badLine(path, line, "The gold answer is empty. Fill it in, or remove the line.");
}

export const OWN_LAYOUT: PublishedLayout = { field: "samples", names: () => [], read: readOwn };

export function layoutOf(row: unknown): PublishedLayout {
  const has = ({ field }: PublishedLayout): boolean => typeof row === "object" && row !== null && field in row;
  return [OWN_LAYOUT, ...LAYOUTS].find(has) ?? OWN_LAYOUT;
}
