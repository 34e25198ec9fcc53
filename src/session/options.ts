import type { AnswerType } from "../answers/answer-type.js";
import type { FieldRules } from "../answers/schema/field-rules.js";
import type { Schema } from "../answers/schema/types.js";
import type { ServerOptions } from "../models/remote/options.js";
import type { Strategy } from "../runtime/branch.js";
import type { ProgressEvent } from "../runtime/events.js";
import type { Prices } from "../runtime/limits/cost-budget.js";
import type { ReasoningEffort } from "../runtime/prompt.js";
import type { Prompts } from "../strategies/correction/wording.js";
import type { ToolOptions } from "../tools/toolbox.js";
import type { ModelHandle } from "./models.js";
import type { NamedModel } from "./named-model.js";
import type { PolicyFile } from "./policy-file.js";
import type { VerifierChoice } from "./verifiers.js";

/** For the correction strategies. */
export interface CorrectionOptions extends ToolOptions {
  /** Writes the critiques, verdicts, check questions, queries and programs. Default: the model itself. */
  critic?: string | ModelHandle | NamedModel | undefined;
  /** Of the text files that other options name. Default: UTF-8, or what a byte-order mark says. */
  encoding?: string | undefined;
  /** Your own templates, by name. */
  prompts?: Prompts | undefined;
}

export const CORRECTION_OPTIONS = ["critic", "prompts", "corpus", "search", "allowUnsandboxed", "encoding"] as const;

export interface SolveOptions extends ServerOptions, CorrectionOptions {
  /**
   * A Hugging Face id (`owner/name`, `owner/name:Q4_0`), a `.gguf` file, a model folder, or a model from
   * `loadModel()` or `scriptedModel()`. Default: SmolLM3-3B, a download of 6.2 GB on first use.
   * With `baseUrl`, that server's name for the model.
   */
  model?: string | ModelHandle | undefined;
  /** A spec such as `cons@16`, or your own function. Default: `auto`, or `single` for the types `free` and `code`. */
  strategy?: string | Strategy | undefined;
  /** For `auto`: the path of a file that `thinkfold tune` wrote, or its parsed content. */
  policy?: string | PolicyFile | undefined;
  /** For the search strategies: `self`, `judge:MODEL`, `prm:MODEL`, a probe's file, a module, or your function. */
  verifier?: VerifierChoice | undefined;
  /** Sets the instruction, the extractor and the equivalence. Default: guessed from the question. */
  answerType?: AnswerType | undefined;
  /** The allowed answers: option letters or labels. Implies the answer type `choice`. */
  choices?: readonly string[] | undefined;
  /** Your own extractor. Without `answerType`, the question is then sent untouched and answers vote as exact text. */
  extract?: ((reply: string) => string | null | undefined) | undefined;
  /** For a structured reply: by a field's path, to ignore it or how to compare it. */
  fields?: FieldRules | undefined;
  system?: string | undefined;
  /** Whether worked examples precede the question. Default: for a small model that does not think. */
  examples?: boolean | undefined;
  /** Whether a thinking model thinks. Default: off for the default model, else the model's own habit. */
  thinking?: boolean | undefined;
  /** For a chat template that reads it, as gpt-oss's does. */
  reasoningEffort?: ReasoningEffort | undefined;
  /**
   * For one sample, a forced answer included. Default: 256 after examples, 16,384 with thinking, else 1,024; and
   * always enough for a budget and an answer after it.
   */
  maxTokens?: number | undefined;
  /** For all that the question generates. Under a tight cap, samples run one after another. Default: none. */
  maxTotalTokens?: number | undefined;
  /** For a million tokens. They give `usage.cost`. */
  prices?: Prices | undefined;
  /** For the question, in the currency of `prices`. Each request's worst case is reserved first. Default: none. */
  maxCost?: number | undefined;
  /** For the question, loading aside. Reasoning ends early enough for answers to be forced. Default: none. */
  maxSeconds?: number | undefined;
  /** Default: the model's `generation_config.json`, else 0.7. */
  temperature?: number | undefined;
  /** Default: the model's, else 1 (off). */
  topP?: number | undefined;
  /** Default: the model's, else 0 (off). */
  topK?: number | undefined;
  /** Default: the model's, else 0 (off). */
  minP?: number | undefined;
  /** Default: a random one, reported in the result. */
  seed?: number | undefined;
  /** Stops a download, a load or the generation. `solve()` then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Called for download progress and for every token, so keep it quick. */
  onEvent?: ((event: ProgressEvent) => void) | undefined;
}

/** Apart from `SolveOptions`, which promise an answer that is a string. */
export interface SchemaOptions<S extends Schema = Schema> extends SolveOptions {
  /** The answer is a value that fits it, voted on field by field. A zod schema, a Standard Schema or a JSON Schema. */
  schema: S;
}

export type AnyOptions = Partial<SchemaOptions>;
