/** Feature extraction: samples solutions for unsolved questions, then reads each solution's hidden states. */

import { defaultConcurrency } from "../../eval/execute/concurrency.js";
import { Counter } from "../../eval/execute/progress.js";
import { freeMemory } from "../../models/embedded/memory.js";
import type { Model, ModelTraits } from "../../runtime/model.js";
import { wantsExamples } from "../../session/defaults.js";
import { handleFor } from "../../session/handles.js";
import { openSession } from "../../session/session.js";
import type { ResultCache } from "../../storage/result-cache.js";
import { concurrently } from "../../support/concurrently.js";
import { digest } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { formatBytes } from "../../support/format.js";
import { groupBy } from "../../support/group-by.js";
import { pick } from "../../support/pick.js";
import {
  type Backbone,
  defaultLayers,
  digestOf,
  isOwnStyle,
  mismatchOf,
  type PromptStyle,
  stateLengthOf,
} from "../../verifiers/probe/backbone.js";
import { FeatureCache } from "../../verifiers/probe/feature-cache.js";
import { featureLength, featureRows, type StepSums } from "../../verifiers/probe/pooling.js";
import { StepReader } from "../../verifiers/probe/step-reader.js";
import { verifierTraitsOf } from "../../verifiers/traits.js";
import { sampleSolutions } from "../data/sample-solutions.js";
import type { SolutionRecord } from "../data/solution.js";
import { type DataItem, isSolution, type UnsolvedQuestion } from "../data/splits.js";
import type { TrainingExample } from "../ensemble/ensemble.js";
import { nullIfTooLong } from "../labelling/known.js";
import { POOL_OPTIONS } from "../option-rows.js";
import type { ResolvedTrainingOptions, TrainingContext } from "../options.js";

interface FeatureSource {
  model: Model;
  backbone: Backbone;
  cache: FeatureCache;
  signal?: AbortSignal | undefined;
}

/**
 * The summed states of one question's solutions, from the cache or else read now, and the tokens that reading took.
 * Steps that they share are read once. A solution that is too long for the backbone has null.
 */
async function sumsFor(
  solutions: readonly SolutionRecord[],
  { model, backbone, cache, signal }: FeatureSource,
): Promise<{ sums: (StepSums[] | null)[]; tokens: number }> {
  const cached = await Promise.all(solutions.map((solution) => cache.get(solution)));
  if (cached.every((sums) => sums !== undefined)) return { sums: cached, tokens: 0 };
  const reader = new StepReader(await model.connect({ signal }), backbone);
  const read = async (solution: SolutionRecord): Promise<StepSums[]> => {
    const sums = await reader.read(solution, true);
    await cache.put(solution, sums);
    return sums;
  };
  const abort = (): void => reader.close(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    const sums = await Promise.all(
      solutions.map((solution, index) => cached[index] ?? read(solution).catch(nullIfTooLong)),
    );
    return { sums, tokens: reader.takeTokens() };
  } finally {
    signal?.removeEventListener("abort", abort);
    reader.close();
  }
}

/** Enough questions to fill a batch. With more, every token attends over a longer KV cache. */
const READ_CONCURRENCY = 10;
/** Copies of the features in memory at once: the rows, and three matrices for training and prediction. */
const COPIES = 4;

type Use = "training" | "testing";

function backboneOf(name: string, traits: ModelTraits, chosen: number[] | undefined, prompt: PromptStyle): Backbone {
  const { weights, weightBytes } = traits;
  if (!weights) {
    const problem = `${traits.name} is on a server, which gives no hidden states.`;
    throw new InputError("unsupported", `${problem} Add --backbone with an embedded model to read its replies.`);
  }
  const layers = chosen ?? defaultLayers(weights.layers, prompt);
  if (layers.some((layer) => layer >= weights.layers)) {
    throw new InputError("bad-option", `${name} has the layers 0 to ${weights.layers - 1}. Give --layers among those.`);
  }
  const { quantisation, width } = weights;
  return { model: name, quantisation, digest: digestOf(weights, weightBytes), layers, width, prompt };
}

export class FeatureExtractor {
  /** `sampledTokens` includes samples cached by earlier runs. `readTokens` counts this run only. */
  readonly usage = { sampledTokens: 0, readTokens: 0, estimated: false };
  readonly warnings: string[] = [];

  private constructor(
    private readonly source: FeatureSource,
    private readonly context: TrainingContext,
    private readonly options: ResolvedTrainingOptions,
    private readonly resultCache: ResultCache,
  ) {}

