/** From questions and solutions to features: samples what is unsolved, and reads what has not been read. */

import { defaultConcurrency } from "../eval/execute/concurrency.js";
import { Counter } from "../eval/execute/progress.js";
import { freeMemory } from "../models/embedded/memory.js";
import type { ModelTraits } from "../runtime/model.js";
import { wantsExamples } from "../session/defaults.js";
import { handleFor } from "../session/models.js";
import type { ResultCache } from "../storage/result-cache.js";
import { concurrently } from "../support/concurrently.js";
import { digest } from "../support/digest.js";
import { InputError } from "../support/errors.js";
import { formatBytes } from "../support/format.js";
import { groupBy } from "../support/group-by.js";
import { pick } from "../support/pick.js";
import {
  type Backbone,
  digestOf,
  isOwnStyle,
  mismatchOf,
  type PromptStyle,
  stateLengthOf,
  usualLayers,
} from "../verifiers/probe/backbone.js";
import { FeatureCache } from "../verifiers/probe/feature-cache.js";
import { featureLength, featureRows } from "../verifiers/probe/pooling.js";
import { verifierTraitsOf } from "../verifiers/traits.js";
import type { TrainingExample } from "./ensemble/ensemble.js";
import { type FeatureSource, sumsFor } from "./features.js";
import { type Item, isWorked, type Unsolved } from "./material.js";
import { POOL_OPTIONS, type Settled, type Workshop } from "./options.js";
import { sampleSolutions } from "./sample-pool.js";
import type { Worked } from "./worked.js";

/** Questions enough to fill a batch. With more, every token attends over a longer cache. */
const READ_AT_ONCE = 10;
/** The features, and the three matrices that training and prediction make of them. */
const COPIES = 4;

type Use = "training" | "testing";

function backboneOf(name: string, traits: ModelTraits, chosen: number[] | undefined, prompt: PromptStyle): Backbone {
  const { weights, weightBytes } = traits;
  if (!weights) {
    const problem = `${traits.name} is on a server, which gives no hidden states.`;
    throw new InputError("unsupported", `${problem} Add --backbone with an embedded model to read its replies.`);
  }
  const layers = chosen ?? usualLayers(weights.layers, prompt);
  if (layers.some((layer) => layer >= weights.layers)) {
    throw new InputError("bad-option", `${name} has the layers 0 to ${weights.layers - 1}. Give --layers among those.`);
  }
  const { quantisation, width } = weights;
  return { model: name, quantisation, digest: digestOf(weights, weightBytes), layers, width, prompt };
}

export class Preparer {
  /** Tokens: all that the pool's samples took, whenever they were drawn, and those that were read in this run. */
  readonly usage = { sampledTokens: 0, readTokens: 0, estimated: false };
  readonly warnings: string[] = [];

  private constructor(
    private readonly source: FeatureSource,
    private readonly workshop: Workshop,
    private readonly options: Settled,
    private readonly memory: ResultCache,
  ) {}

  /** Where the backbone wrote every solution, the probe is for its states as it writes. Any other it reviews. */
  static async open(
    items: readonly Item[],
    workshop: Workshop,
    options: Settled,
    memory: ResultCache,
  ): Promise<Preparer> {
    const { models, generator, backbone: named, signal, onEvent } = workshop;
    const { model, id } = await (named === undefined ? models(generator) : models(named, "embedded"));
    const traits = await verifierTraitsOf(model, signal, onEvent);
    const ownStyle = (options.examples ?? wantsExamples(traits)) ? "examples" : "instruction";
    const own = backboneOf(id, traits, options.layers, ownStyle);
    const isWriter =
      items.every((item) => !isWorked(item) || item.writer === traits.name) &&
      (items.every(isWorked) || !mismatchOf(own, await verifierTraitsOf((await models(generator)).model, signal)));
    const backbone = isWriter ? own : backboneOf(id, traits, options.layers, "review");
    return new Preparer({ model, backbone, cache: new FeatureCache(backbone), signal }, workshop, options, memory);
  }

  get backbone(): Backbone {
    return this.source.backbone;
  }

  async solutions(items: readonly Item[], use: Use): Promise<Worked[]> {
    const questions = items.filter((item): item is Unsolved => !isWorked(item));
    return [...items.filter(isWorked), ...(questions.length > 0 ? await this.sample(questions, use) : [])];
  }

  checkRoom(solutions: readonly Worked[]): void {
    const steps = solutions.reduce((sum, worked) => sum + worked.steps.length, 0);
    const bytes = COPIES * steps * featureLength(stateLengthOf(this.backbone)) * Float32Array.BYTES_PER_ELEMENT;
    if (bytes <= freeMemory()) return;
    const problem = `Training on ${steps} steps needs ${formatBytes(bytes)} of memory, which is not free.`;
    throw new InputError("bad-option", `${problem} Lower --limit, or give --layers one layer.`);
  }

  /** The features are not yet scaled. A solution that is too long for the backbone is left out, with a warning. */
  async examples(solutions: readonly Worked[], use: Use): Promise<TrainingExample[]> {
    const { signal, onEvent } = this.workshop;
    if (solutions.length > 0)
      onEvent?.({ type: "stage", text: `Reading ${solutions.length} solutions for ${use}`, counted: "solutions" });
    const counter = new Counter(solutions.length, onEvent);
    const rowsOf = new Map<Worked, Float32Array[]>();
    const byQuestion = [...groupBy(solutions, ({ question }) => question).values()];
    await concurrently(byQuestion, READ_AT_ONCE, signal, async (group) => {
      const { sums, tokens } = await sumsFor(group, this.source);
      this.usage.readTokens += tokens;
      for (const [index, worked] of group.entries()) {
        if (sums[index]) rowsOf.set(worked, featureRows(sums[index], this.backbone));
        counter.question(tokens !== 0);
      }
    });
    const kept = solutions.flatMap((worked) => (rowsOf.has(worked) ? { worked, rows: rowsOf.get(worked) ?? [] } : []));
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

  private async sample(questions: readonly Unsolved[], use: Use): Promise<Worked[]> {
    const { models, generator, signal, onEvent } = this.workshop;
    const { seed, samples } = this.options;
    const { model, id, sampling } = await models(generator);
    const { weights, weightBytes } = await verifierTraitsOf(model, signal);
    const shaping = { ...sampling, ...pick(this.options, POOL_OPTIONS) };
    onEvent?.({ type: "stage", text: `Sampling ${samples} solutions a question for ${use}`, counted: "questions" });
    const counter = new Counter(questions.length, onEvent);
    const made: Worked[][] = [];
    await concurrently(questions, defaultConcurrency(2 * samples), signal, async (question, index) => {
      let isFresh = false;
      const { rows, tokens, estimated } = await sampleSolutions(question, {
        ...{
          seed,
          samples,
          memory: this.memory,
          key: digest([weights ? digestOf(weights, weightBytes) : id, shaping]),
        },
        own: isOwnStyle(this.backbone.prompt) ? this.source : undefined,
        options: {
          ...{ ...shaping, signal, model: handleFor(model, { name: generator }) },
          onEvent({ type }) {
            isFresh = true;
            if (type === "token") counter.token();
          },
        },
      });
      made[index] = rows.map((row) => ({ ...row, dataset: question.dataset }));
      this.usage.sampledTokens += tokens;
      this.usage.estimated ||= estimated;
      counter.question(isFresh);
    });
    return made.flat();
  }
}
