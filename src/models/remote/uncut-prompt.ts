/**
 * Ollama's OpenAI route cuts a prompt that is too long, and says nothing. Its own route can be told to refuse one,
 * so a prompt that might be too long is first tried there for one token. The request itself then finds it cached.
 */
import { isOverContext, promptTooLong } from "./context.js";
import { countOf, fieldsOf } from "./fields.js";
import { HttpFailure } from "./http/failure.js";
import type { Profile } from "./profile.js";
import type { RemoteModel } from "./remote-model.js";
import type { RemotePrompt } from "./remote-prompt.js";

export const cutsOnOpenAiRoute = ({ kind }: Profile): boolean => kind.dialect.protocol === "ollama";

/** A dialect's own `num_ctx` does not reach the OpenAI route, so the context that was seen under it says nothing. */
function surelyFits({ mostTokens }: RemotePrompt, { contextTokens = 0, kind }: Profile): boolean {
  return fieldsOf(kind.dialect.body.options).num_ctx === undefined && mostTokens < contextTokens;
}

/**
 * Refuses a prompt that would be cut, and gives the tokens that a trial spent. Any other failure is left for the
 * request itself to meet, and to report in the server's own words.
 */
export async function tryUncut(
  model: RemoteModel,
  profile: Profile,
  prompt: RemotePrompt,
  signal: AbortSignal,
): Promise<Record<"promptTokens" | "generatedTokens", number | undefined> | undefined> {
  if (surelyFits(prompt, profile)) return undefined;
  const trial = { model: profile.model, stream: false, truncate: false, options: { num_predict: 1 } };
  try {
    const answer = fieldsOf(await model.postJson("/api/chat", { ...prompt.conversation, ...trial }, signal));
    return { promptTokens: countOf(answer.prompt_eval_count), generatedTokens: countOf(answer.eval_count) };
  } catch (error) {
    if (!(error instanceof HttpFailure)) throw error;
    const reason = error.refusal?.reason ?? error.message;
    if (isOverContext(error, reason)) throw promptTooLong(profile, reason);
    return undefined;
  }
}
