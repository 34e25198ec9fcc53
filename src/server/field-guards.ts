/** Upstreams have fields of their own. Most are harmless; these could get round what the operator decided. */

import { isObject } from "../support/json-value.js";
import { quote } from "../support/suggest.js";
import { badField } from "./api-error.js";

const PLACE = /(^|_)(url|uri|path|file|endpoint)s?$/i;

/** They choose a server, a file, another model or code to run, on vLLM, SGLang, mlx-lm, LiteLLM or OpenRouter. */
const CHOOSES = new RegExp(
  [
    PLACE.source,
    "^(api_base|api_key|extra_body|extra_headers|user_config|model_list|models|fallbacks|mcp_servers)$",
    "^(adapters|draft_model|lora_request|chat_template|custom_logit_processor|logits_processors|kv_transfer_params)$",
    "^bootstrap_",
  ].join("|"),
  "i",
);

/** Names for the number of samples. */
export const SAMPLE_FIELDS = ["n", "best_of", "n_cmpl", "beam_width"];

/** Ways to set a reply's length. */
export const LENGTH_FIELDS = [
  "max_tokens",
  "max_completion_tokens",
  "n_predict",
  "num_predict",
  "max_new_tokens",
  "max_output_tokens",
  "options",
  "sampling_params",
];

/** A strategy writes the prompt of each of its requests, and reads the reply, itself. */
const STRATEGYS_OWN = [
  ...["prompt", "messages", "input", "input_ids", "raw", "echo", "continue_final_message", "add_generation_prompt"],
  ...["use_beam_search", "min_tokens"],
];

/** A vote would lose the part of the reply that these ask for. */
const UNREAD = ["functions", "function_call", "audio"];

/** Easily put one level too high, where they would do nothing. */
const MISPLACED = ["verifier", "answer_type", "choices", "max_total_tokens", "max_cost", "max_seconds"];

/** Some servers read a field's name in any letter case. */
const CHECKED = ["model", "messages", "input", "prompt", "tools", ...SAMPLE_FIELDS, ...LENGTH_FIELDS];

/** They label a request and do not change its reply. */
const LABELS = ["user", "metadata", "store", "service_tier", "safety_identifier", "prompt_cache_key", "cache_control"];

/** `others` are the fields that a route does not read. `lengthField` is the one that it does read for a length. */
export function checkOtherFields(others: Record<string, unknown>, withStrategy = false, lengthField = ""): void {
  for (const name of Object.keys(others)) {
    const refuse = (why: string): Error =>
      badField(name.slice(0, 100), `The field ${quote(name)} is refused: ${why}`, "field_not_allowed");
    const lower = name.toLowerCase();
    if (CHOOSES.test(name)) throw refuse("a request cannot choose a server, a file or code. Leave it out.");
    if (lower !== name && CHECKED.includes(lower)) throw refuse(`write it as ${lower}.`);
    if (!withStrategy) continue;
    if (MISPLACED.includes(name)) throw refuse(`write it as thinkfold: { ${name} }.`);
    if (UNREAD.includes(lower)) throw refuse("a strategy reads only text and tool calls. Use tools, or no strategy.");
    if (SAMPLE_FIELDS.includes(lower)) throw refuse("the strategy sets the number of samples. Use its @n.");
    if (LENGTH_FIELDS.includes(lower)) throw refuse(`it would get round the limits. Use ${lengthField}.`);
    if (STRATEGYS_OWN.includes(lower)) throw refuse("a strategy makes its own requests. Leave it out.");
  }
}

/** The fields that ask something of an embedded model that it does not do. Clients send zeros unasked. */
export function ignoredFields(others: Record<string, unknown>): string[] {
  return Object.keys(others).filter((name) => others[name] !== 0 && others[name] !== false && !LABELS.includes(name));
}

/** What a model wrote or cited, and a client sends back. Nobody fetches it. */
function isQuoted(name: string, { type }: Record<string, unknown>): boolean {
  if (name === "annotations" || name === "citations") return true;
  if (name === "input") return typeof type === "string" && type.endsWith("tool_use");
  return name === "url" && (type === "web_search_result" || type === "web_fetch_result");
}

/** Every place that a content part points at, such as `image_url.url`. */
function placesIn(value: unknown, key = ""): string[] {
  if (typeof value === "string") return PLACE.test(key) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((inner) => placesIn(inner, key));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([name, inner]) => (isQuoted(name, value) ? [] : placesIn(inner, name)));
}

/** An upstream fetches a part's URL, and some read a path from their own disk. */
export function checkMedia(content: unknown, at: string, allowsUrls = false): void {
  const allowed = allowsUrls ? /^(data:|https?:\/\/)/i : /^data:/i;
  if (placesIn(content).every((place) => allowed.test(place))) return;
  const fix = allowsUrls ? "Send a data: or an http URL." : "Send a data: URL.";
  throw badField(at, `${at} points the upstream at a URL or a file. ${fix}`, "field_not_allowed");
}

/** A part that names an uploaded file is a few bytes, and is billed as the whole file. */
export function namesStoredFile(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(namesStoredFile);
  if (!isObject(value)) return false;
  return Object.entries(value).some(([name, inner]) =>
    name === "file_id" ? inner != null : !isQuoted(name, value) && namesStoredFile(inner),
  );
}

/** A tool that the upstream runs itself may name a server for it to call. */
export function checkToolPlaces(tools: unknown): void {
  for (const [index, tool] of (Array.isArray(tools) ? tools : []).entries()) {
    const name = Object.keys(isObject(tool) ? tool : {}).find((each) => CHOOSES.test(each));
    if (name === undefined) continue;
    const at = `tools[${index}].${name.slice(0, 100)}`;
    throw badField(at, `${at} is refused: a request cannot choose a server, a file or code.`, "field_not_allowed");
  }
}
