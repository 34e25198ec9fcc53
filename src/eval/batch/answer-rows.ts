/** `ask --input`: one strategy on rows that have no answers. */

import { rmdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import type { AnswerFormat } from "../../answers/answer-type.js";
import type { Dataset, Question } from "../../datasets/dataset.js";
import { imageCount, posedPart } from "../../datasets/posed.js";
import type { Result } from "../../runtime/result.js";
import { costOf } from "../../runtime/usage.js";
import { checkReadImages } from "../../session/check.js";
import { DEFAULT_STRATEGY } from "../../session/defaults.js";
import type { OpenModel } from "../../session/models.js";
import type { NamedModel } from "../../session/named-model.js";
import { SAMPLE_SETTINGS } from "../../session/options/table.js";
import { formatOf, strategyOf } from "../../session/plan.js";
import { openSession, type Session, type SessionOptions } from "../../session/session.js";
import type { Settings } from "../../storage/settings.js";
import { asSoleWriter } from "../../storage/sole-writer.js";
import { type ChosenStrategy, parseStrategy } from "../../strategies/spec.js";
import { concurrently } from "../../support/concurrently.js";
import { digest } from "../../support/digest.js";
import { pick } from "../../support/pick.js";
import { defaultConcurrency } from "../execute/concurrency.js";
import { Corrections } from "../execute/corrections.js";
import { attempt, type Failure } from "../execute/failures.js";
import { ModelUnderTest } from "../execute/model-under-test.js";
import { Counter } from "../execute/progress.js";
import { otherModelsKey, type SharedSession, shareSession } from "../execute/session.js";
import type { EvaluateOptions } from "../option-rows.js";
import { widthOf } from "../plan/sweep.js";
import { type Answered, answeredBy } from "./answered.js";
import { ProgressFile, type ProgressOptions, rowKey, samplesFolderOf } from "./progress-file.js";
import { resumableModel } from "./resumable-model.js";
import { RowQueue } from "./row-queue.js";
import { SampleStore } from "./sample-store.js";

export type RowOutcome = Answered | Failure;

export interface BatchOptions extends SessionOptions, ProgressOptions, Pick<EvaluateOptions, "concurrency"> {
  model: NamedModel;
  strategy?: string | undefined;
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

/** All that the stored answers depend on. Each key is how a refusal names the flags behind it. */
async function settingsOf(options: BatchOptions, session: SharedSession, usualStrategy: string): Promise<Settings> {
  const { strategy, policy } = session;
  const corrections = await Corrections.open(session);
  return {
    "critic, --prompts or --corpus": strategy?.drafter && corrections.identityOf(strategy).join(" "),
    "other model": (strategy && otherModelsKey(strategy, session).join(" ")) || undefined,
    model: options.model.name,
    verifier: session.openVerifier?.id,
    policy: policy && digest(policy),
    seed: session.seed,
    fields: options.fields,
    ...pick(options, SAMPLE_SETTINGS),
    strategy: options.strategy ?? (options.schema && usualStrategy),
  };
}

function strategyFor({ question, format }: Question, session: Session, usual: string): ChosenStrategy {
  const known: AnswerFormat | undefined = session.schema ? { type: "json" } : format && { type: format.type };
  const chosen = strategyOf(known ?? formatOf(question, {}), session);
  return session.strategy === undefined && chosen.definition?.name === DEFAULT_STRATEGY
    ? parseStrategy(usual, chosen.policy)
    : chosen;
}

/** Runs a row with each of its models behind the row's store of samples. */
function runRow(
  row: Question,
  strategy: ChosenStrategy,
  underTest: ModelUnderTest,
  store: SampleStore,
): Promise<Result> {
  const { sharedBudget } = underTest.session;
  const wrap = (open: OpenModel): OpenModel => {
    const refund = (generatedTokens: number): void => {
      if (sharedBudget) sharedBudget.spent -= costOf(open.prices ?? underTest.prices, { generatedTokens });
    };
    return { ...open, model: resumableModel(open.model, { store, identity: open.identity, refund }) };
  };
  return underTest.run(posedPart(row), strategy, { wrap });
}

async function answerAll(
  rows: readonly Question[],
  options: BatchOptions,
  session: SharedSession,
  progress: ProgressFile,
): Promise<BatchResult> {
  // A file is finished by the default that it was begun with, so that its confidences are of one kind.
  const usual = await progress.cache.once(["usual strategy"], z.string(), async () => DEFAULT_STRATEGY);
  await progress.checkSettings(await settingsOf(options, session, usual));
  const counter = new Counter(rows.length, options.onEvent as EvaluateOptions["onEvent"]);
  const underTest = new ModelUnderTest(options.model, session, progress.cache, { onToken: counter.token });
  await underTest.checkSame();
  const queue = new RowQueue(session.sharedBudget);
  const folder = samplesFolderOf(options.out);
  const warned = new Set(rows.some((row) => progress.isFromVersion1(row)) ? [KEPT_ANSWERS] : []);

  const ask = async (row: Question): Promise<Answered> => {
    let store: SampleStore | undefined;
    try {
      const result = await queue.run(async () => {
        store = await SampleStore.open(join(folder, `${rowKey(row)}.jsonl`));
        return runRow(row, strategyFor(row, session, usual), underTest, store);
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
  const first = rows[0] && strategyFor(rows[0], session, usual);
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
    await underTest.close();
  }
  return { outcomes, warnings: [...warned] };
}

/** Answers the rows that have no stored answer, and then replaces the output. A run that is stopped leaves it alone. */
export async function answerRows(
  { questions }: Dataset,
  options: BatchOptions,
  opened: Session = openSession(options),
): Promise<BatchResult> {
  const { out, signal } = options;
  if (questions.some(imageCount)) checkReadImages([opened.generator]);
  const session = await shareSession(opened, options);
  const lock = { folder: dirname(resolve(out)), name: `.${basename(out).replaceAll("@", "")}` };
  return asSoleWriter(lock, out, signal, async () => {
    const progress = await ProgressFile.open(questions, options);
    try {
      const result = await answerAll(questions, options, session, progress);
      signal?.throwIfAborted();
      await progress.replaceOutput(options.render(result.outcomes), questions);
      return result;
    } finally {
      progress.close();
    }
  });
}
