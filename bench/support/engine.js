import { setTimeout as sleep } from "node:timers/promises";
import { EmbeddedModel } from "../../dist/models/embedded/embedded-model.js";
import { handleFor } from "../../dist/session/handles.js";

/** A loaded model, with the engine behind it in reach. */
export async function openEngine(name, options = {}) {
  const embedded = new EmbeddedModel(name, options);
  (await embedded.connect({})).close();
  const { engine, info, template } = embedded.current;
  return {
    model: handleFor(embedded, { name }),
    info,
    engine,
    pid: engine.pid,
    stats: () => engine.call("stats", null),
    tokenise: (messages) => engine.call("tokenise", { parts: template.render({ messages }).parts, isPrompt: true }),
    close: () => embedded.close(),
  };
}

/** Extends a branch to exactly `tokens`, past any end of text, so that every contender does the same work. */
export async function fill(branch, tokens, options = {}) {
  while (branch.tokens < tokens) await branch.extend({ ...options, maxTokens: tokens - branch.tokens });
}

/** ggml's threads spin for a while after their work, which would slow whoever is timed next. */
export const settle = () => sleep(500);
