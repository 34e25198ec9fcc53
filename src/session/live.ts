/** Passes on a lone sample as it is written. */

import type { ProgressEvent } from "../runtime/events.js";
import type { Result } from "../runtime/result.js";
import { LiveText, type Written } from "../runtime/text/live-text.js";
import { THINK_TAGS } from "../runtime/text/thinking.js";
import { isStageModel } from "../strategies/cascade/stages.js";
import { parseStrategy } from "../strategies/spec.js";
import { UpstreamError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { scopeWarning } from "./cascade-policy.js";
import { execute } from "./execute.js";
import type { Plan } from "./plan.js";

/** A stream that names nothing to compare is a chat, whose first words cannot wait for a vote. */
function isUntyped({ format, rules, session }: Plan): boolean {
  const isOpen = format.guessed || format.type === "free";
  return isOpen && rules?.tools.size === 0 && !session.extract && session.verifier === undefined;
}

/**
 * The plan for a request that is streamed. Under `auto`, an untyped one takes one sample. Under a cascade, one that
 * only the plain call may answer is that call.
 */
export function streamedPlan(planned: Plan): Plan {
  const { definition, spec, policy, stages } = planned.strategy;
  const last = stages?.at(-1);
  if (policy?.cascade && last?.strategy === "single" && scopeWarning(planned)) {
    const isOwn = isStageModel(policy.cascade, last, planned.session.generator.name);
    return isOwn ? { ...planned, strategy: parseStrategy(last.strategy) } : planned;
  }
  if (definition?.name !== "auto" || !isUntyped(planned)) return planned;
  return { ...planned, strategy: parseStrategy(spec.replace(/^[^:]*/, "auto@1"), policy) };
}

/** A strategy knows its winner only at its end, and JSON may have words around it that a client could not parse. */
export function isLive({ strategy: { definition, options }, reply }: Plan): boolean {
  const name = definition?.name;
  return (name === "single" || name === "greedy" || (name === "auto" && options.n === 1)) && !reply?.responseFormat;
}

/** Whether `executeLive` may pass it on. A model's raw tokens hold its tool calls as markup. */
export function isLiveText(planned: Plan): boolean {
  return isLive(planned) && !planned.rules?.tools.size;
}

async function liveTextMaker({ messages, reply, session }: Plan): Promise<() => LiveText> {
  const connection = await session.generator.model.connect(pick(session, ["signal", "onEvent"]));
  try {
    const { thinking } = connection.traits;
    const start = thinking
      ? connection.open({ messages, ...pick(session, ["thinking", "reasoningEffort"]) }).thought
      : "none";
    return () => new LiveText(reply?.stop ?? [], thinking ?? THINK_TAGS, start);
  } finally {
    connection.close();
  }
}

/** What `write` is given adds up to the result's thinking and text. */
export async function executeLive(planned: Plan, write: (more: Written) => void): Promise<Result> {
  const newText = await liveTextMaker(planned);
  let text = newText();
  let extendCount = 0;
  let hasWritten = false;

  const onEvent = (event: ProgressEvent): void => {
    planned.session.onEvent?.(event);
    if (event.type === "extend") extendCount++;
    // Before a second extend comes text that no event shows, such as the cue of a forced answer.
    if (extendCount !== 1) return;
    if (event.type === "restart") {
      if (hasWritten)
        throw new UpstreamError(502, "The server's stream broke after part of the reply was sent. Ask again.");
      text = newText();
    }
    if (event.type !== "token") return;
    const more = text.push(event.text);
    hasWritten ||= more.thinking !== "" || more.reply !== "";
    write(more);
  };

  const result = await execute({ ...planned, isRelayed: true, session: { ...planned.session, onEvent } });
  write(text.rest({ thinking: result.thinking ?? "", reply: result.text }));
  return result;
}
