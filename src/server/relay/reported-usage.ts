/** What an upstream says that a reply cost, in any of the protocols. The reply is searched, as parsing it is dear. */
import type { ModelUsage } from "../../runtime/usage.js";

/** Inside a reply's text the quotes would be escaped, so this matches only the reply's own fields. */
const COUNT = /"(\w+_tokens)": ?(\d+)/g;

export class ReportedUsage {
  private readonly counts = new Map<string | undefined, number>();

  /** A stream may give a count several times, and the last one stands. */
  read(text: string): void {
    const at = text.indexOf('"usage"');
    if (at < 0) return;
    for (const [, name, count] of text.slice(at).matchAll(COUNT)) this.counts.set(name, Number(count));
  }

  /** Undefined where it said nothing. */
  get usage(): Partial<ModelUsage> | undefined {
    if (this.counts.size === 0) return undefined;
    const first = (...names: string[]): number => this.counts.get(names.find((name) => this.counts.has(name))) ?? 0;
    // Anthropic counts these apart from the rest of the prompt.
    const [read, written] = [first("cache_read_input_tokens"), first("cache_creation_input_tokens")];
    return {
      promptTokens: first("prompt_tokens") || first("input_tokens") + read + written,
      cachedTokens: read || first("cached_tokens", "prompt_cache_hit_tokens"),
      cacheWriteTokens: written || first("cache_write_tokens"),
      generatedTokens: first("completion_tokens", "output_tokens"),
      reasoningTokens: first("reasoning_tokens", "thinking_tokens"),
    };
  }
}
