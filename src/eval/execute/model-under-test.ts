import type { PosedQuestion } from "../../datasets/dataset.js";
import type { EngineOptions } from "../../models/embedded/launch.js";
import type { Run } from "../../runtime/branch.js";
import type { ProgressEvent } from "../../runtime/events.js";
import { checkAbilities } from "../../runtime/extend-options.js";
import { CostBudget, type Prices } from "../../runtime/limits/cost-budget.js";
import type { RunSettings } from "../../runtime/live/run.js";
import type { Ability, ConnectOptions, ModelTraits } from "../../runtime/model.js";
import { onFixedDate, type Task } from "../../runtime/prompt.js";
import type { Outcome, Result } from "../../runtime/result.js";
import type { Verifier } from "../../runtime/verifier.js";
import { type LoadedModel, type ModelHandle, modelFor } from "../../session/models.js";
import { loadNamed, type NamedModel } from "../../session/named-model.js";
import type { AnyOptions, CorrectionOptions, SolveOptions } from "../../session/options.js";
import { plan } from "../../session/plan.js";
import { fitToModel } from "../../session/policy-fit.js";
import { execute } from "../../session/solve.js";
import { type LoadedVerifier, verifierFor, verifierHandle } from "../../session/verifiers.js";
import type { ResultCache } from "../../storage/result-cache.js";
import type { Policy } from "../../strategies/auto/policy.js";
import { type ChosenStrategy, partsOf, usesVerifier } from "../../strategies/spec.js";
import { digest, seedFor } from "../../support/digest.js";
import { pick } from "../../support/pick.js";
import { deriveSeed } from "../../support/random.js";
import type { ModelSource } from "../../verifiers/model-source.js";
import { type EvaluationEvent, SAMPLING_OPTIONS, type SampleSettings } from "../options.js";
import { holdToMaking, holdToNaming, isNamedIn } from "../store/fingerprints.js";
import { SampleQueue } from "./sample-queue.js";
import { SharedTime } from "./shared-time.js";

/** What all the questions of one command share. */
export interface Spending {
  verifier?: { handle: LoadedVerifier; id: string } | undefined;
  sharedBudget?: CostBudget | undefined;
}

export async function spendingFor(
  { verifier: choice, maxCost }: Pick<SolveOptions, "verifier" | "maxCost">,
  models: ModelSource,
  watch: ConnectOptions = {},
): Promise<Spending> {
  const handle = choice === undefined ? undefined : await verifierHandle(choice, models, watch);
  const verifier = handle && { handle, id: (await verifierFor(handle, models)).id };
  return { verifier, sharedBudget: maxCost === undefined ? undefined : new CostBudget(maxCost) };
}

export interface SubjectSettings extends SampleSettings, EngineOptions, Spending {
  prices?: Prices | undefined;
  fields?: SolveOptions["fields"];
  maxQuestionCost?: number | undefined;
  /** What all its strategies need between them. A model that lacks one is refused before a token is spent. */
  abilities?: readonly Ability[] | undefined;
  /** The policy of its strategies. Another model than the policy's is refused too. */
  followed?: Policy | undefined;
  /** For a measurement, which must repeat on any day. */
  fixesDate?: boolean | undefined;
  seed: number;
  /** The caller's own choice, which leaves nothing for the gate to decide. */
  concurrency?: number | undefined;
  signal?: AbortSignal | undefined;
  onEvent?: ((event: EvaluationEvent) => void) | undefined;
  onToken?(): void;
}

/** A draft that was made earlier, and what it took of the question's limits. */
export interface StoredDraft {
  outcome: Outcome;
  tokens: number;
  seconds: number;
  cost: number;
}

function afterDraft(settings: RunSettings, draft: StoredDraft, depth: number): Partial<RunSettings> {
  const left = (cap: number | undefined, spent: number): number | undefined => cap && Math.max(0, cap - spent);
  return {
    maxTotalTokens: left(settings.maxTotalTokens, draft.tokens),
    maxSeconds: left(settings.maxSeconds, draft.seconds),
    maxCost: left(settings.maxCost, draft.cost),
    // Or its first reply would draw the same random numbers as the draft did.
    seed: deriveSeed(settings.seed, 2 ** 30 + depth),
  };
}

export interface RunOptions {
  aids?: CorrectionOptions | undefined;
  /** The strategy's last part alone is run, on this. */
  draft?: StoredDraft | undefined;
  /** Stands between this run and the model. */
  wrap?(model: ModelHandle): Promise<ModelHandle>;
  /** Replaces the format's own equivalence. */
  keys?: Partial<Task> | undefined;
  /** The question's place in the queue, and how many samples the run grows at once. */
  rank?: number | undefined;
  width?: number | undefined;
  /** Default: whether the strategy uses a verifier. */
  verified?: boolean | undefined;
  /** Told the run's count after each token, since a run that fails gives no bill. */
  onGenerated?(tokens: number): void;
}

