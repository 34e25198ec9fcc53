/** What a live run is given, and what it gives back. */

import type { ProgressEvent } from "../events.js";
import type { CostBudget } from "../limits/cost-budget.js";
import type { Connection, ConnectOptions, Measures, ModelTraits, Sampling } from "../model.js";
import type { Prompt, Task } from "../prompt.js";
import type { Outcome } from "../result.js";
import type { RunTool, ToolName } from "../tools.js";
import type { Prices, Usage } from "../usage.js";
import type { Verifier } from "../verifier.js";
import type { Warning } from "../warnings.js";

/** One model in a run. */
export interface RunModel {
  /** In candidates and in the bill. Default: the name in its traits. */
  name?: string | undefined;
  /** The question, with the prompt that suits this model. */
  task: Task;
  sampling: Sampling;
  /** For one sample. May be infinite. */
  maxTokens: number;
  /** Takes its place once a model that was not known to think is seen to. */
  maxThinkingTokens?: number | undefined;
  /** Default: the generator's. */
  prices?: Prices | undefined;
}

export interface ConnectedModel extends RunModel {
  connection: Connection;
}

/** The limit for one sample, as it stands now. */
export function sampleLimitFor({ maxTokens, maxThinkingTokens = maxTokens }: RunModel, traits: ModelTraits): number {
  return traits.isSeenToThink?.() ? maxThinkingTokens : maxTokens;
}

/** The generator's settings, and those of the whole question. */
export interface RunSettings extends RunModel, Pick<Prompt, "thinking" | "reasoningEffort" | "date"> {
  /** The other models, by the names that `run.on` takes. The run closes their connections. */
  others?: ReadonlyMap<string, ConnectedModel> | undefined;
  seed: number;
  /** For all that the question generates. */
  maxTotalTokens?: number | undefined;
  maxSeconds?: number | undefined;
  /** For the question, in the currency of `prices`. */
  maxCost?: number | undefined;
  /** A cap that several questions share. */
  sharedBudget?: CostBudget | undefined;
  verifier?: Verifier | undefined;
  tools?: Partial<Record<ToolName, RunTool>> | undefined;
  /** Measured on every token of the generator. */
  measures?: Measures | undefined;
  /** Reads every token of the generator through this lens, and gives each candidate its history. */
  trace?: Measures["lens"];
  /** For the connections that a verifier makes. */
  upstreamHeaders?: ConnectOptions["upstreamHeaders"];
  signal?: AbortSignal | undefined;
  onEvent?: ((event: ProgressEvent) => void) | undefined;
  /** Told at the run's end, even if it fails. */
  onSpent?: ((spent: Spent) => void) | undefined;
}

/** A run's bill, and what it took of each cap. That includes what a server may have made unseen. */
export interface Spent {
  usage: Usage;
  tokens: number;
  cost: number;
  seconds: number;
}

export interface Finished {
  outcome: Outcome;
  usage: Usage;
  requestIds: string[];
  /** The total cap held some branch back. */
  limited: boolean;
  /** The cap on cost did. */
  costLimited: boolean;
  /** The time limit did. */
  timedOut: boolean;
  /** From the models and the verifier, and about lost samples. */
  warnings: Warning[];
}
