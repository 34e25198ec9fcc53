/** Hosted APIs refuse fields model by model, and change their minds. What one has refused is left out from then on. */
import type { Prompt, ResponseFormat } from "../../runtime/prompt.js";
import type { RequestFields } from "./fields.js";

/** A request means the same without these, or nearly. */
const HARMLESS = [
  "stream_options",
  "timings_per_token",
  "cache_control",
  "prompt_cache_key",
  "session_id",
  "include",
  "seed",
  "stop",
  "max_tokens",
  "max_completion_tokens",
];
/** The caller is warned of these. Only the refused value is left out, as one caller's must not cost another his. */
const NOTICEABLE = ["temperature", "top_p", "top_k", "min_p", "reasoning_effort", "reasoning", "thinking", "logprobs"];

const NOT_TAKEN =
  /unsupported|not supported|not support|unrecogni[sz]ed|unknown (field|param|name|arg)|not permitted|not allowed|deprecated|may only be|(be|or) unset/i;
/** Of these two, the temperature matters more. */
const ONLY_ONE = /temperature\W+and\W+top_p\W+cannot both/i;
/** A model that does not reason has no reasoning to include. */
const NOTHING_ENCRYPTED = /encrypted content is not supported/i;
/** OpenAI's words and Azure's. They are of the model, or only of the model with tools. */
const NEEDS_RESPONSES = /v1\/responses|chatCompletion operation does not work/i;
const ABOUT_FORMAT = /response.?format|json_schema|output_config\.format|text\.format|schema is too/i;
const ABOUT_THINKING = /reasoning|thinking/i;
const MAX_REMEMBERED = 256;

const keyOf = (name: string, value: unknown): string =>
  HARMLESS.includes(name) ? name : `${name}=${JSON.stringify(value)}`;

/** What a refused request held. */
export interface SentFields {
  body: RequestFields;
  /** The caller's own fields, which are never left out. */
  kept: RequestFields;
  /** The fields that turned thinking off. */
  thinkingOff: readonly string[];
  /** The unknown fields of its messages. */
  inMessages: readonly string[];
  /** As the caller gave it, if any form of it was sent. */
  format: ResponseFormat | undefined;
}

function refusedIn(reason: string, { body, kept, thinkingOff }: SentFields): string | undefined {
  const candidates = [...HARMLESS, ...NOTICEABLE].filter((name) => body[name] !== undefined && !(name in kept));
  if (NOTHING_ENCRYPTED.test(reason)) return candidates.find((name) => name === "include");
  const words = ONLY_ONE.test(reason) ? ["top_p"] : NOT_TAKEN.test(reason) ? reason.match(/\w+/g) : [];
  // The field comes first in such a message, and any that is advised in its place later.
  const named = words?.find((word) => candidates.includes(word));
  // A model that always thinks has many ways to say so.
  return named ?? candidates.find((name) => thinkingOff.includes(name) && ABOUT_THINKING.test(reason));
}

export class RefusedFields {
  /** Goes up with each refusal that is learnt. */
  count = 0;
  private readonly keys = new Set<string>();

  has(name: string, value?: unknown): boolean {
    return this.keys.size > 0 && this.keys.has(keyOf(name, value));
  }

  hasInMessages(name: string): boolean {
    return this.has("message", name);
  }

  /** The server has sent such a prompt from its chat route to its Responses API. */
  hasChatFor({ tools = [] }: Prompt): boolean {
    return this.has("chat", "all") || (tools.length > 0 && this.has("chat", "tools"));
  }

  /** True if `reason` refuses the chat route, for the Responses API. */
  learnRoute(reason: string, { tools = [] }: Prompt): boolean {
    return (
      NEEDS_RESPONSES.test(reason) && this.add("chat", tools.length > 0 && /tools/i.test(reason) ? "tools" : "all")
    );
  }

  /** True if `reason` refuses something that the request can do without. */
  learn(reason: string, attempt: SentFields): boolean {
    const { body, inMessages, format } = attempt;
    const inMessage = inMessages.find((name) => NOT_TAKEN.test(reason) && reason.split(/\W+/).includes(name));
    if (inMessage !== undefined) return this.add("message", inMessage);
    if (format && ABOUT_FORMAT.test(reason)) return this.add("response_format", format);
    const name = refusedIn(reason, attempt);
    if (name === undefined || (name === "max_completion_tokens" && this.has("max_tokens"))) return false;
    if (name === "max_tokens" && this.has("max_completion_tokens")) return false;
    return this.add(name, body[name]);
  }

  private add(name: string, value: unknown): true {
    if (this.keys.size >= MAX_REMEMBERED) this.keys.clear();
    this.keys.add(keyOf(name, value));
    this.count++;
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
