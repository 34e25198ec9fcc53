/** The pool format, and how the lines about one question add up. */
import * as z from "zod/mini";
import { ANSWER_TYPES, type AnswerFormat } from "../../answers/answer-type.js";
import type { CodeTask } from "../../datasets/dataset.js";
import type { Sample } from "../../models/replay/sample.js";

export const POOL_VERSION = 1;

/** People write answers and ids as numbers too. */
export const scalar = z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String));
export const tokenCount = z.int().check(z.gte(0), z.lte(1e8));
const answer = z.nullable(scalar);
const series = z.record(z.string(), z.array(z.union([z.number(), z.pipe(z.boolean(), z.transform(Number))])));
const probes = z.array(
  z.object({
    at: tokenCount,
    answer,
    text: z.optional(z.string()),
    tokens: z.optional(tokenCount),
    cueTokens: z.optional(tokenCount),
  }),
);

const sample = z
  .object({
    index: z.optional(tokenCount),
    answer: z.optional(answer),
    text: z.nullish(z.string()),
    tokens: tokenCount,
    finish: z.nullish(z.enum(["finished", "cut-off", "end", "stop", "length"])),
    thinkingTokens: z.optional(tokenCount),
    forcedTokens: z.optional(tokenCount),
    cueTokens: z.optional(tokenCount),
    written: z.optional(z.string()),
    scores: z.optional(z.record(z.string(), z.number())),
    series: z.optional(series),
    probes: z.optional(probes),
  })
  .check(z.refine(({ tokens, forcedTokens = 0 }) => forcedTokens <= tokens));

export const poolLine = z.object({
  /** On the lines that thinkfold wrote. Those with one id add up; any other line is a whole question. */
  version: z.optional(z.number()),
  id: z.optional(scalar),
  model: z.optional(z.string()),
  dataset: z.optional(z.string()),
  question: z.nullish(z.string()),
  answer: scalar,
  format: z.optional(
    z.object({
      type: z.enum(ANSWER_TYPES),
      choices: z.optional(z.array(z.string())),
      options: z.optional(z.record(z.string(), z.string())),
    }),
  ),
  code: z.optional(z.object({ prompt: z.string(), entryPoint: z.string() })),
  promptTokens: z.optional(tokenCount),
  samples: z.array(sample),
  additions: z.optional(
    z.array(z.object({ index: tokenCount, series: z.optional(series), probes: z.optional(probes) })),
  ),
  timing: z.optional(z.object({ tokens: tokenCount, seconds: z.number() })),
  warnings: z.optional(z.array(z.string())),
});
export type PoolLine = z.infer<typeof poolLine>;

/** A sample whose answer may still have to be extracted from its text. */
export type StoredSample = Omit<Sample, "answer"> & { answer: string | null | undefined };

export interface Pool {
  id: string;
  question: string;
  answer: string;
  format?: AnswerFormat | undefined;
  code?: CodeTask | undefined;
  promptTokens: number;
  /** By index, with holes where a run was interrupted. */
  samples: StoredSample[];
  /** What making some of the samples took. */
  timing: { tokens: number; seconds: number };
  /** About how the samples were made, such as an option that the model does not take. */
  warnings?: string[] | undefined;
  /** What this recording writes for "no answer". */
  blank?: string | undefined;
}

export function emptyPool(id: string): Pool {
  return { id, question: "", answer: "", promptTokens: 0, samples: [], timing: { tokens: 0, seconds: 0 } };
}

export function addLine(pool: Pool, line: PoolLine): Pool {
  pool.answer = line.answer;
  pool.question = line.question ?? pool.question;
  pool.format = (line.format as AnswerFormat | undefined) ?? pool.format;
  pool.code = line.code ?? pool.code;
  pool.promptTokens = line.promptTokens ?? pool.promptTokens;
  pool.warnings = line.warnings ?? pool.warnings;
  pool.timing.tokens += line.timing?.tokens ?? 0;
  pool.timing.seconds += line.timing?.seconds ?? 0;
  for (const given of line.samples) {
    const place = line.version === undefined ? pool.samples.length : (given.index ?? pool.samples.length);
    // Field by field: with a rest and a spread, this was a quarter of a replay's time.
    pool.samples[place] = {
      answer: given.answer,
      text: given.text ?? undefined,
      tokens: given.tokens,
      finish: given.finish === "cut-off" || given.finish === "length" ? "cut-off" : "finished",
      thinkingTokens: given.thinkingTokens,
      forcedTokens: given.forcedTokens,
      cueTokens: given.cueTokens,
      written: given.written,
      scores: given.scores ?? {},
      series: given.series ?? {},
      probes: given.probes ?? [],
    };
  }
  for (const { index, series, probes = [] } of line.additions ?? []) {
    Object.assign(pool.samples[index]?.series ?? {}, series);
    pool.samples[index]?.probes.push(...probes);
  }
  return pool;
}
