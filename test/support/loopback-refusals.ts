/**
 * What each service refuses, and where that is stated. A path is in the package or repository that is named before it,
 * and `owner/repo#n` is a thread on GitHub that quotes the service.
 */
import type { DialectName } from "../../src/models/remote/options.js";
import type { Fault, Script, Seen } from "./loopback.js";
import { type Body, SIGNATURE } from "./loopback-dialects.js";

interface Request extends Seen {
  script: Script;
  promptTokens: number;
}

type Complaint = string | { status: number; message: string } | false | undefined;
type Rules = (request: Request) => Complaint[];

const isPrefill = ({ messages }: Body): boolean => messages?.at(-1).role === "assistant";
const turnsWithCalls = ({ messages = [] }: Body): Body[] => messages.filter(({ tool_calls }: Body) => tool_calls);

/** A schema and all those inside it. */
function schemasIn(schema: Body | undefined): Body[] {
  if (typeof schema !== "object") return [];
  const { properties = {}, $defs = {}, anyOf = [], oneOf = [], items } = schema;
  const inner = [...Object.values(properties), ...Object.values($defs), ...anyOf, ...oneOf, items];
  return [schema, ...inner.flatMap(schemasIn)];
}

const isOpen = ({ type, additionalProperties }: Body): boolean => type === "object" && additionalProperties !== false;

/** openai `src/lib/transform.ts`. */
function strictFaultIn(schema: Body): Complaint {
  const hasOptional = ({ properties = {}, required = [] }: Body) =>
    Object.keys(properties).some((name) => !required.includes(name));
  const isBad =
    schema.type !== "object" || schemasIn(schema).some((one) => isOpen(one) || hasOptional(one) || one.oneOf);
  return isBad && "Invalid schema for response_format 'answer'.";
}

function selfHosted({ body, script: { contextTokens = 4096 }, promptTokens }: Request): Complaint[] {
  const asked = `${promptTokens} in the messages, ${body.max_tokens} in the completion`;
  return [
    isPrefill(body) && !body.continue_final_message && "A new turn would begin",
    promptTokens + body.max_tokens > contextTokens &&
      `This model's maximum context length is ${contextTokens} tokens. You asked for ${asked}`,
  ];
}

const responses: Rules = ({ body, script }) => {
  const chatFields = ["messages", "seed", "stop", "n", "response_format", "reasoning_effort", "max_completion_tokens"];
  const unknown = chatFields.find((name) => name in body) ?? (body.stream_options?.include_usage && "include_usage");
  const isLost = ({ type, encrypted_content }: Body) => type === "reasoning" && encrypted_content !== SIGNATURE;
  return [
    // openai `src/resources/responses/responses.ts`. None of these is in words that we would learn from.
    unknown && "A field is wrong",
    body.max_output_tokens < 16 && "integer below minimum value",
    body.store === false && body.input.some(isLost) && { status: 404, message: "Item not found" },
    script.hiddenTokens && "temperature" in body ? "Unsupported parameter: 'temperature'" : false,
    body.text?.format.strict && strictFaultIn(body.text.format.schema),
  ];
};

const openai: Rules = (request) => {
  const { path, body, script } = request;
  if (path.endsWith("/responses")) return responses(request);
  const unknown = ["top_k", "min_p"].find((name) => name in body);
  const reasons = Boolean(script.hiddenTokens);
  const { json_schema: format } = body.response_format ?? {};
  return [
    // openai `src/resources/chat/completions/completions.ts` lists the fields, and the limit on stop strings.
    unknown && `Unsupported parameter: '${unknown}'.`,
    body.stop?.length > 4 && "stop has too many items",
    script.responsesOnly && { status: 404, message: "This model is only supported in v1/responses." },
    // GoogleChromeLabs/webmcp-tools#417.
    reasons &&
      body.tools &&
      "Function tools with reasoning_effort are not supported for small in /v1/chat/completions. Use /v1/responses.",
    // actions/ai-inference#116.
    "max_tokens" in body && "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.",
    // @ai-sdk/openai `src/chat/openai-chat-language-model.ts` and `src/openai-language-model-capabilities.ts`.
    reasons && "temperature" in body && "Unsupported value: 'temperature' takes only its default",
    reasons && body.logprobs && "Unsupported parameter: 'logprobs' is not supported with this model.",
    reasons && body.reasoning_effort === "none" && "Unsupported value: 'reasoning_effort' does not support 'none'.",
    !reasons && body.reasoning_effort && "Unrecognized request argument supplied: reasoning_effort",
    format?.strict && strictFaultIn(format.schema),
  ];
};

const anthropic: Rules = ({ path, headers, body, script }) => {
  if (path !== "/v1/messages") return [];
  const strictTools = (body.tools ?? []).filter(({ strict }: Body) => strict);
  const schemas = [body.output_config?.format?.schema, ...strictTools.map((tool) => tool.input_schema)].flatMap(
    schemasIn,
  );
  const bounds = ["minimum", "maximum", "minLength", "maxLength", "maxItems", "oneOf"];
  const bound = bounds.find((keyword) => schemas.some((schema) => keyword in schema));
  const { type, budget_tokens: budget } = body.thinking ?? {};
  const calling = body.messages.findLast(({ content }: Body) => content.some?.((block) => block.type === "tool_use"));
  return [
    // @anthropic-ai/sdk `src/resources/messages/messages.ts`.
    (!headers["anthropic-version"] || !body.max_tokens) && "A required field is missing",
    (isPrefill(body) || body.messages.some(({ role }: Body) => role === "system")) && "Roles are wrong",
    ("seed" in body || "stream_options" in body || body.stop_sequences?.includes("\n")) && "A field is wrong",
    type === "enabled" && !(budget >= 1024 && budget < body.max_tokens) && "budget_tokens is out of range",
    ["enabled", "adaptive"].includes(type) && (body.temperature ?? 1) !== 1 && "`temperature` may only be set to 1",
    script.thinks && calling && calling.content[0].signature !== SIGNATURE && "Expected a signed block first",
    // Its `src/resources/models.ts`: a kind of thinking that is not listed gets a 400.
    script.listed?.capabilities?.thinking.types[type]?.supported === false && `${type} thinking is not supported`,
    // Its `src/lib/transform-json-schema.ts`, and agentjido/req_llm#302.
    schemas.some(isOpen) && "For 'object' type, 'additionalProperties' must be explicitly set to false",
    bound && `The property '${bound}' is not supported`,
  ];
};

