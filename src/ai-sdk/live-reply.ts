/** Sends a lone sample of one of our models as it is written. */
import type { Result } from "../runtime/result.js";
import { executeLive } from "../session/live.js";
import type { Plan } from "../session/plan.js";
import type { Send } from "./stream.js";

export async function sendLive(planned: Plan, send: Send): Promise<Result> {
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
  const result = await executeLive(planned, ({ thinking, reply }) => {
    add("reasoning", thinking);
    add("text", reply);
  });
  if (block) send({ type: `${block}-end`, id: block });
  return result;
}