/** A model under test. It is given only what `Asked` holds, and is loaded only if something is missing. */
export class ModelUnderTest {
  /** Known once it has run. */
  traits: ModelTraits | undefined;
  /** The verifier looks at what was measured on a reply's tokens, so its text is not enough. Known once that has run. */
  verifierReadsTokens = false;
  private readonly options: AnyOptions;
  private readonly queue = new SampleQueue();
  private readonly time = new SharedTime();
  private loading: Promise<ModelHandle> | undefined;
  private own: LoadedModel | undefined;

  constructor(
    readonly named: NamedModel,
    private readonly settings: SubjectSettings,
    private readonly memory: ResultCache,
  ) {
    this.options = { ...named.sampling, ...pick(settings, [...SAMPLING_OPTIONS, "fields"]) };
  }

  get isRemote(): boolean {
    return this.named.baseUrl !== undefined || this.traits?.billsEachRequest === true;
  }

  get cacheTokens(): number | undefined {
    return this.settings.cacheTokens;
  }

  get prices(): Prices | undefined {
    return this.named.prices ?? this.settings.prices;
  }

  /** `key` is what its work is stored under. An id may be long, or hold a function's source. */
  get verifier(): { key: string; name: string } | undefined {
    const { verifier } = this.settings;
    return verifier && { key: digest(verifier.id), name: verifier.handle.name };
  }

  /** Every strategy has the same seed for a question, and so begins from the same samples. */
  run(asked: PosedQuestion, strategy: ChosenStrategy, options: RunOptions = {}): Promise<Result> {
    const { rank, width = 1 } = options;
    const run = (): Promise<Result> => this.runNow(asked, strategy, options);
    return rank === undefined || this.settings.concurrency !== undefined ? run() : this.queue.run(rank, width, run);
  }

  /** A run that chooses no answer. */
  work(asked: PosedQuestion, work: (run: Run) => Promise<unknown>, options: RunOptions): Promise<Result> {
    const run = async (on: Run): Promise<Outcome> => {
      await work(on);
      return { answer: null, text: "" };
    };
    return this.run(asked, { spec: "record", options: {}, run }, options);
  }

  /** Refuses, without loading anything, when the name stood for another model or sampling in this folder. */
  async checkSame(): Promise<void> {
    // A name is tied to its model only once that has loaded, so that a slip in a path can be mended.
    if (isNamedIn(this.memory, this.named.name)) await holdToNaming(this.memory, this.named);
  }

  async close(): Promise<void> {
    await this.loading?.catch(() => {});
    await this.own?.close();
  }

  private async runNow(asked: PosedQuestion, strategy: ChosenStrategy, how: RunOptions): Promise<Result> {
    const { seed, signal, onToken, sharedBudget } = this.settings;
    const { keys, width, verified = usesVerifier(strategy), onGenerated, aids, draft } = how;
    this.loading ??= this.load();
    const loaded = await this.loading;
    const options: AnyOptions = {
      ...{
        ...this.options,
        ...aids,
        model: (await how.wrap?.(loaded)) ?? loaded,
        seed: seedFor(seed, asked.id),
        signal,
      },
      verifier: verified ? this.settings.verifier?.handle : undefined,
      ...{ prices: this.prices, maxCost: this.settings.maxQuestionCost },
      onEvent: (event) => {
        if (event.type !== "token") return;
        onToken?.();
        onGenerated?.(event.generatedTokens);
      },
    };
    const planned = plan(asked.question, options);
    const stop = this.time.start(width);
    let seconds = 0;
    const onDraft = draft ? { ...strategy, run: (run: Run) => strategy.run(run, draft.outcome) } : strategy;
    const ready = {
      ...{ ...planned, format: asked.format ?? planned.format, code: asked.code, strategy: onDraft },
      ...{ asked: this.settings, isOneOfMany: draft !== undefined },
    };
    const adjust = (settings: RunSettings): RunSettings => ({
      ...(this.settings.fixesDate ? onFixedDate(settings) : settings),
      ...(draft && afterDraft(settings, draft, partsOf(strategy).length)),
      sharedBudget,
      verifier: settings.verifier && this.watched(settings.verifier),
      task: { ...settings.task, ...keys },
    });
    // Cut-off and blank samples are counted over all questions instead.
    const result = await execute(ready, adjust, { warnsOfSamples: false }).finally(() => {
      seconds = stop();
    });
    return { ...result, seconds };
  }

  private watched(verifier: Verifier): Verifier {
    const open: Verifier["open"] = (desk, generator) => {
      const scorer = verifier.open(desk, generator);
      this.verifierReadsTokens = scorer.measures !== undefined;
      return scorer;
    };
    return { name: verifier.name, id: verifier.id, open };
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
    this.traits = connection.traits;
    checkAbilities(this.settings.abilities ?? [], connection.traits);
    fitToModel(this.settings.followed, [connection.traits.name, name]);
    await holdToNaming(this.memory, this.named);
    await holdToMaking(this.memory, name, this.options, connection.traits);
    return handle;
  }
}
