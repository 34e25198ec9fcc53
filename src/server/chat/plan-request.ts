/** From a request that thinkfold answers itself to one plan for each of its choices. */

import { checkJsonSchema } from "../../answers/schema/check.js";
import { type Message, REASONING_EFFORTS, type ReplySettings } from "../../runtime/prompt.js";
import { checkAgainst, SOLVE_RULES } from "../../session/check.js";
import { streamedPlan } from "../../session/live.js";
import type { SolveOptions } from "../../session/options.js";
import type { Plan } from "../../session/plan.js";
import { planChat } from "../../session/plan-chat.js";
import { partsOf, usesVerifier } from "../../strategies/spec.js";
import { pick } from "../../support/pick.js";
import { quote, suggestion } from "../../support/suggest.js";
import { badField, blaming } from "../api-error.js";
import { checkChoices, limitOf, samplesOf } from "../caps.js";
import { checkMayRun } from "../correction-options.js";
import type { ServeSettings } from "../settings.js";
import { messagesOf, replySettingsOf } from "./conversation.js";
import type { ChatRequest } from "./fields.js";
import { ignoredFields } from "./other-fields.js";
import type { ChatTarget } from "./target.js";

export interface Planned {
  plans: Plan[];
  /** What the request asked for and will not get. */
  warnings: string[];
}

const LIMITS = ["maxTokens", "maxTotalTokens", "maxCost", "maxSeconds"] as const;
const SAMPLING = ["temperature", "topP", "topK", "minP", "seed", "thinking", "reasoningEffort"] as const;
const MAX_NAMED = 10;
/** OpenAI takes a `top_p` of 0, for the likeliest token alone. The library and most servers need one above it. */
const MIN_TOP_P = 1e-6;
const PENALTIES = ["presence_penalty", "frequency_penalty"];

/** Checks an option by the library's own rule, under the request's name for it. */
function set<Name extends keyof SolveOptions>(
  options: SolveOptions,
  name: Name,
  param: string,
  value: SolveOptions[Name],
): void {
  if (value === undefined) return;
  blaming(param, () => checkAgainst({ [name]: SOLVE_RULES[name] }, { [name]: value }, () => param));
  options[name] = value;
}

function setSampling(options: SolveOptions, request: ChatRequest): void {
  const { seed, top_k, reasoning_effort: effort, thinkfold } = request;
  set(options, "temperature", "temperature", request.temperature);
  set(options, "topP", "top_p", request.top_p === 0 ? MIN_TOP_P : request.top_p);
  set(options, "minP", "min_p", request.min_p);
  // To the servers that clients are written for, -1 means no top-k and a random seed.
  set(options, "topK", "top_k", top_k === -1 ? 0 : top_k);
  if (seed !== undefined && seed !== -1) options.seed = Math.abs(seed) % Number.MAX_SAFE_INTEGER;
  set(
    options,
    "reasoningEffort",
    "reasoning_effort",
    REASONING_EFFORTS.find((known) => known === effort),
  );
  set(options, "thinking", "thinkfold.thinking", thinkfold.thinking ?? (effort === "none" ? false : undefined));
}

/** The choices share the caps on tokens and cost. */
function setLimits(options: SolveOptions, request: ChatRequest, settings: ServeSettings): void {
  const { n = 1, thinkfold } = request;
  const length = request.max_completion_tokens === undefined ? "max_tokens" : "max_completion_tokens";
  const asked = {
    maxTokens: [length, request[length]],
    maxTotalTokens: ["thinkfold.max_total_tokens", thinkfold.max_total_tokens],
    maxCost: ["thinkfold.max_cost", thinkfold.max_cost],
    maxSeconds: ["thinkfold.max_seconds", thinkfold.max_seconds],
  } as const;
  for (const limit of LIMITS) {
    const [param, value] = asked[limit];
    options[limit] = settings.options[limit];
    if (value !== undefined) set(options, limit, param, limitOf(limit, param, value, settings));
  }
  const { maxTotalTokens, maxCost, prices } = options;
  if (maxCost !== undefined && !prices) {
    throw badField("thinkfold.max_cost", "This model has no prices, so no cost can be capped. Use max_total_tokens.");
  }
  if (maxTotalTokens !== undefined && maxTotalTokens < n) {
    throw badField("n", `${n} choices cannot share ${maxTotalTokens} tokens. Lower n.`, "over_limit");
  }
  options.maxTotalTokens = maxTotalTokens && Math.floor(maxTotalTokens / n);
  options.maxCost = maxCost && maxCost / n;
}

function setAnswer(options: SolveOptions, { thinkfold }: ChatRequest): void {
  const { answer_type: answerType, choices, fields } = thinkfold;
  options.fields = fields;
  if (choices && answerType !== undefined && answerType !== "choice") {
    throw badField("thinkfold.choices", `thinkfold.choices needs the answer_type choice, not ${answerType}. Drop one.`);
  }
  if (answerType === undefined && !choices) return;
  options.answerType = answerType;
  options.choices = choices;
}