  /**
   * If the backbone wrote every solution, the probe uses its generation-time states. Otherwise it uses the review
   * prompt.
   */
  static async open(
    items: readonly DataItem[],
    context: TrainingContext,
    options: ResolvedTrainingOptions,
    resultCache: ResultCache,
  ): Promise<FeatureExtractor> {
    const { models, generator, backbone: named, signal, onEvent } = context;
    const { model, id } = await (named === undefined ? models(generator) : models(named, "embedded"));
    const traits = await verifierTraitsOf(model, signal, onEvent);
    const ownStyle = (options.examples ?? wantsExamples(traits)) ? "examples" : "instruction";
    const own = backboneOf(id, traits, options.layers, ownStyle);
    const isWriter =
      items.every((item) => !isSolution(item) || item.writer === traits.name) &&
      (items.every(isSolution) || !mismatchOf(own, await verifierTraitsOf((await models(generator)).model, signal)));
    const backbone = isWriter ? own : backboneOf(id, traits, options.layers, "review");
    const source = { model, backbone, cache: new FeatureCache(backbone), signal };
    return new FeatureExtractor(source, context, options, resultCache);
  }

  get backbone(): Backbone {
    return this.source.backbone;
  }

  async solutions(items: readonly DataItem[], use: Use): Promise<SolutionRecord[]> {
    const questions = items.filter((item): item is UnsolvedQuestion => !isSolution(item));
    return [...items.filter(isSolution), ...(questions.length > 0 ? await this.sample(questions, use) : [])];
  }

  checkMemory(solutions: readonly SolutionRecord[]): void {
    const steps = solutions.reduce((sum, solution) => sum + solution.steps.length, 0);
    const bytes = COPIES * steps * featureLength(stateLengthOf(this.backbone)) * Float32Array.BYTES_PER_ELEMENT;
    if (bytes <= freeMemory()) return;
    const problem = `Training on ${steps} steps needs ${formatBytes(bytes)} of memory, which is not free.`;
    throw new InputError("bad-option", `${problem} Lower --limit, or give --layers one layer.`);
  }

  /** The features are not yet scaled. A solution that is too long for the backbone is left out, with a warning. */
  async examples(solutions: readonly SolutionRecord[], use: Use): Promise<TrainingExample[]> {
    const { signal, onEvent } = this.context;
    if (solutions.length > 0)
      onEvent?.({ type: "stage", text: `Reading ${solutions.length} solutions for ${use}`, counted: "solutions" });
    const counter = new Counter(solutions.length, onEvent);
    const rowsOf = new Map<SolutionRecord, Float32Array[]>();
    const byQuestion = [...groupBy(solutions, ({ question }) => question).values()];
    await concurrently(byQuestion, READ_CONCURRENCY, signal, async (group) => {
      const { sums, tokens } = await sumsFor(group, this.source);
      this.usage.readTokens += tokens;
      for (const [index, solution] of group.entries()) {
        if (sums[index]) rowsOf.set(solution, featureRows(sums[index], this.backbone));
        counter.question(tokens !== 0);
      }
    });
    const kept = solutions.flatMap((solution) =>
      rowsOf.has(solution) ? { solution, rows: rowsOf.get(solution) ?? [] } : [],
    );
    const long = solutions.length - kept.length;
    if (long > 0 && kept.length === 0) {
      const problem = `Every solution for ${use} is longer than ${this.backbone.model} can read.`;
      throw new InputError("prompt-too-long", `${problem} Shorten them, or give --backbone a longer context.`);
    }
    if (long > 0)
      this.warnings.push(
        `The backbone's context is too short for ${long} of the solutions for ${use}; those are left out.`,
      );
    return kept;
  }

  private async sample(questions: readonly UnsolvedQuestion[], use: Use): Promise<SolutionRecord[]> {
    const { models, generator, signal, onEvent } = this.context;
    const { seed, samples } = this.options;
    const { model, id, sampling } = await models(generator);
    const { weights, weightBytes } = await verifierTraitsOf(model, signal);
    const shaping = { ...sampling, ...pick(this.options, POOL_OPTIONS) };
    onEvent?.({ type: "stage", text: `Sampling ${samples} solutions a question for ${use}`, counted: "questions" });
    const counter = new Counter(questions.length, onEvent);
    const key = digest([weights ? digestOf(weights, weightBytes) : id, shaping]);
    const own = isOwnStyle(this.backbone.prompt) ? this.source : undefined;
    const settings = { seed, samples, resultCache: this.resultCache, key, own };
    const made: SolutionRecord[][] = [];
    await concurrently(questions, defaultConcurrency(2 * samples), signal, async (question, index) => {
      let isFresh = false;
      const onEvent = ({ type }: { type: string }): void => {
        isFresh = true;
        if (type === "token") counter.token();
      };
      const session = openSession({ ...shaping, signal, model: handleFor(model, { name: generator }), onEvent });
      const { rows, tokens, estimated } = await sampleSolutions(question, { ...settings, session });
      made[index] = rows.map((row) => ({ ...row, dataset: question.dataset }));
      this.usage.sampledTokens += tokens;
      this.usage.estimated ||= estimated;
      counter.question(isFresh);
    });
    return made.flat();
  }
}
