/** The pool format, and how the lines about one question add up. */

import * as z from "zod/mini";
import { ANSWER_TYPES, type AnswerFormat } from "../../answers/answer-type.js";
import type { CodeTask } from "../../datasets/dataset.js";
import { type Gold, goldOf } from "../../datasets/golds/gold.js";
import type { ReplySettings } from "../../runtime/prompt.js";
import type { PromptSharing } from "../../runtime/replay/prompt-bill.js";
import type { Sample } from "../../runtime/replay/sample.js";
import { pick } from "../../support/pick.js";
import { paid, prices } from "../store/records.js";

export const POOL_VERSION = 1;

/** People write answers and ids as numbers too. */
export const scalar = z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String));
export const storedTokenCount = z.int().check(z.gte(0), z.lte(1e8));
const answer = z.nullable(scalar);
const series = z.record(z.string(), z.array(z.union([z.number(), z.pipe(z.boolean(), z.transform(Number))])));
const interimAnswers = z.array(
  z.object({
    at: storedTokenCount,
    answer,
    text: z.optional(z.string()),
    tokens: z.optional(storedTokenCount),
    cueTokens: z.optional(storedTokenCount),
  }),
);

export const storedStepScores = z.array(z.number().check(z.gte(0), z.lte(1)));
const ratings = z.array(
  z.object({
    verifier: z.optional(z.string()),
    stepEnd: z.optional(z.string()),
    whole: z.optional(z.boolean()),
    steps: storedStepScores,
    familiarity: z.optional(z.number()),
    verifierTokens: z.optional(storedTokenCount),
    generatedTokens: z.optional(storedTokenCount),
    seconds: z.optional(z.number()),
    paid: z.optional(paid),
    estimated: z.optional(z.boolean()),
  }),
);

const sample = z
  .object({
    /** Its place in the pool, which with the seed and the id decides its draws. A lost sample leaves a gap. */
    index: z.optional(storedTokenCount),
    answer: z.optional(answer),
    text: z.nullish(z.string()),
    tokens: storedTokenCount,
    finish: z.nullish(z.enum(["finished", "cut-off", "end", "stop", "length"])),
    thinkingTokens: z.optional(storedTokenCount),
    forcedTokens: z.optional(storedTokenCount),
    cueTokens: z.optional(storedTokenCount),
    written: z.optional(z.string()),
    scores: z.optional(z.record(z.string(), z.number())),
    series: z.optional(series),
    probes: z.optional(interimAnswers),
    ratings: z.optional(ratings),
  })
  .check(z.refine(({ tokens, forcedTokens = 0 }) => forcedTokens <= tokens));

const jsonSchema = z.optional(z.record(z.string(), z.unknown()));
const [words, flag] = [z.optional(z.string()), z.optional(z.boolean())];
const replySettings = z.object({
  tools: z.optional(z.array(z.object({ name: z.string(), description: words, parameters: jsonSchema, strict: flag }))),
  toolChoice: z.optional(z.union([z.enum(["auto", "none", "required"]), z.object({ name: z.string() })])),
  parallelToolCalls: flag,
  responseFormat: z.optional(z.object({ schema: jsonSchema, name: words, strict: flag })),
});

export const poolLine = z.object({
  /** On the lines that thinkfold wrote. Those with one id add up; any other line is a whole question. */
  version: z.optional(z.number()),
  id: z.optional(scalar),
  model: z.optional(z.string()),
  modelId: z.optional(z.string()),
  dataset: z.optional(z.string()),
  question: z.nullish(z.string()),
  /** A hash of the conversation before the question, and of any images. */
  context: z.optional(z.string()),
  /** A list holds several right answers. */
  answer: z.nullish(z.union([scalar, z.array(scalar)])),
  format: z.optional(
    z.object({
      type: z.enum(ANSWER_TYPES),
      choices: z.optional(z.array(z.string())),
      options: z.optional(z.record(z.string(), z.string())),
      guessed: z.optional(z.boolean()),
    }),
  ),
  schema: jsonSchema,
  asIs: z.optional(replySettings),
  code: z.optional(z.object({ prompt: z.string(), entryPoint: z.string() })),
  promptTokens: z.optional(storedTokenCount),
  prices: z.optional(prices),
  billsEachRequest: z.optional(z.boolean()),
  sharing: z.optional(
    z.partial(
      z.object({
        samplesPerRequest: storedTokenCount,
        cachedFirst: storedTokenCount,
        cachedLater: storedTokenCount,
        written: storedTokenCount,
      }),
    ),
  ),
  estimated: z.optional(z.boolean()),
  lostTokens: z.optional(storedTokenCount),
  verifiers: z.optional(z.record(z.string(), z.string())),
  /** The `ANSWER_RULES` that read the answers of this line's samples. */
  rules: z.optional(z.number()),
  shuffled: z.optional(storedTokenCount),
  samples: z.array(sample),
  /** What was measured later on samples that earlier lines hold. */
  additions: z.optional(
    z.array(
      z.object({
        index: storedTokenCount,
        series: z.optional(series),
        probes: z.optional(interimAnswers),
        ratings: z.optional(ratings),
      }),
    ),
  ),
  timing: z.optional(z.object({ tokens: storedTokenCount, seconds: z.number() })),
  warnings: z.optional(z.array(z.string())),
});
export type PoolLine = z.infer<typeof poolLine>;

