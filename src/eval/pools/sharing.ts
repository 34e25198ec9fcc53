import type { PromptSharing } from "../../runtime/replay/prompt-bill.js";
import type { ModelUsage } from "../../runtime/usage.js";

/** Spreads what the cache saved on a pool's first requests over them: the later ones can have read all the prompt. */
export function cacheSharing(
  { cachedTokens, cacheWriteTokens, calls }: Pick<ModelUsage, "cachedTokens" | "cacheWriteTokens" | "calls">,
  promptTokens: number,
): PromptSharing {
  if (cachedTokens + cacheWriteTokens === 0) return {};
  const cachedLater = Math.min(promptTokens, Math.floor(cachedTokens / Math.max(1, calls - 1)));
  const written = Math.min(promptTokens, cacheWriteTokens);
  return {
    cachedFirst: Math.min(promptTokens - written, cachedTokens - cachedLater * (calls - 1)),
    cachedLater,
    written,
  };
}
