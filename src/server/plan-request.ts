/** From a request, whatever protocol it came by, to one plan for each of its choices. */

import { checkJsonSchema } from "../answers/schema/check.js";
import { readSchema } from "../answers/schema/read.js";
import { checkOptions, namesIn, type OptionValuesOf, rowsWith, type Spell } from "../options/row.js";
import type { Message, ReplySettings } from "../runtime/prompt.js";
import type { Verifier } from "../runtime/verifier.js";
import { streamedPlan } from "../session/live.js";
import { raisedCeiling } from "../session/options/conflicts.js";
import { SAMPLING_ROWS } from "../session/options/model-rows.js";
import { CEILINGS, OPTIONS } from "../session/options/table.js";
import { type Plan, plan } from "../session/plan.js";
import { planChat } from "../session/plan-chat.js";
import { type Session, withOptions } from "../session/session.js";
import { parseStrategy, usesVerifier } from "../strategies/spec.js";
import { badOption, checking } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { quote, suggestion } from "../support/suggest.js";
import { overCap } from "./api-error.js";
import { checkChoices, samplesOf } from "./caps.js";
import { checkMayRun } from "./correction-options.js";
import type { OpenSettings } from "./settings.js";
import type { ChatTarget } from "./target.js";

/** The options that a client may set. */
export const REQUEST_ROWS = rowsWith(OPTIONS, "wire");

/** What a client asks for. A protocol reads its own format into this. */
export interface ServeRequest {
  messages: Message[];
  reply: ReplySettings;
  options: OptionValuesOf<typeof REQUEST_ROWS>;
  /** One of the operator's, by name. */
  verifier: string | undefined;
  /** How many answers it wants. */
  n: number;
  stream: boolean;
  /** It follows the run's events. */
  events: boolean;
  /** It is planned as `solve()` would plan it, and its reply has the program that does so. */
  asSolve: boolean;
  /** An option's name in the client's protocol, for messages and for an error's field. */
  spell: Spell;
}

/** With no strategy, nothing else of the operator's, or of ours, touches the prompt. */
const WITHOUT_STRATEGY = [...namesIn(SAMPLING_ROWS), ...CEILINGS, "seed", "thinking", "reasoningEffort"] as const;

function verifierOf(
  { verifier: name }: ServeRequest,
  { strategy }: ChatTarget,
  { verifiers }: OpenSettings,
): Verifier | undefined {
  if (name === undefined) return strategy && usesVerifier(strategy) ? [...verifiers.values()][0] : undefined;
  if (verifiers.has(name)) return verifiers.get(name);
  const fix = verifiers.size === 0 ? "Leave it out." : suggestion(name, [...verifiers.keys()]);
  throw badOption("verifier", `This server has no verifier ${quote(name)}. ${fix}`, "unknown-verifier");
}

function checkLimits({ options, n, spell }: ServeRequest, session: Session): void {
  const raised = raisedCeiling(options, session);
  if (raised) {
    const problem = `${spell(raised)} is ${options[raised]}, and this server allows ${session[raised]}. Lower it.`;
    throw overCap(raised, problem, raised);
  }
  const { maxTotalTokens = session.maxTotalTokens, maxCost = session.maxCost } = options;
  if (maxCost !== undefined && !session.generator.prices) {
    throw badOption("maxCost", `This model has no prices, so no cost can be capped. Use ${spell("maxTotalTokens")}.`);
  }
  if (maxTotalTokens !== undefined && maxTotalTokens < n) {
    throw badOption("n", `${n} choices cannot share ${maxTotalTokens} tokens. Lower n.`, "over-limit");
  }
}

function sessionFor(request: ServeRequest, target: ChatTarget, settings: OpenSettings): Session {
  const { options, n, spell } = request;
  const { served, strategy, others } = target;
  checkOptions(REQUEST_ROWS, options, spell);
  const verifier = verifierOf(request, target, settings);
  const usual: Session = {
    ...(strategy ? settings.session : { ...pick(settings.session, WITHOUT_STRATEGY), answerType: "free" }),
    // A request that says what its answer is replaces all that the operator said of it.
    ...((options.answerType ?? options.choices) && { answerType: undefined, choices: undefined }),
    generator: { ...served, prices: settings.session.prices ?? served.prices },
    others,
    strategy: strategy ?? parseStrategy("single"),
    verifier: verifier && (async () => verifier),
    // The operator's options serve every strategy, so one that is unused here is no slip.
    muted: ["unused-option"],
  };
  checkLimits(request, usual);
  const session = withOptions(usual, options, spell);
  // The choices share the caps on tokens and cost.
  const { maxTotalTokens, maxCost } = session;
  return {
    ...session,
    maxTotalTokens: maxTotalTokens && Math.floor(maxTotalTokens / n),
    maxCost: maxCost && maxCost / n,
  };
}

/** `solve()` takes text and a schema, so whatever else a conversation can hold is refused and not lost. */
function planAsSolve({ messages, reply, spell }: ServeRequest, session: Session): Plan {
  const { responseFormat, ...others } = reply;
  const isPlain = ({ role, content, ...rest }: Message): boolean => role !== "tool" && Object.keys(rest).length === 0;
  if (Object.keys(others).length > 0 || !messages.every(isPlain)) {
    const lacks = "tools, stop strings, images or fields that thinkfold does not read";
    throw badOption("asSolve", `${spell("asSolve")} takes no ${lacks}. Leave it out, or them.`);
  }
  const schema =
    responseFormat && checking("responseFormat", () => readSchema(responseFormat.schema ?? { type: "object" }));
  const question = messages.map(({ role, content }) => ({ role: role as Exclude<typeof role, "tool">, content }));
  return { ...plan(question, { ...session, schema }), reply };
}

export function planRequest(request: ServeRequest, target: ChatTarget, settings: OpenSettings): Plan[] {
  const { messages, reply, n, stream, events, asSolve, spell } = request;
  checkChoices("n", n, target.strategy ? samplesOf(target.strategy) : 1, settings);
  if (events && (!stream || n > 1)) throw badOption("events", `${spell("events")} needs stream: true and one choice.`);
  // An embedded model makes a grammar of each. An upstream may take schemas that we would not.
  const compiled = target.served.remote || reply.toolChoice === "none" ? [] : (reply.tools ?? []);
  for (const [index, { name, parameters = {} }] of compiled.entries()) {
    checking(`tools[${index}].parameters`, () => checkJsonSchema(parameters, `The schema of the tool ${quote(name)}`));
  }
  const opened = sessionFor(request, target, settings);
  const whole = asSolve ? planAsSolve(request, opened) : planChat(messages, reply, opened);
  // A client that follows the run's events is there to watch a vote.
  const planned = stream && !events && !asSolve ? streamedPlan(whole) : whole;
  checkMayRun(planned, settings);
  const { session } = planned;
  const { seed } = session;
  return Array.from({ length: n }, (_, index) =>
    index === 0 || seed === undefined
      ? planned
      : { ...planned, session: { ...session, seed: (seed + index) % Number.MAX_SAFE_INTEGER } },
  );
}
