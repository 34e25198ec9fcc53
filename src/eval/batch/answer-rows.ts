/** `ask --input`: one strategy on rows that have no answers. */
import { rmdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import type { Dataset, Question } from "../../datasets/dataset.js";
import { costOf, FREE } from "../../runtime/limits/cost-budget.js";
import type { Result } from "../../runtime/result.js";
import { DEFAULT_STRATEGY } from "../../session/defaults.js";
import { handleFor, type ModelHandle, modelFor } from "../../session/models.js";
import { identityOf, type NamedModel } from "../../session/named-model.js";
import { plan } from "../../session/plan.js";
import { type PolicyFile, policyOf } from "../../session/policy-file.js";
import type { Settings } from "../../storage/settings.js";
import { asSoleWriter } from "../../storage/sole-writer.js";
import { type ChosenStrategy, parseStrategy } from "../../strategies/spec.js";
import { concurrently } from "../../support/concurrently.js";
import { digest } from "../../support/digest.js";
import { pick } from "../../support/pick.js";
import { defaultConcurrency } from "../execute/concurrency.js";
import type { Corrections } from "../execute/corrections.js";
import { attempt, type Failure } from "../execute/failures.js";
import { ModelUnderTest, type SubjectSettings } from "../execute/model-under-test.js";
import { Counter } from "../execute/progress.js";
import { SAMPLING_OPTIONS } from "../options.js";
import { widthOf } from "../plan/sweep.js";
import { type Answered, answeredBy } from "./answered.js";
import { ProgressFile, type ProgressOptions, rowKey, samplesFolderOf } from "./progress-file.js";
import { resumableModel } from "./resumable-model.js";
import { RowQueue } from "./row-queue.js";
import { SampleStore } from "./sample-store.js";

export type RowOutcome = Answered | Failure;

export interface BatchOptions extends SubjectSettings, ProgressOptions {
  model: NamedModel;
  strategy?: string | undefined;
  policy?: PolicyFile | undefined;
  corrections: Corrections;
  concurrency?: number | undefined;
  /** The whole output, from one outcome for each row. */
  render(outcomes: readonly RowOutcome[]): Buffer;
}

export interface BatchResult {
  outcomes: RowOutcome[];
  /** The distinct warnings of this run. */
  warnings: string[];
}

const KEPT_ANSWERS =
  "Some rows keep the answer and confidence that an earlier release gave them. Another --out answers them by today's rules.";

/** All that the stored answers depend on, named for the flags that it comes from. */
function settingsOf(options: BatchOptions, usualStrategy: string): Settings {
  const strategy = options.strategy === undefined ? undefined : parseStrategy(options.strategy);
  const policy = policyOf(options.policy);
  return {
    "critic, --prompts or --corpus": strategy?.drafter && options.corrections.identityOf(strategy).join(" "),
    model: options.model.name,
    verifier: options.verifier?.id,
    policy: policy && digest(policy),
    seed: options.seed,
    fields: options.fields,
    ...pick(options, SAMPLING_OPTIONS),
    strategy: options.strategy ?? (options.schema && usualStrategy),
  };
}

function strategyFor({ question, format }: Question, options: BatchOptions, usual: string): ChosenStrategy {
  const { strategy, schema, verifier, policy } = options;
  const typing = schema ? { schema } : { answerType: format?.type };
  const chosen = plan(question, { strategy, policy, verifier: verifier?.handle, ...typing }).strategy;
  return strategy === undefined && chosen.policy ? parseStrategy(usual, chosen.policy) : chosen;
}

/** Runs a row with the model and the critic behind its store of samples. */
async function runRow(
  { id, question, format, code }: Question,
  strategy: ChosenStrategy,
  subject: ModelUnderTest,
  store: SampleStore,
  { model, corrections, sharedBudget }: BatchOptions,
): Promise<Result> {
  const resumable = async (handle: NamedModel["model"], named: NamedModel): Promise<ModelHandle> => {
    const prices = named.prices ?? subject.prices ?? FREE;
    const refund = (tokens: number): void => {
      if (sharedBudget) sharedBudget.spent -= costOf(prices, 0, tokens);
    };
    const resumption = { store, identity: identityOf(named), refund };
    return handleFor(resumableModel(await modelFor(handle), resumption), { name: named.name });
  };
  const critic = corrections.aids.critic as NamedModel | undefined;
  const aids = { ...corrections.aids, critic: critic && { ...critic, model: await resumable(critic.model, critic) } };
  return subject.run({ id, question, format, code }, strategy, { aids, wrap: (handle) => resumable(handle, model) });
}

async function answerAll(
  rows: readonly Question[],
  options: BatchOptions,
  progress: ProgressFile,
): Promise<BatchResult> {
  // A file is finished by the default that it was begun with, so that its confidences are of one kind.
  const usual = await progress.memory.once(["usual strategy"], z.string(), async () => DEFAULT_STRATEGY);
  await progress.holdTo(settingsOf(options, usual));
  const counter = new Counter(rows.length, options.onEvent);
  const subject = new ModelUnderTest(options.model, { ...options, onToken: counter.token }, progress.memory);
  await subject.checkSame();
  const queue = new RowQueue(options.sharedBudget);
  const folder = samplesFolderOf(options.out);
  const warned = new Set(rows.some((row) => progress.isFromVersion1(row)) ? [KEPT_ANSWERS] : []);

  const ask = async (row: Question): Promise<Answered> => {
    let store: SampleStore | undefined;
    try {
      const result = await queue.run(async () => {
        store = await SampleStore.open(join(folder, `${rowKey(row)}.jsonl`));
        return runRow(row, strategyFor(row, options, usual), subject, store, options);
      });
      for (const warning of result.warnings) warned.add(warning);
      const answer = answeredBy(result);
      if (result.trace?.some(({ ending }) => ending === "failed")) {
        // Its draft is written out but not stored, so that the next run tries again.
        warned.add("Some rows hold a draft whose correction failed. Run this again to retry them.");
      } else {
        await progress.store(row, answer);
        store?.discard();
      }
      return answer;
    } finally {
      store?.close();
    }
  };

  const outcomes: RowOutcome[] = [];
  const first = rows[0] && strategyFor(rows[0], options, usual);
  const concurrency =
    options.concurrency ?? defaultConcurrency(first?.definition?.family === "selection" ? widthOf(first) : 1);
  try {
    await concurrently(rows, concurrency, options.signal, async (row, index) => {
      const stored = progress.answerOf(row);
      outcomes[index] = stored ?? (await attempt(() => ask(row)));
      counter.question(!stored);
    });
  } finally {
    // It stays while an unfinished row has samples in it.
    await rmdir(folder).catch(() => {});
    await subject.close();
  }
  return { outcomes, warnings: [...warned] };
}

/** Answers the rows that have no stored answer, and then replaces the output. A run that is stopped leaves it alone. */
export function answerRows({ questions }: Dataset, options: BatchOptions): Promise<BatchResult> {
  const { out, signal } = options;
  const lock = { folder: dirname(resolve(out)), name: `.${basename(out).replaceAll("@", "")}` };
  return asSoleWriter(lock, out, signal, async () => {
    const progress = await ProgressFile.open(questions, options);
    try {
      const result = await answerAll(questions, options, progress);
      signal?.throwIfAborted();
      await progress.replaceOutput(options.render(result.outcomes), questions);
      return result;
    } finally {
      progress.close();
    }
  });
}
