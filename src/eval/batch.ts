/** `ask --input`: one strategy on rows that have no answers. */
import { existsSync } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { InputError, UpstreamError } from "../core/errors.js";
import { pick } from "../core/pick.js";
import type { Result } from "../core/result.js";
import type { Dataset, Question } from "../datasets/dataset.js";
import { DEFAULT_STRATEGY } from "../solve/defaults.js";
import type { NamedModel } from "../solve/named-model.js";
import { plan } from "../solve/plan.js";
import { type PolicyFile, policyOf } from "../solve/policy-file.js";
import { type ChosenStrategy, parseStrategy } from "../strategies/spec.js";
import { concurrently, defaultConcurrency } from "./concurrently.js";
import { widthOf } from "./contenders.js";
import type { Corrections } from "./corrections.js";
import { digest } from "./digest.js";
import { attempt, type Failure } from "./failures.js";
import { SAMPLING_OPTIONS } from "./options.js";
import { Counter } from "./progress.js";
import { Memory } from "./store/memory.js";
import { RUN_VERSION } from "./store/records.js";
import { refuseChanges } from "./store/settings.js";
import { asSoleWriter } from "./store/sole-writer.js";
import { Subject, type SubjectSettings } from "./subject.js";

const answered = z.object({
  answer: z.nullable(z.string()),
  confidence: z.nullable(z.number()),
  fields: z.optional(
    z.record(z.string(), z.object({ value: z.optional(z.unknown()), confidence: z.nullable(z.number()) })),
  ),
  text: z.string(),
  tokens: z.number(),
  stopReason: z.string(),
});
export type Answered = z.infer<typeof answered>;

function answeredBy({ answer, confidence, fields, text, usage, stopReason }: Result): Answered {
  const votes = Object.entries(fields ?? {}).map(([path, { value, confidence }]) => [path, { value, confidence }]);
  return {
    answer,
    confidence,
    fields: fields && Object.fromEntries(votes),
    text,
    tokens: usage.generatedTokens,
    stopReason,
  };
}

export interface BatchOptions extends SubjectSettings {
  model: NamedModel;
  strategy?: string | undefined;
  policy?: PolicyFile | undefined;
  corrections: Corrections;
  concurrency?: number | undefined;
  out: string;
}

/** Gets each row once, in the input's order, as soon as it and all before it are done. */
export interface RowWriter {
  write(question: Question, outcome: Answered | Failure): void;
  close(): void;
}

/** The answers are kept here as they come; the output itself is written afresh from them by each run. */
const progressFileOf = (out: string): string => `${out}.progress`;

/** Rows that were answered before the default was noted had this one. */
const FIRST_DEFAULT = "cons@8";

/** A file is finished by the default that it was begun with, so that its confidences are of one kind. */
function usualStrategy(memory: Memory): Promise<string> {
  const begunWith = async (): Promise<string> => (memory.holdsAny(answered) ? FIRST_DEFAULT : DEFAULT_STRATEGY);
  return memory.once(["usual strategy"], z.string(), begunWith);
}

async function openProgress({ out, ...options }: BatchOptions): Promise<Memory> {
  const path = progressFileOf(out);
  const size = (await stat(out).catch(() => undefined))?.size;
  if (size && !existsSync(path))
    throw new InputError("bad-option", `${out} exists and is not from ask --input. Move it, or choose another --out.`);
  let memory = size === undefined ? undefined : await Memory.open(path);
  // Removing the output is how one starts over. A run that answered nothing, as after a slip in --model, binds nothing.
  if (!memory?.holdsAny(answered)) {
    await rm(path, { force: true });
    memory = await Memory.open(path);
  }
  const strategy = options.strategy === undefined ? undefined : parseStrategy(options.strategy);
  const policy = policyOf(options.policy);
  const settings = {
    // Named for the flags that it comes from.
    "critic, --prompts or --corpus": strategy?.drafter && options.corrections.identityOf(strategy).join(" "),
    version: RUN_VERSION,
    model: options.model.name,
    verifier: options.verifier?.id,
    policy: policy && digest(policy),
    ...pick(options, ["seed", ...SAMPLING_OPTIONS]),
    strategy: options.strategy ?? (options.schema && (await usualStrategy(memory))),
  };
  try {
    refuseChanges(
      await memory.once(["settings"], z.record(z.string(), z.unknown()), async () => settings),
      settings,
      out,
    );
  } catch (error) {
    memory.close();
    throw error;
  }
  return memory;
}

/** Gives the distinct warnings of the rows that were answered now. */
export async function answerRows(
  { questions }: Dataset,
  options: BatchOptions,
  openWriter: () => RowWriter,
): Promise<string[]> {
  const { out, signal } = options;
  const warned = new Set<string>();
  const { strategy, schema, verifier, policy } = options;
  const strategyFor = ({ question, format }: Question, usual = DEFAULT_STRATEGY): ChosenStrategy => {
    const typing = schema ? { schema } : { answerType: format?.type };
    const chosen = plan(question, { strategy, policy, verifier: verifier?.handle, ...typing }).strategy;
    return strategy === undefined && chosen.policy ? parseStrategy(usual, chosen.policy) : chosen;
  };
  const widest = questions[0] ? strategyFor(questions[0]) : undefined;
  const samples = widest?.definition?.family === "selection" ? widthOf(widest) : 1;
  await asSoleWriter(
    { folder: dirname(resolve(out)), name: `.${basename(out).replaceAll("@", "")}` },
    out,
    signal,
    async () => {
      const memory = await openProgress(options);
      const usual = await usualStrategy(memory);
      const counter = new Counter(questions.length, options.onEvent);
      const subject = new Subject(options.model, { ...options, onToken: counter.token }, memory);
      await subject.checkSame();
      const writer = openWriter();
      const waiting = new Map<number, Answered | Failure>();
      let written = 0;
      const answer = async (row: Question, index: number): Promise<void> => {
        const asked = { id: row.id, question: row.question, format: row.format };
        let worked = false;
        let uncorrected: Answered | undefined;
        const ask = async (): Promise<Answered> => {
          worked = true;
          const result = await subject.run({ ...asked, code: row.code }, strategyFor(row, usual), {
            aids: options.corrections.aids,
          });
          for (const warning of result.warnings) warned.add(warning);
          if (!result.trace?.some(({ ending }) => ending === "failed")) return answeredBy(result);
          // Its draft is written out but not stored, so that the next run tries again.
          uncorrected = answeredBy(result);
          warned.add("Some rows hold a draft whose correction failed. Run this again to retry them.");
          throw new UpstreamError(502, "The correction failed.");
        };
        const outcome = await attempt(() => memory.once(["row", asked], answered, ask));
        waiting.set(index, uncorrected ?? outcome);
        for (let next = waiting.get(written); next; next = waiting.get(written)) {
          waiting.delete(written);
          writer.write(questions[written++] as Question, next);
        }
        counter.question(worked);
      };
      try {
        await concurrently(questions, options.concurrency ?? defaultConcurrency(samples), signal, answer);
      } finally {
        writer.close();
        memory.close();
        await subject.close();
      }
    },
  );
  return [...warned];
}
