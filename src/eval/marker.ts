import * as z from "zod/mini";
import type { Run } from "../core/branch.js";
import type { Prompt, Task } from "../core/prompt.js";
import { onFixedDate } from "../core/prompt.js";
import type { Outcome } from "../core/result.js";
import type { Asked, CodeTask, Question, Scorer } from "../datasets/dataset.js";
import { makeScorer } from "../datasets/scorers/scorer.js";
import type { EngineOptions } from "../models/local/launch.js";
import { type LoadedModel, modelFor } from "../solve/models.js";
import { bareNames, loadNamed, type ModelNames } from "../solve/named-model.js";
import { plan } from "../solve/plan.js";
import { carryOut } from "../solve/solve.js";
import { behaviourKey } from "../tools/code/behaviour.js";
import { passesTests } from "../tools/code/tests.js";
import { openSandbox } from "../tools/sandbox/open.js";
import type { Sandbox } from "../tools/sandbox/sandbox.js";
import { traitsOf } from "../verifiers/traits.js";
import type { ComparisonOptions, EvaluationEvent } from "./options.js";
import type { Memory } from "./store/memory.js";
import { withoutGuess } from "./stored-question.js";
import type { Spending } from "./subject.js";

const JUDGE_TOKENS = 256;
const VERDICT_TOKENS = 4;

/** For a judge on a server that cannot go on from its own words. */
function askedAgain({ messages }: Prompt, begun: string): Prompt {
  const request = { role: "user", content: "Finish that last line. Reply with the one word that it lacks." } as const;
  return { messages: [...messages, { role: "assistant", content: begun }, request] };
}

/** What a candidate or an outcome gave. */
export interface Said {
  answer: string | null;
  text?: string | undefined;
}

/** One question's marks. Strategies only choose among answers, so each is scored once, before they run. */
export class Marks {
  private readonly known = new Map<string, number>();

  constructor(
    private readonly scorer: Scorer,
    private readonly question: Question,
    private readonly memory: Memory,
  ) {}

  async learn(all: readonly Said[]): Promise<void> {
    const unknown = new Map(all.filter(({ answer }) => answer !== null).map((said) => [this.keyOf(said), said]));
    const mark = async ([key, said]: [string, Said]): Promise<void> =>
      void this.known.set(key, await this.score(key, said));
    await Promise.all([...unknown].filter(([key]) => !this.known.has(key)).map(mark));
  }

  /** Undefined for an answer that has not been learnt. */
  of(said: Said): number | undefined {
    return said.answer === null ? 0 : this.known.get(this.keyOf(said));
  }

  private keyOf({ answer, text = "" }: Said): string {
    return this.scorer.readsText ? JSON.stringify([answer, text]) : (answer as string);
  }

  private async score(key: string, { answer, text = "" }: Said): Promise<number> {
    const { scorer, question } = this;
    const work = async (): Promise<number> => scorer.score({ answer: answer as string, text }, question);
    return scorer.costly
      ? this.memory.once(["score", scorer.id, withoutGuess(question), key], z.number(), work)
      : work();
  }
}

/** The scorers of an evaluation, and the judge and the sandbox behind them. */
export class Marker {
  private sandbox: Promise<Sandbox> | undefined;
  private readonly judges = new Map<string, Promise<LoadedModel>>();

  constructor(
    private readonly options: Pick<ComparisonOptions, "allowUnsandboxed" | "signal" | "onEvent" | "prices"> &
      EngineOptions &
      Pick<Spending, "sharedPurse">,
    private readonly names: ModelNames = bareNames({}),
  ) {}

  /** Refuses now, before any token is spent, what could not be scored later. */
  async scorerFor(spec: string, runsCode: boolean): Promise<Scorer> {
    const { signal, sharedPurse } = this.options;
    if (runsCode) await this.openSandbox();
    return makeScorer(spec, {
      askModel: async (name, prompt, begun = "") => {
        const model = await this.judge(name);
        const { continues = true } = await traitsOf(await modelFor(model), signal);
        const strategy = async (run: Run): Promise<Outcome> => {
          const asksAgain = begun !== "" && !continues;
          const branch = run.open(asksAgain ? askedAgain(run.task.prompt, begun) : undefined);
          if (!asksAgain) branch.append(begun);
          const { text } = await branch.extend({
            maxTokens: begun === "" || asksAgain ? JUDGE_TOKENS : VERDICT_TOKENS,
          });
          return { answer: null, text };
        };
        const judging = { strategy, answerType: "free", thinking: false, temperature: 0 } as const;
        const { prices = this.options.prices } = this.names(name);
        const planned = plan(prompt, { ...judging, model, prices, signal });
        return (await carryOut(planned, (settings) => ({ ...onFixedDate(settings), sharedPurse }))).text;
      },
      passesTests: async ({ code, answer }, written) =>
        passesTests(await this.openSandbox(), code as CodeTask, answer, written, signal),
    });
  }

  /** Code votes by what it does on the prompt's visible examples. The hidden tests are not in `Asked`. */
  keysFor({ code }: Asked, memory: Memory): Partial<Task> {
    if (!code) return {};
    const keys = new Map<string, string | null>();
    return {
      key: (answer) => keys.get(answer) ?? answer,
      prepareKey: async (answer) => {
        const observe = async (): Promise<string | null> =>
          behaviourKey(await this.openSandbox(), code, answer, this.options.signal);
        if (!keys.has(answer))
          keys.set(answer, await memory.once(["behaviour", code, answer], z.nullable(z.string()), observe));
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

  private judge(name: string): Promise<LoadedModel> {
    const { signal, onEvent } = this.options;
    const judge =
      this.judges.get(name) ??
      loadNamed(this.names(name), {
        ...this.options,
        signal,
        onEvent: (event) => onEvent?.(event as EvaluationEvent),
      });
    this.judges.set(name, judge);
    return judge;
  }
}