const RULES: Partial<Record<DialectName, Rules>> = {
  // vllm `sampling_params.py` and `envs.py`.
  vllm: (request) => [
    ...selfHosted(request),
    request.body.stop?.length > 4 && "Too many stop strings",
    request.body.n > 1 && request.body.temperature === 0 && "Greedy sampling gives one choice",
  ],
  // sglang `srt/sampling/sampling_params.py`.
  sglang: (request) => [...selfHosted(request), request.body.stop?.length > 32 && "Too many stop strings"],
  // These two were seen on the real servers.
  "llama.cpp": ({ body, script: { contextTokens = 4096 }, promptTokens }) => [
    promptTokens > contextTokens && "request exceeds the available context size",
    body.n > 4 && "n_cmpl cannot be greater than the number of slots, please increase -np",
  ],
  ollama: ({ body, script: { contextTokens = 4096 }, promptTokens }) => [
    promptTokens > contextTokens && body.truncate === false && "the input length exceeds the context length",
  ],
  // lmstudio-ai/lmstudio-bug-tracker#307.
  "lm-studio": ({ body }) => [body.response_format?.type === "json_object" && "The type must be 'json_schema'"],
  openai,
  // openai `src/azure.ts`: a key goes in `api-key`, and a bearer token is one of Entra's.
  azure: (request) => [
    request.headers.authorization !== undefined && { status: 401, message: "The access token is invalid" },
    ...openai(request),
  ],
  anthropic,
  gemini: ({ body }) => [
    "seed" in body && 'Invalid JSON payload received. Unknown name "seed": Cannot find field.',
    // securo-finance/securo#884. @ai-sdk/google `src/convert-to-google-generative-ai-messages.ts` has the stand-in.
    turnsWithCalls(body).some(
      ({ tool_calls: [call] }) =>
        ![SIGNATURE, "skip_thought_signature_validator"].includes(call.extra_content?.google?.thought_signature),
    ) && "Function call is missing a thought_signature in functionCall parts.",
  ],
  groq: ({ body, promptTokens }) => {
    const asked = promptTokens + (body.max_completion_tokens ?? 0);
    const message = `Request too large for model \`small\` on tokens per minute (TPM): Limit 8000, Requested ${asked}`;
    return [
      // groq-sdk `src/resources/chat/completions.ts`.
      body.logprobs && "`logprobs` is not supported with this model",
      body.response_format?.type === "json_schema" && "This model does not support response format `json_schema`.",
      // NousResearch/hermes-agent#11089.
      body.messages.some((one: Body) => "reasoning_content" in one) && "property 'reasoning_content' is unsupported",
      // zeeyado/koassistant.koplugin#106.
      asked > 8000 && { status: 413, message },
    ];
  },
  deepseek: ({ path, body }) => [
    isPrefill(body) && !(body.messages.at(-1).prefix && path.startsWith("/beta")) && "prefix needs beta",
    // UKGovernmentBEIS/inspect_ai#4916.
    body.response_format?.type === "json_schema" && "This type is unavailable now",
    body.response_format && !/json/i.test(JSON.stringify(body.messages)) && "Prompt must contain the word 'json'",
    // qwersyk/Newelle#404.
    body.thinking?.type !== "disabled" &&
      turnsWithCalls(body).some((turn) => turn.reasoning_content === undefined) &&
      "The `reasoning_content` in the thinking mode must be passed back to the API.",
  ],
  // @openrouter/sdk `models/modelreasoning.d.ts`.
  openrouter: ({ body, script }) => [
    script.listed?.reasoning?.mandatory &&
      body.reasoning?.effort === "none" &&
      "Reasoning is mandatory for this endpoint and cannot be disabled.",
  ],
};

export function refusalOf(dialect: DialectName, script: Script, seen: Seen, promptTokens: number): Fault | undefined {
  const { n, top_logprobs } = seen.body;
  const complaint = [
    // The clients of the others have no `n`, or say that it must be 1. SGLang has it, and we do not use it there.
    n > 1 && !["vllm", "llama.cpp", "openai", "azure"].includes(dialect) && "n must be 1",
    top_logprobs > 20 && dialect !== "llama.cpp" && dialect !== "sglang" && "top_logprobs is over 20",
    ...(RULES[dialect]?.({ ...seen, script, promptTokens }) ?? []),
  ].find(Boolean);
  if (!complaint) return undefined;
  const { status, message } = typeof complaint === "string" ? { status: 400, message: complaint } : complaint;
  const shapes: Body = {
    sglang: { object: "error", message },
    ollama: { error: message },
    // Vali-98/ChatterUI#227.
    gemini: [{ error: { code: status, message, status: "INVALID_ARGUMENT" } }],
  };
  return { status, body: JSON.stringify(shapes[dialect] ?? { error: { message } }) };
}
