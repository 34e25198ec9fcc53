/** Sends a lone sample of one of our models as it is written. */
import { UpstreamError } from "../core/errors.js";
import type { ProgressEvent } from "../core/events.js";
import { pick } from "../core/pick.js";
import type { Result } from "../core/result.js";
import { THINK_TAGS } from "../core/thinking.js";
import { LiveText, type Written } from "../server/chat/live-text.js";
import { modelFor } from "../solve/models.js";
import type { Plan } from "../solve/plan.js";
import { carryOut } from "../solve/solve.js";
import type { Send } from "./stream.js";

async function liveTextMaker({ messages, reply, options }: Plan): Promise<() => LiveText> {
  const connection = await (await modelFor(options.model, options)).connect(pick(options, ["signal", "onEvent"]));
  try {
    const { thinking } = connection.traits;
    const start = thinking ? connection.open({ messages, thinking: options.thinking }).thought : "none";
    return () => new LiveText(reply?.stop ?? [], thinking ?? THINK_TAGS, start, thinking !== undefined);
  } finally {
    connection.close();
  }
}

export async function carryOutLive(planned: Plan, send: Send): Promise<Result> {
  const newText = await liveTextMaker(planned);
  let text = newText();
  let extensions = 0;
  let hasWord = false;
  let block: "reasoning" | "text" | undefined;

  const add = (type: "reasoning" | "text", delta: string): void => {
    if (delta === "") return;
    if (type !== block) {
      if (block) send({ type: `${block}-end`, id: block });
      send({ type: `${type}-start`, id: type });
      block = type;
    }
    send({ type: `${type}-delta`, id: type, delta });
  };
  const write = ({ thinking, reply }: Written): void => {
    add("reasoning", thinking);
    add("text", reply);
  };
  const onEvent = (event: ProgressEvent): void => {
    planned.options.onEvent?.(event);
    if (event.type === "extend") extensions++;
    // Before a second extend comes text that no event shows, such as the cue of a forced answer.
    if (extensions !== 1) return;
    if (event.type === "restart") {
      if (block) throw new UpstreamError(502, "The server's stream broke after part of the reply was sent. Ask again.");
      text = newText();
      hasWord = false;
    }
    if (event.type !== "token") return;
    // The result's text is trimmed, and must begin with what was sent.
    write(text.push(hasWord ? event.text : event.text.trimStart()));
    hasWord ||= event.text.trim() !== "";
  };

  const result = await carryOut({ ...planned, options: { ...planned.options, onEvent } });
  write(text.rest({ thinking: result.thinking ?? "", reply: result.text }));
  if (block) send({ type: `${block}-end`, id: block });
  return result;
}
