import type { PosedQuestion } from "../../datasets/dataset.js";
import { checkAbilities } from "../../runtime/extend-options.js";
import type { Ability, ModelTraits } from "../../runtime/model.js";
import type { Result } from "../../runtime/result.js";
import type { Prices } from "../../runtime/usage.js";
import type { Verifier } from "../../runtime/verifier.js";
import type { WarningCode } from "../../runtime/warnings.js";
import { execute } from "../../session/execute.js";
import { loadNamed, type OpenModel } from "../../session/models.js";
import type { NamedModel } from "../../session/named-model.js";
import type { Plan } from "../../session/plan.js";
import { fitToModel } from "../../session/policy-fit.js";
import { otherModelsFor, type Session } from "../../session/session.js";
import type { ResultCache } from "../../storage/result-cache.js";
import type { Policy } from "../../strategies/auto/policy.js";
import type { ChosenStrategy } from "../../strategies/spec.js";
import { digest, seedFor } from "../../support/digest.js";
import { checkSameModel, checkSameSetup, isNamedIn } from "../store/fingerprints.js";
import { SampleQueue } from "./concurrency.js";
import { planQuestion } from "./plan-question.js";
import type { SharedSession } from "./session.js";
import { SharedTime } from "./shared-time.js";

export interface TestSettings {
  /** What all its strategies need between them. A model that lacks one is refused before a token is spent. */
  abilities?: readonly Ability[] | undefined;
  /** The policy of its strategies. Another model than the policy's is refused too. */
  policy?: Policy | undefined;
  onToken?(): void;
}

export interface RunOptions extends Pick<Plan, "draft" | "keys"> {
  /** Wraps each model of this run. */
  wrap?(model: OpenModel): OpenModel;
  /** Warnings to leave out, besides those that the session mutes. */
  muted?: readonly WarningCode[] | undefined;
  /** The question's place in the queue, and how many samples the run grows at once. */
  rank?: number | undefined;
  width?: number | undefined;
  /** False withholds the verifier. */
  verified?: boolean | undefined;
  /** Told the run's count after each token, since a run that fails gives no bill. */
  onGenerated?(tokens: number): void;
}

/** A model under test. It is given only what `PosedQuestion` holds, and is loaded only if something is missing. */
export class ModelUnderTest {
  /** Known once it has run. */
  traits: ModelTraits | undefined;
  /** The verifier looks at what was measured on a reply's tokens, so its text is not enough. Known once that has run. */
  verifierReadsTokens = false;
  private readonly queue = new SampleQueue();
  private readonly time = new SharedTime();
  private loading: Promise<OpenModel> | undefined;
  private unload: (() => Promise<void>) | undefined;

  constructor(
    readonly named: NamedModel,
    readonly session: SharedSession,
    private readonly cache: ResultCache,
    private readonly settings: TestSettings = {},
  ) {}

  get isRemote(): boolean {
    return this.named.baseUrl !== undefined || this.traits?.billsEachRequest === true;
  }

  get prices(): Prices | undefined {
    return this.named.prices ?? this.session.prices;
  }

  /** `key` is what its work is stored under. An id may be long, or hold a function's source. */
  get verifier(): { key: string; name: string } | undefined {
    const { openVerifier: verifier } = this.session;
    return verifier && { key: digest(verifier.id), name: verifier.name };
  }

  /** Every strategy has the same seed for a question, and so begins from the same samples. */
  run(asked: PosedQuestion, strategy: ChosenStrategy, options: RunOptions = {}): Promise<Result> {
    const { rank, width = 1 } = options;
    const run = (): Promise<Result> => this.runNow(asked, strategy, options);
    return rank === undefined || this.session.concurrency !== undefined ? run() : this.queue.run(rank, width, run);
  }

  /** Refuses, without loading anything, when the name stood for another model or sampling in this folder. */
  async checkSame(): Promise<void> {
    // A name is tied to its model only once that has loaded, so that a slip in a path can be mended.
    if (isNamedIn(this.cache, this.named.name)) await checkSameModel(this.cache, this.named);
  }

  async close(): Promise<void> {
    await this.loading?.catch(() => {});
    await this.unload?.();
  }

  private async runNow(asked: PosedQuestion, strategy: ChosenStrategy, how: RunOptions): Promise<Result> {
    const { session: shared, settings } = this;
    const { keys, draft, width, verified = true, onGenerated, wrap = (model) => model, muted = [] } = how;
    this.loading ??= this.load();
    const verifier = verified ? shared.openVerifier : undefined;
    // A function's stored runs are not keyed by the other models or the corpus, so it gets none.
    const others = strategy.definition ? [...shared.others, ...otherModelsFor(strategy, shared)] : [];
    const session: Session = {
      ...shared,
      ...(!strategy.definition && { corpus: undefined, search: undefined }),
      strategy,
      generator: wrap(await this.loading),
      others: new Map(others.map(([name, model]) => [name, wrap(model)])),
      verifier: verifier && (async () => this.watched(verifier)),
      seed: seedFor(shared.seed, asked.id),
      muted: [...(shared.muted ?? []), ...muted],
      onEvent: (event) => {
        if (event.type !== "token") return;
        settings.onToken?.();
        onGenerated?.(event.generatedTokens);
      },
    };
    const planned = { ...planQuestion(asked, session), keys, draft };
    const stop = this.time.start(width);
    let seconds = 0;
    const result = await execute(planned).finally(() => {
      seconds = stop();
    });
    return { ...result, seconds };
  }

  private watched(verifier: Verifier): Verifier {
    const open: Verifier["open"] = (context, generator) => {
      const scorer = verifier.open(context, generator);
      this.verifierReadsTokens = scorer.measures !== undefined;
      return scorer;
    };
    return { name: verifier.name, id: verifier.id, open };
  }

  private async load(): Promise<OpenModel> {
    const { named, session, settings, cache } = this;
    const { traits, close, ...model } = await loadNamed(named, session);
    this.unload = close;
    this.traits = traits;
    checkAbilities(settings.abilities ?? [], traits);
    fitToModel(settings.policy, [traits.name, named.name]);
    await checkSameModel(cache, named);
    await checkSameSetup(cache, { ...session, generator: model }, traits);
    return model;
  }
}
