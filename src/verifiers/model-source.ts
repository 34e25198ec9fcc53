import type { Model, ModelTraits, SamplingOptions } from "../runtime/model.js";
import type { Prices } from "../runtime/usage.js";

export interface SourcedModel {
  /** An embedded one loads when it is first connected to. */
  model: Model;
  /** Tells it from other models, and holds no key. */
  id: string;
  prices?: Prices | undefined;
  sampling?: SamplingOptions | undefined;
}

/** A model that has been loaded, or whose server has answered. */
export type ReachedModel = SourcedModel & { traits: ModelTraits };

/** How a verifier gets the model that a name stands for. An `embedded` one is never the server's. */
export type ModelSource = (name: string, place?: "embedded") => Promise<SourcedModel>;

/** Your own verifier: one score from 0 to 1 for each step. */
export type StepVerifier = (solution: {
  question: string;
  steps: string[];
}) => readonly number[] | Promise<readonly number[]>;