/** A sample whose answer may still have to be extracted from its text. */
export type StoredSample = Omit<Sample, "answer"> & { answer: string | null | undefined; rules?: number | undefined };

/** Its `answer` is empty where the recording has no gold answer. */
export interface Pool extends Gold {
  id: string;
  /** The run's name for the model, and the model's own name, which a tuned policy is checked against. */
  model?: string | undefined;
  modelId?: string | undefined;
  question: string;
  context?: string | undefined;
  format?: AnswerFormat | undefined;
  /** The JSON Schema by whose fields its answers vote. */
  schema?: Record<string, unknown> | undefined;
  /** Present where it was sent with no instruction of ours: its tools and its response format, if any. */
  asIs?: ReplySettings | undefined;
  code?: CodeTask | undefined;
  promptTokens: number;
  /** The model was a server, which bills every request its whole prompt. */
  billsEachRequest?: boolean | undefined;
  sharing?: PromptSharing | undefined;
  /** Some of its token counts are estimates. */
  estimated?: boolean | undefined;
  /** Generated by requests that broke, and so in no sample. */
  lostTokens: number;
  /** The names of those that have scored it, by their ratings' `verifier`. */
  verifiers: Record<string, string>;
  /** By index, with holes where a run was interrupted. */
  samples: StoredSample[];
  /**
   * Where `auto` has had the pool grow: how many samples were made whatever their answers. The later ones exist only
   * because those disagreed, so shuffling them in would bias every strategy.
   */
  shuffled?: number | undefined;
  /** What making some of the samples took. */
  timing: { tokens: number; seconds: number };
  /** About how the samples were made, such as an option that the model does not take. */
  warnings?: string[] | undefined;
  /** What this recording writes for "no answer". */
  blank?: string | undefined;
}

export function emptyPool(id: string): Pool {
  const timing = { tokens: 0, seconds: 0 };
  return { id, question: "", answer: "", promptTokens: 0, lostTokens: 0, verifiers: {}, samples: [], timing };
}

/** A script's plain `scores.verifier` is one score for the whole reply. */
function ratingsOf({ ratings, scores }: PoolLine["samples"][number]): Sample["ratings"] {
  const score = scores?.verifier;
  return ratings ?? (score !== undefined && score >= 0 && score <= 1 ? [{ steps: [score] }] : undefined);
}

export function goldIn({ answer }: PoolLine): Gold | undefined {
  const answers = [answer ?? []].flat().filter((one) => one.trim() !== "");
  return answers.length > 0 ? goldOf(answers) : undefined;
}

/** The first release took a server's empty reply for a sample of one token. It is an outage, and so is made again. */
export function samplesIn({ samples, version, rules, billsEachRequest }: PoolLine): PoolLine["samples"] {
  const mayBeEmpty = version !== undefined && rules === undefined && billsEachRequest;
  return mayBeEmpty ? samples.filter(({ text, tokens }) => text !== "" || tokens > 1) : samples;
}

const LATEST_WINS = [
  "modelId",
  "shuffled",
  "format",
  "schema",
  "asIs",
  "sharing",
  "code",
  "promptTokens",
  "warnings",
] as const;

export function addLine(pool: Pool, line: PoolLine): Pool {
  const gold = goldIn(line);
  if (gold) Object.assign(pool, { golds: undefined }, gold);
  Object.assign(pool, pick(line, LATEST_WINS));
  if (typeof line.question === "string") Object.assign(pool, { question: line.question, context: line.context });
  pool.billsEachRequest ||= line.billsEachRequest;
  pool.estimated ||= line.estimated;
  pool.lostTokens += line.lostTokens ?? 0;
  Object.assign(pool.verifiers, line.verifiers);
  pool.timing.tokens += line.timing?.tokens ?? 0;
  pool.timing.seconds += line.timing?.seconds ?? 0;
  for (const given of samplesIn(line)) {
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
      ratings: ratingsOf(given),
      rules: line.rules,
    };
  }
  for (const { index, series, probes = [], ratings } of line.additions ?? []) {
    const sample = pool.samples[index];
    if (!sample) continue;
    Object.assign(sample.series, series);
    sample.probes.push(...probes);
    if (ratings) sample.ratings = [...(sample.ratings ?? []), ...ratings];
  }
  return pool;
}
