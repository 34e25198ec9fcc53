import { allWording } from "../../src/strategies/correction/wording.js";
import { watchedModel } from "./runs.js";

/** The usual templates, each marked with its name so that a script can tell them apart. */
export const MARKED = Object.fromEntries(
  Object.entries(allWording()[0]).map(([name, template]) => [name, `[${name}] ${template}`]),
);

export const promptName = ({ messages }) => /^\[(\w+)\]/.exec(messages.at(-1).content)?.[1] ?? "draft";

/** Replies by the prompt's name. A list gives its replies in turn, and then the last. */
export function modelSaying(replies, traits = {}) {
  const turns = new Map();
  return watchedModel(({ prompt, text }) => {
    const name = text.endsWith("(right or wrong):") ? "cued" : promptName(prompt);
    const turn = turns.get(name) ?? 0;
    turns.set(name, turn + 1);
    const all = [replies[name] ?? ""].flat();
    const reply = all[Math.min(turn, all.length - 1)];
    return typeof reply === "function" ? reply(prompt) : reply;
  }, traits);
}

export const stepsOf = ({ trace }) =>
  trace.map(({ steps, ending }) => [...steps.map(({ name }) => name), ending].join(" "));
