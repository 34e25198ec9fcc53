/**
 * Scores steps from a model's hidden states, with an ensemble of small heads. The heads are ActPRM's (Duan et al.,
 * "Efficient Process Reward Model Training via Active Learning", arXiv 2504.10559), but ours are linear, sit on a frozen
 * model, and see the mean state of two middle layers and not the last token's. On the generator's own states, a score
 * costs no forward pass. Where the heads are further apart than they were in validation, the scores lose their weight.
 */

import type { StepScores } from "../../runtime/branch.js";
import { stepScores } from "../../runtime/live/scoring.js";
import type { ConnectOptions, Model, ModelTraits } from "../../runtime/model.js";
import type { Step } from "../../runtime/text/steps.js";
import type { Token } from "../../runtime/text/token.js";
import { FREE } from "../../runtime/usage.js";
import type { Solution, StepScorer, Verifier, VerifierContext } from "../../runtime/verifier.js";
import { InputError } from "../../support/errors.js";
import type { ModelSource } from "../model-source.js";
import { verifierTraitsOf } from "../traits.js";
import { mismatchOf, stateLengthOf } from "./backbone.js";
import { FeatureCache } from "./feature-cache.js";
import { familiarityAt, logitsOf, scoreOf, spreadOf } from "./heads.js";
import { addedUp, featureRows, featuresOf, type StepSums, sumsOf } from "./pooling.js";
import { type Probe, readProbe } from "./probe-file.js";
import { StepReader } from "./step-reader.js";

function refusal(path: string, { backbone }: Probe, mismatch: string, fix: string): InputError {
  const { model, quantisation, layers } = backbone;
  const owner = `${model} (${quantisation}, layers ${layers.join(" and ")})`;
  return new InputError("bad-model", `${path} belongs to ${owner}, but ${mismatch}. ${fix}`);
}

/** From each step's logits. */
function scoresOf(steps: readonly number[][], { spreads }: Probe): StepScores {
  return stepScores(steps.map(scoreOf), spreads && familiarityAt(spreadOf(steps), spreads));
}

/** Forks share their tokens, so each step is pooled and scored once. */
function fromOwnStates({ backbone, heads }: Probe): (steps: readonly Step[]) => number[][] {
  const known = new WeakMap<Token, { first: Token | undefined; soFar: StepSums; logits: number[] }>();
  return (steps) => {
    let before: StepSums | undefined;
    return steps.map((step) => {
      const [first, last] = [step.tokens[0], step.tokens.at(-1)];
      let scored = last && known.get(last);
      if (!scored || scored.first !== first) {
        const sums = sumsOf(step, stateLengthOf(backbone));
        const soFar = addedUp(before, sums);
        scored = { first, soFar, logits: logitsOf(heads, featuresOf(soFar, sums)) };
        if (last) known.set(last, scored);
      }
      before = scored.soFar;
      return scored.logits;
    });
  };
}

/** With `cache`, as for solutions from a file, what one run has read serves the next. */
function byReading(
  probe: Probe,
  context: VerifierContext,
  load: () => Promise<Model>,
  cache?: FeatureCache,
): StepScorer {
  let reader: Promise<StepReader> | undefined;
  const read = async (solution: Solution): Promise<StepSums[]> => {
    const written = { ...solution, steps: solution.steps.map(({ text }) => text) };
    const kept = solution.finished ? cache : undefined;
    const cached = await kept?.get(written);
    if (cached) return cached;
    reader ??= load().then(
      async (model) => new StepReader(await model.connect({ signal: context.signal }), probe.backbone),
    );
    const opened = await reader;
    // An embedded backbone costs no money, whatever the generator's prices are.
    const value = await context.read(0, FREE, async () => ({
      value: await opened.read(written, solution.finished),
      tokens: opened.takeTokens(),
    }));
    await kept?.put(written, value);
    return value;
  };
  return {
    async score(solution) {
      const rows = featureRows(await read(solution), probe.backbone);
      const logits = rows.map((features) => logitsOf(probe.heads, features));
      return scoresOf(logits, probe);
    },
    close: () =>
      void reader?.then(
        (opened) => opened.close(),
        () => {},
      ),
  };
}

/** `FILE`, or `FILE@MODEL` to read the replies of any model through that copy of the backbone. */
export async function openProbe(spec: string, models: ModelSource, watch: ConnectOptions): Promise<Verifier> {
  const [, path = spec, named] = /^(.*?\.safetensors)@(.+)$/is.exec(spec) ?? [];
  const probe = await readProbe(path);
  const { backbone } = probe;
  const fix = `Name a copy of its model: ${path}@MODEL.`;
  const load = async (): Promise<Model> => {
    const { model } = await models(named ?? backbone.model, "embedded");
    const traits = await verifierTraitsOf(model, watch.signal, watch.onEvent).catch((error: unknown) => {
      const hasMoved = named === undefined && error instanceof InputError && error.code === "unknown-model";
      throw hasMoved ? refusal(path, probe, "that model is not found from here", fix) : error;
    });
    const mismatch = mismatchOf(backbone, traits);
    if (mismatch) throw refusal(path, probe, mismatch, fix);
    return model;
  };
  if (named !== undefined) await load();

  const open = (context: VerifierContext, generator: ModelTraits | undefined): StepScorer => {
    const reading = byReading(probe, context, load, generator ? undefined : new FeatureCache(backbone));
    if (!generator) return reading;
    if (!generator.weights || backbone.prompt === "review") return { ...reading, ready: load };
    const mismatch = mismatchOf(backbone, generator);
    if (mismatch && named !== undefined) return reading;
    if (mismatch) {
      throw refusal(path, probe, mismatch, `Use that model, or read through it with ${path}@${backbone.model}.`);
    }
    const own = fromOwnStates(probe);
    return {
      ...reading,
      measures: { layers: backbone.layers },
      async score(solution) {
        if (!solution.steps.some(({ tokens }) => tokens.some(({ states }) => states))) return reading.score(solution);
        const hasExamples = solution.prompt.messages.some(({ role }) => role === "assistant");
        if (backbone.prompt === "plain" || hasExamples !== (backbone.prompt === "examples")) {
          context.warn(`${path} was trained under another prompt, so its scores may be poor. Train it on this task.`);
        }
        return scoresOf(own(solution.steps), probe);
      },
    };
  };
  return { name: spec, id: `probe#${probe.id}`, open };
}
