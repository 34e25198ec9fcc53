import * as z from "zod/mini";
import type { CodeTask, PosedQuestion, Question, Scorer } from "../../datasets/dataset.js";
import { makeScorer } from "../../datasets/scorers/scorer.js";
import type { EngineOptions } from "../../models/embedded/launch.js";
import type { Run } from "../../runtime/branch.js";
import { onFixedDate, type Prompt, type Task } from "../../runtime/prompt.js";
import type { Outcome } from "../../runtime/result.js";
import { execute } from "../../session/execute.js";
import { type LoadedOpenModel, loadNamed } from "../../session/models.js";
import { bareNames, type ModelNames } from "../../session/named-model.js";
import { plan } from "../../session/plan.js";
import { openSession, type Session } from "../../session/session.js";
import type { ResultCache } from "../../storage/result-cache.js";
import { behaviourKey } from "../../tools/code/behaviour.js";
import { passesTests } from "../../tools/code/tests.js";
import { openSandbox } from "../../tools/sandbox/open.js";
import type { Sandbox } from "../../tools/sandbox/sandbox.js";
import type { EvaluateOptions } from "../option-rows.js";
import { withoutGuess } from "../store/stored-question.js";

const JUDGE_TOKENS = 256;
const VERDICT_TOKENS = 4;

/** For a judge on a server that cannot go on from its own words. */
function askedAgain({ messages }: Prompt, begun: string): Prompt {
  const request = { role: "user", content: "Finish that last line. Reply with the one word that it lacks." } as const;
  return { messages: [...messages, { role: "assistant", content: begun }, request] };
}

/** What a candidate or an outcome gave. */
export interface GradedReply {
  answer: string | null;
  text?: string | undefined;
}

export interface Marking {
  /** Each mark takes a judge's tokens or runs code. */
  readonly costly?: boolean;
  learn(all: readonly GradedReply[]): Promise<void>;
  /** Undefined for an answer that has not been given to `learn`. */
  of(said: GradedReply): number | undefined;
}

/** The grades of one question's answers. Each distinct answer is graded once, and `of` then looks it up. */
export class Marks implements Marking {
  private readonly known = new Map<string, number>();

  constructor(
    private readonly scorer: Scorer,
    private readonly question: Question,
    private readonly cache: ResultCache,
  ) {}

  get costly(): boolean {
    return this.scorer.costly;
  }

  async learn(all: readonly GradedReply[]): Promise<void> {
    const unknown = new Map(all.filter(({ answer }) => answer !== null).map((said) => [this.keyOf(said), said]));
    const mark = async ([key, said]: [string, GradedReply]): Promise<void> =>
      void this.known.set(key, await this.score(key, said));
    await Promise.all([...unknown].filter(([key]) => !this.known.has(key)).map(mark));
  }

  of(said: GradedReply): number | undefined {
    return said.answer === null ? 0 : this.known.get(this.keyOf(said));
  }

  private keyOf({ answer, text = "" }: GradedReply): string {
    return this.scorer.readsText ? JSON.stringify([answer, text]) : (answer as string);
  }

  private async score(key: string, { answer, text = "" }: GradedReply): Promise<number> {
    const { scorer, question } = this;
    const work = async (): Promise<number> => scorer.score({ answer: answer as string, text }, question);
    return scorer.costly
      ? this.cache.once(["score", scorer.id, withoutGuess(question), key], z.number(), work)
      : work();
  }
}

/** The scorers of an evaluation, and the judge and the sandbox behind them. */
export class Grader {
  private sandbox: Promise<Sandbox> | undefined;
  private readonly judges = new Map<string, Promise<LoadedOpenModel>>();

  constructor(
    private readonly options: Pick<EvaluateOptions, "allowUnsandboxed" | "signal" | "onEvent" | "prices"> &
      EngineOptions &
      Pick<Session, "sharedBudget">,
    private readonly names: ModelNames = bareNames({}),
  ) {}

  /** Refuses now, before any token is spent, what could not be scored later. */
  async scorerFor(spec: string, runsCode: boolean): Promise<Scorer> {
    const { signal, sharedBudget } = this.options;
    if (runsCode) await this.openSandbox();
    return makeScorer(spec, {
      askModel: async (name, prompt, begun = "") => {
        const generator = await this.judge(name);
        const { continues = true } = generator.traits;
        const strategy = async (run: Run): Promise<Outcome> => {
          const asksAgain = begun !== "" && !continues;
          const branch = run.open(asksAgain ? askedAgain(run.task.prompt, begun) : undefined);
          if (!asksAgain) branch.append(begun);
          const maxTokens = begun === "" || asksAgain ? JUDGE_TOKENS : VERDICT_TOKENS;
          const { text } = await branch.extend({ maxTokens });
          return { answer: null, text };
        };
        const judging = { strategy, answerType: "free", thinking: false, temperature: 0 } as const;
        const session = openSession({ ...judging, prices: this.options.prices, signal });
        // A judge ignores the sampling that thinkfold.json sets for its model.
        const judge = { ...generator, sampling: undefined };
        return (await execute(plan(prompt, { ...onFixedDate(session), generator: judge, sharedBudget }))).text;
      },
      passesTests: async ({ code, answer }, written) =>
        passesTests(await this.openSandbox(), code as CodeTask, answer, written, signal),
    });
  }

  /** Code votes by what it does on the prompt's visible examples. The hidden tests are not in `PosedQuestion`. */
  keysFor({ code }: PosedQuestion, cache: ResultCache): Partial<Task> {
    if (!code) return {};
    const keys = new Map<string, string | null>();
    return {
      key: (answer) => keys.get(answer) ?? answer,
      prepareKey: async (answer) => {
        const observe = async (): Promise<string | null> =>
          behaviourKey(await this.openSandbox(), code, answer, this.options.signal);
        if (!keys.has(answer))
          keys.set(answer, await cache.once(["behaviour", code, answer], z.nullable(z.string()), observe));
        return keys.get(answer) !== null;
      },
    };
  }

  async close(): Promise<void> {
    for (const judge of this.judges.values()) await (await judge.catch(() => undefined))?.close();
  }

  private openSandbox(): Promise<Sandbox> {
    this.sandbox ??= openSandbox(this.options);
    return this.sandbox;
  }

  private judge(name: string): Promise<LoadedOpenModel> {
    const onEvent = this.options.onEvent as Session["onEvent"];
    const judge = this.judges.get(name) ?? loadNamed(this.names(name), { ...this.options, onEvent });
    this.judges.set(name, judge);
    return judge;
  }
}
