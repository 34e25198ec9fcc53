/** `thinkfold/ai-sdk`. It takes only types from the SDK, and those that it shows come from `ai`, whichever its version. */

import type { LanguageModel, LanguageModelMiddleware } from "ai";
import { checkOptions } from "../options/row.js";
import type { Result } from "../runtime/result.js";
import type { ModelHandle } from "../session/handles.js";
import { InputError } from "../support/errors.js";
import { defined } from "../support/pick.js";
import { middlewareFor } from "./middleware.js";
import { type MiddlewareOptions, PROVIDER_ROWS, type ProviderOptions } from "./options.js";
import { languageModelFor } from "./provider.js";

export type { MiddlewareOptions, ProviderOptions };

type Model = Extract<LanguageModel, { specificationVersion: "v3" }>;

/** What `providerMetadata.thinkfold` holds. */
export type ThinkfoldMetadata = Omit<Result, "text" | "thinking" | "toolCalls" | "seed"> & { seed?: number };

export interface ThinkfoldProvider {
  /** `model` is as for `solve()`. The options override the provider's. */
  (model?: string | ModelHandle, options?: ProviderOptions): Model;
  readonly specificationVersion: "v3";
  languageModel(model?: string | ModelHandle, options?: ProviderOptions): Model;
  embeddingModel(modelId: string): never;
  imageModel(modelId: string): never;
}

function noSuchModel(): never {
  throw new InputError("unsupported", "thinkfold has only language models. Use another provider for this one.");
}

/** A provider whose models share these options, such as a server's `baseUrl`. */
export function createThinkfold(shared: ProviderOptions = {}): ThinkfoldProvider {
  checkOptions(PROVIDER_ROWS, shared);
  const languageModel = (model?: string | ModelHandle, options: ProviderOptions = {}): Model => {
    if (typeof model === "object" && typeof model?.name !== "string") {
      const fix = "Give a name or a loaded model, or undefined for the default, then options.";
      throw new InputError("bad-option", `thinkfold() takes a model first. ${fix}`);
    }
    checkOptions(PROVIDER_ROWS, options);
    return languageModelFor(model, { ...shared, ...defined(options) });
  };
  return Object.assign(languageModel, {
    specificationVersion: "v3" as const,
    languageModel,
    embeddingModel: noSuchModel,
    imageModel: noSuchModel,
  });
}

/** The embedded model, or a server's with `baseUrl`, answering by a strategy. */
export const thinkfold: ThinkfoldProvider = createThinkfold();

/** For `wrapLanguageModel`: runs a strategy over another provider's model. */
export function thinkfoldMiddleware(options: MiddlewareOptions = {}): LanguageModelMiddleware {
  return middlewareFor(options);
}
