/** Hosted APIs refuse fields model by model, and change their minds. What one has refused is left out from then on. */
import type { RequestFields } from "./fields.js";

/** A request means the same without these, or nearly. */
const HARMLESS = ["stream_options", "timings_per_token", "seed", "stop", "max_tokens", "max_completion_tokens"];
/** The caller is warned of these. Only the refused value is left out, as one caller's must not cost another his. */
const NOTICEABLE = ["temperature", "top_p", "top_k", "min_p", "reasoning_effort", "thinking", "logprobs"];

const NOT_TAKEN =
  /unsupported|not supported|not support|unrecogni[sz]ed|unknown (field|param|name|arg)|not permitted|not allowed|deprecated|may only be|(be|or) unset/i;
/** Of these two, the temperature matters more. */
const ONLY_ONE = /temperature\W+and\W+top_p\W+cannot both/i;
const MAX_REMEMBERED = 256;

const keyOf = (name: string, value: unknown): string =>
  HARMLESS.includes(name) ? name : `${name}=${JSON.stringify(value)}`;

export class RefusedFields {
  private readonly keys = new Set<string>();

  has(name: string, value?: unknown): boolean {
    return this.keys.size > 0 && this.keys.has(keyOf(name, value));
  }

  /** True if `reason` refuses one of the fields that were `sent`, other than those in `kept`. */
  learn(reason: string, sent: RequestFields, kept: RequestFields): boolean {
    const words = ONLY_ONE.test(reason) ? ["top_p"] : NOT_TAKEN.test(reason) ? reason.match(/\w+/g) : [];
    const candidates = [...HARMLESS, ...NOTICEABLE].filter((name) => sent[name] !== undefined && !(name in kept));
    // The field comes first in such a message, and any that is advised in its place later.
    const name = words?.find((word) => candidates.includes(word));
    if (name === undefined || (name === "max_completion_tokens" && this.has("max_tokens"))) return false;
    if (name === "max_tokens" && this.has("max_completion_tokens")) return false;
    if (this.keys.size >= MAX_REMEMBERED) this.keys.clear();
    this.keys.add(keyOf(name, sent[name]));
    return true;
  }

  /** Takes the refused fields out of `body`, and names those that matter. A limit on length is only renamed. */
  strip(body: RequestFields, kept: RequestFields): string[] {
    if (this.keys.size === 0) return [];
    const names = [...HARMLESS, ...NOTICEABLE].filter(
      (name) => body[name] !== undefined && !(name in kept) && this.has(name, body[name]),
    );
    for (const name of names) {
      if (name === "max_tokens") body.max_completion_tokens = body.max_tokens;
      if (name === "max_completion_tokens") body.max_tokens = body.max_completion_tokens;
      if (name === "logprobs") body.top_logprobs = undefined;
      body[name] = undefined;
    }
    return names.filter((name) => NOTICEABLE.includes(name));
  }
}