function verifierOf(
  name: string | undefined,
  target: ChatTarget,
  { verifiers = new Map() }: ServeSettings,
): SolveOptions["verifier"] {
  if (name === undefined)
    return target.strategy && usesVerifier(target.strategy) ? [...verifiers.values()][0] : undefined;
  if (verifiers.has(name)) return verifiers.get(name);
  const fix =
    verifiers.size === 0 ? "Its operator can add one with --verifier." : suggestion(name, [...verifiers.keys()]);
  throw badField("thinkfold.verifier", `This server has no verifier ${quote(name)}. ${fix}`, "unknown_verifier");
}

function optionsOf(request: ChatRequest, target: ChatTarget, settings: ServeSettings): SolveOptions {
  const { served, strategy, critic } = target;
  // With no strategy, nothing of the operator's or of ours joins the prompt.
  const usual: SolveOptions = strategy
    ? settings.options
    : { ...pick(settings.options, [...SAMPLING, "prices"]), answerType: "free" };
  const options: SolveOptions = { ...served.options, ...usual, model: served.handle };
  options.strategy = strategy?.spec ?? "single";
  options.policy = strategy && partsOf(strategy)[0].policy && settings.options.policy;
  options.verifier = verifierOf(request.thinkfold.verifier, target, settings);
  options.critic = critic &&
    settings.critic && { ...pick(settings.critic, ["name", "sampling", "prices"]), model: critic.handle };
  setSampling(options, request);
  setLimits(options, request, settings);
  setAnswer(options, request);
  return options;
}

/** The planner's refusal does not name a field, so the parts are tried one by one. */
function planOrBlame(messages: Message[], reply: ReplySettings, options: SolveOptions): Plan {
  try {
    return planChat(messages, reply, options);
  } catch (error) {
    const others = { ...options, fields: undefined };
    blaming("messages", () => planChat(messages, {}, others));
    blaming("response_format", () => planChat(messages, pick(reply, ["responseFormat"]), others));
    blaming("tools", () => planChat(messages, reply, others));
    blaming("thinkfold.fields", () => planChat(messages, reply, options));
    throw error;
  }
}

/** An embedded model makes a grammar of each. An upstream may take schemas that we would not. */
function checkToolSchemas({ tools = [], toolChoice }: ReplySettings): void {
  if (toolChoice === "none") return;
  for (const [index, { name, parameters = {} }] of tools.entries()) {
    const subject = `The schema of the tool ${quote(name)}`;
    blaming(`tools[${index}].function.parameters`, () => checkJsonSchema(parameters, subject));
  }
}

/** The fields that thinkfold does not act on. An upstream is sent them, and may. */
function leftOver({ others, reasoning_effort: effort }: ChatRequest): Record<string, unknown> {
  const isRead = effort === undefined || effort === "none" || REASONING_EFFORTS.some((known) => known === effort);
  // Clients send these zeros unasked, and an API that has no penalties refuses them.
  const meant = Object.entries(others).filter(([name, value]) => value !== 0 || !PENALTIES.includes(name));
  return { ...Object.fromEntries(meant), ...(isRead ? {} : { reasoning_effort: effort }) };
}

function warningsFor(request: ChatRequest, plan: Plan, ignored: readonly string[]): string[] {
  const warnings: string[] = [];
  if (ignored.length > 0) {
    warnings.push(`An embedded model does not act on ${ignored.slice(0, MAX_NAMED).map(quote).join(", ")}.`);
  }
  if (request.logprobs || request.top_logprobs) {
    warnings.push("logprobs are returned only by an upstream, for a request with no strategy.");
  }
  if (plan.reply?.responseFormat && (request.thinkfold.answer_type || request.thinkfold.choices)) {
    warnings.push("response_format decides the answer's type, so answer_type and choices were not used.");
  }
  return warnings;
}

export function planRequest(request: ChatRequest, target: ChatTarget, settings: ServeSettings): Planned {
  const { n = 1, stream, thinkfold } = request;
  const { remote } = target.served;
  checkChoices("n", n, target.strategy ? samplesOf(target.strategy) : 1, settings);
  if (thinkfold.events && (!stream || n > 1)) {
    throw badField("thinkfold.events", "thinkfold.events needs stream: true and one choice.");
  }
  const rest = leftOver(request);
  const reply = replySettingsOf(request);
  if (!remote) checkToolSchemas(reply);
  if (remote && Object.keys(rest).length > 0) reply.extraBody = rest;
  const options = optionsOf(request, target, settings);
  const asked: SolveOptions = pick(settings.options, SAMPLING);
  setSampling(asked, request);
  const planned = planOrBlame(messagesOf(request, remote !== undefined), reply, options);
  // A client that follows the run's events is there to watch a vote.
  const plan: Plan = { ...(stream && !thinkfold.events ? streamedPlan(planned) : planned), asked, isOneOfMany: true };
  blaming(target.param, () => checkMayRun(plan, settings));
  const { seed } = options;
  const plans = Array.from({ length: n }, (_, index) =>
    index === 0 || seed === undefined
      ? plan
      : { ...plan, options: { ...plan.options, seed: (seed + index) % Number.MAX_SAFE_INTEGER } },
  );
  return { plans, warnings: warningsFor(request, plan, remote ? [] : ignoredFields(rest)) };
}
