/** What each kind of server will say about a model. */

import { thinkingFormatOf } from "../../runtime/text/thinking.js";
import { InputError } from "../../support/errors.js";
import { parseJson } from "../../support/json-value.js";
import type { Dialect } from "./dialect.js";
import { countOf, fieldsOf, listOf, type RequestFields, textOf } from "./fields.js";
import type { ListedModel, RemoteServer, ServerKind } from "./server.js";

/** Earlier versions ignore `truncate: false`. */
const MIN_OLLAMA_MINOR = 13;

export interface Facts {
  contextTokens?: number | undefined;
  /** How many replies it can write at once. */
  slots?: number | undefined;
  parameters?: number | undefined;
  /** Undefined where the server does not say. */
  thinks?: boolean | undefined;
  /** The source of its chat template. */
  template?: string | undefined;
  /** The model's own stop strings, which a request's would replace. */
  stops?: readonly string[];
  /** Where this model's differ from its server's usual ones. */
  switches?: Partial<Pick<Dialect, "thinkingOn" | "thinkingOff">>;
}

/** OpenRouter lists a model's efforts from the highest down. One that must think is asked for the least. */
function openRouterFacts({ reasoning }: RequestFields): Facts {
  const { mandatory, supported_efforts } = fieldsOf(reasoning);
  const effort = textOf(listOf(supported_efforts).at(-1)) ?? "low";
  return mandatory === true ? { thinks: true, switches: { thinkingOff: { reasoning: { effort } } } } : {};
}

/** An alias is not in the list of models, but has a page of its own. */
async function anthropicFacts(server: RemoteServer, listed: ListedModel, signal: AbortSignal): Promise<Facts> {
  const model = "type" in listed ? listed : await server.glance(`/v1/models/${encodeURIComponent(listed.id)}`, signal);
  const types = fieldsOf(fieldsOf(fieldsOf(model.capabilities).thinking).types);
  const firstOf = (...wanted: string[]): RequestFields => {
    const type = wanted.find((name) => fieldsOf(types[name]).supported !== false);
    return type === undefined ? {} : { thinking: { type } };
  };
  const switches = { thinkingOn: firstOf("adaptive", "enabled"), thinkingOff: firstOf("disabled", "between_tools") };
  return { ...listedFacts(model), switches };
}

function listedFacts(listed: RequestFields): Facts {
  const meta = fieldsOf(listed.meta);
  const context = listed.max_model_len ?? listed.context_length ?? listed.max_input_tokens ?? meta.n_ctx;
  const parameters = listed.supported_parameters;
  return {
    contextTokens: countOf(context) || undefined,
    parameters: countOf(meta.n_params),
    thinks: Array.isArray(parameters) ? parameters.includes("reasoning") : undefined,
  };
}

async function llamaFacts(server: RemoteServer, signal: AbortSignal): Promise<Facts> {
  const props = await server.glance("/props", signal);
  const template = textOf(props.chat_template);
  // A template that mentions a thought's delimiters may do so only to clean earlier turns.
  const thinks = template && !thinkingFormatOf(template) ? false : undefined;
  const contextTokens = countOf(fieldsOf(props.default_generation_settings).n_ctx);
  return { ...(contextTokens ? { contextTokens } : {}), template, thinks, slots: countOf(props.total_slots) || 1 };
}

async function checkOllamaVersion(server: RemoteServer, signal: AbortSignal): Promise<void> {
  const [major, minor = 0] = (textOf((await server.glance("/api/version", signal)).version) ?? "")
    .split(".")
    .map(Number);
  // A build from source calls itself 0.0.0.
  if (major !== 0 || !(minor > 0 && minor < MIN_OLLAMA_MINOR)) return;
  const problem = `${server.upstream.address.shown} is Ollama 0.${minor}, which silently cuts a prompt that is too long`;
  throw new InputError("unsupported", `${problem}. Upgrade it to 0.${MIN_OLLAMA_MINOR} or later.`);
}

async function ollamaFacts(server: RemoteServer, model: string, signal: AbortSignal): Promise<Facts> {
  await checkOllamaVersion(server, signal);
  const shown = fieldsOf(await server.post("/api/show", { model }, signal));
  const stops = [...(textOf(shown.parameters) ?? "").matchAll(/^stop\s+(".*")\s*$/gm)];
  return {
    parameters: countOf(fieldsOf(shown.model_info)["general.parameter_count"]),
    thinks: listOf(shown.capabilities).includes("thinking"),
    template: textOf(shown.template),
    stops: stops.flatMap(([, quoted]) => textOf(parseJson(quoted as string)) ?? []),
  };
}

/** Ollama chooses a context when it loads a model, so only a loaded one's is known. */
export async function ollamaContext(
  server: RemoteServer,
  model: string,
  signal: AbortSignal,
): Promise<number | undefined> {
  const loaded = listOf((await server.glance("/api/ps", signal)).models).map(fieldsOf);
  return countOf(loaded.find(({ name }) => name === model || name === `${model}:latest`)?.context_length) || undefined;
}

export async function factsOf(
  server: RemoteServer,
  kind: ServerKind,
  listed: ListedModel,
  signal: AbortSignal,
): Promise<Facts> {
  if (kind.dialect.protocol === "ollama") return ollamaFacts(server, listed.id, signal);
  if (kind.dialect.protocol === "anthropic") return anthropicFacts(server, listed, signal);
  const own = kind.name === "llama.cpp" ? await llamaFacts(server, signal) : openRouterFacts(listed);
  return { ...listedFacts(listed), ...own };
}
