import * as z from "zod/mini";
import { InputError } from "../core/errors.js";
import type { ProgressEvent } from "../core/events.js";
import type { ModelTraits } from "../core/model.js";
import { pick } from "../core/pick.js";
import type { Task } from "../core/prompt.js";
import { type Prices, Purse } from "../core/purse.js";
import type { Result } from "../core/result.js";
import type { Asked } from "../datasets/dataset.js";
import type { EngineOptions } from "../models/local/launch.js";
import { type LoadedModel, type ModelHandle, modelFor } from "../solve/models.js";
import { identityOf, loadNamed, type ModelNames, type NamedModel } from "../solve/named-model.js";
import type { SolveOptions } from "../solve/options.js";
import { plan, settingsFor, usesVerifier } from "../solve/plan.js";
import { carryOut } from "../solve/solve.js";
import { type LoadedVerifier, verifierFor, verifierHandle } from "../solve/verifiers.js";
import type { ChosenStrategy } from "../strategies/spec.js";
import type { ModelSource } from "../verifiers/model-source.js";
import { digest, seedFor } from "./digest.js";
import { type EvaluationEvent, type ModelChoice, SAMPLING_OPTIONS, type SampleSettings } from "./options.js";
import { SharedTime } from "./shared-time.js";
import type { Memory } from "./store/memory.js";

/** What all the questions of one command share. */
export interface Spending {
  verifier?: { handle: LoadedVerifier; id: string } | undefined;
  sharedPurse?: Purse | undefined;
}

export async function spendingFor(
  { verifier: choice, maxCost }: Pick<SolveOptions, "verifier" | "maxCost">,
  models: ModelSource,
): Promise<Spending> {
  const handle = choice === undefined ? undefined : await verifierHandle(choice, models);
  const verifier = handle && { handle, id: (await verifierFor(handle, models)).id };
  return { verifier, sharedPurse: maxCost === undefined ? undefined : new Purse(maxCost) };
}

export interface SubjectSettings extends SampleSettings, EngineOptions, Spending {
  prices?: Prices | undefined;
  seed: number;
  signal?: AbortSignal | undefined;
  onEvent?: ((event: EvaluationEvent) => void) | undefined;
  onToken?(): void;
}

const NAMING = "model or sampling";
const MAKING = "weights, default sampling or prompts";

/** Equal for run folders whose samples of a model were made alike. Undefined where it never loaded. */
export const fingerprintIn = (memory: Memory, name: string): string | undefined =>
  memory.recall(["fingerprint", MAKING, name], z.string());

export function namedModel(choice: ModelChoice, names: ModelNames): NamedModel {
  if (typeof choice === "string") return names(choice);
  return "model" in choice ? choice : { name: choice.name, model: choice };
}

/** A model under test. It is given only what `Asked` holds, and is loaded only if something is missing. */
export class Subject {
  private readonly options: SolveOptions;
  private readonly time = new SharedTime();
  private loading: Promise<ModelHandle> | undefined;
  private own: LoadedModel | undefined;

  constructor(
    readonly named: NamedModel,
    private readonly settings: SubjectSettings,
    private readonly memory: Memory,
  ) {
    this.options = { ...named.sampling, ...pick(settings, SAMPLING_OPTIONS) };
  }

  /** Every strategy has the same seed for a question, and so begins from the same samples. */
  async run(asked: Asked, strategy: ChosenStrategy, keys: Partial<Task> = {}): Promise<Result> {
    const { seed, signal, onToken, sharedPurse } = this.settings;
    this.loading ??= this.load();
    const options: SolveOptions = {
      ...{ ...this.options, model: await this.loading, seed: seedFor(seed, asked.id), signal },
      verifier: usesVerifier(strategy) ? this.settings.verifier?.handle : undefined,
      prices: this.named.prices ?? this.settings.prices,
      onEvent: ({ type }) => type === "token" && onToken?.(),
    };
    const planned = plan(asked.question, options);
    const stop = this.time.start();
    let seconds = 0;
    const result = await carryOut({ ...planned, format: asked.format ?? planned.format, strategy }, (settings) => ({
      ...settings,
      sharedPurse,
      task: { ...settings.task, ...keys },
    })).finally(() => {
      seconds = stop();
    });
    // Cut-off and blank samples are counted over all questions instead.
    const warnings = result.warnings.filter((warning) => !/^(The sample|\d+ of \d+ samples) /.test(warning));
    return { ...result, seconds, warnings };
  }

  /** Refuses, without loading anything, when the name stood for another model or sampling in this folder. */
  async checkSame(): Promise<void> {
    // A name is tied to its model only once that has loaded, so that a slip in a path can be mended.
    if (this.memory.recall(["fingerprint", NAMING, this.named.name], z.string())) await this.holdToNaming();
  }

  async close(): Promise<void> {
    await this.loading?.catch(() => {});
    await this.own?.close();
  }

  private async load(): Promise<ModelHandle> {
    const { model, name } = this.named;
    const { signal, onEvent } = this.settings;
    if (typeof model === "string") {
      const watch = { signal, onEvent: (event: ProgressEvent) => onEvent?.(event as EvaluationEvent) };
      this.own = await loadNamed({ ...this.named, model }, { ...this.settings, ...watch });
    }
    const handle = this.own ?? (model as ModelHandle);
    const connection = await (await modelFor(handle)).connect({ signal });
    connection.close();
    await this.holdToNaming();
    await this.holdTo(MAKING, this.fingerprint(connection.traits), name);
    return handle;
  }

  /** A file can be replaced, and a release can improve the prompts. Samples from before must not mix with new ones. */
  private fingerprint(traits: ModelTraits): unknown {
    const types = ["number", "math", "choice", "text", "code", "json"] as const;
    const settings = types.map((type) => {
      const { task, sampling, maxTokens } = settingsFor({ ...plan("?", this.options), format: { type } }, traits);
      return [task.prompt, task.cue, sampling, maxTokens];
    });
    return [traits.parameters, traits.weightBytes, settings];
  }

  private holdToNaming(): Promise<void> {
    const { name, sampling = {} } = this.named;
    return this.holdTo(NAMING, [identityOf(this.named), sampling], name);
  }

  private async holdTo(what: string, value: unknown, name: string): Promise<void> {
    const stored = await this.memory.once(["fingerprint", what, name], z.string(), async () => digest(value));
    if (stored === digest(value)) return;
    throw new InputError(
      "bad-option",
      `This run's samples of ${name} were made with other ${what}. Choose another --out.`,
    );
  }
}
