/** Whether a policy was tuned on the model and the task in hand. */
import type { AnswerFormat } from "../answers/answer-type.js";
import type { Prompt } from "../runtime/prompt.js";
import { DEFAULT_POLICY, type Policy, type PolicyFit, TUNED_ON } from "../strategies/auto/policy.js";
import { InputError } from "../support/errors.js";
import { isObject } from "../support/json-value.js";
import { quote } from "../support/suggest.js";

const QUANTISATION = /[-_.:](i?q\d(?:_[a-z\d]{1,2}){0,2}|b?f16|f32|fp16|fp8)$/;

/** A hub id, a path and a server's id spell one model in different ways. */
function readName(name: string): { parts: string[]; quantisation: string | undefined } {
  const bare = name.toLowerCase().replace(/(\.gguf|:latest|[/\\])$/, "");
  const parts = bare
    .replace(QUANTISATION, "")
    .replace(/[-_.]gguf$/, "")
    .split(/[/\\]/)
    .filter((part) => part !== "." && part !== "")
    .map((part) => part.replace(/[-_: ]/g, ""));
  return { parts: parts.reverse(), quantisation: QUANTISATION.exec(bare)?.[1] };
}

/** `related` is the same name under another owner or folder, or at another quantisation. */
export function compareModels(first: string, second: string): "same" | "related" | "other" {
  const [a, b] = [readName(first), readName(second)];
  if (a.parts[0] !== b.parts[0]) return "other";
  const isSamePlace = a.parts.every((part, index) => part === (b.parts[index] ?? part));
  const isSameWeights = !a.quantisation || !b.quantisation || a.quantisation === b.quantisation;
  return isSamePlace && isSameWeights ? "same" : "related";
}

/** The kind of a task, in words. Policies store it, so the wording is part of their format. */
export function taskNameOf(
  { type, choices = [] }: AnswerFormat,
  { tools = [], responseFormat }: Pick<Prompt, "tools" | "responseFormat">,
): string {
  const list = (names: readonly string[]): string =>
    names
      .map((name) => name.toLowerCase())
      .sort()
      .join(", ");
  const properties = responseFormat?.schema?.properties;
  if (tools.length > 0) return `tools: ${list(tools.map(({ name }) => name))}`;
  if (isObject(properties)) return `fields: ${list(Object.keys(properties))}`;
  // Letters stand for other options in each question.
  if (type === "choice" && choices.some((choice) => !/^[A-Z]$/i.test(choice))) return `choices: ${list(choices)}`;
  return type === "number" ? "math" : type;
}

export interface Fitting {
  fit: PolicyFit;
  warning?: string;
}

/** Refuses another model. `names` are all that the model goes by, and none where it is not known. */
export function fitToModel(policy: Policy | undefined, names: readonly string[]): Fitting {
  if (policy === undefined || policy === DEFAULT_POLICY) return { fit: "untuned" };
  const { models = [], tasks } = policy[TUNED_ON] ?? {};
  const [name] = names;
  // A recording that names no model can be held to none.
  if (name === undefined) return { fit: models.length === 0 ? "tuned" : "unconfirmed" };
  const found = models.flatMap((model) => names.map((own) => compareModels(model, own)));
  if (found.includes("same")) return { fit: "tuned" };
  if (found.length === 0 || found.includes("related")) return { fit: "unconfirmed" };
  const problem = `The policy was tuned on ${models.map(quote).join(", ")}, not on ${quote(name)}`;
  // Version 1 has only the name that a run gave its model. Unless that is an id or a path, it may be a nickname.
  const mayBeNickname = !tasks && models.some((model) => !model.includes("/"));
  if (mayBeNickname)
    return { fit: "untuned", warning: `${problem}, so the confidence is the untuned one. Tune again.` };
  const fix = "Tune one on this model. If it is the same model by another name, give that name to tune as --model.";
  throw new InputError("bad-option", `${problem}. ${fix}`);
}

export function fitOf(policy: Policy | undefined, names: readonly string[], task: string): Fitting {
  const toModel = fitToModel(policy, names);
  const tasks = policy?.[TUNED_ON]?.tasks;
  if (!tasks || tasks.includes(task)) return toModel;
  const problem = `The policy was tuned on answers of another kind (${tasks.map(quote).join(", ")}, not ${quote(task)})`;
  return { fit: "untuned", warning: `${problem}, so the confidence is the untuned one.` };
}
