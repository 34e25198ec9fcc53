/** Whether a reply's tool calls are ones that the conversation allows. */

import { argumentsOf } from "../answers/schema/call-vote.js";
import { faultIn } from "../answers/schema/json-reply.js";
import type { Check } from "../answers/schema/validator.js";
import type { JsonSchema, ToolCall } from "../runtime/prompt.js";
import { isManageable, isObject, parseJson } from "../support/json-value.js";
import { quote, suggestion } from "../support/suggest.js";

export interface ToolRule extends Check {
  /** Of its arguments. */
  schema(): JsonSchema;
  /** A call that fails the schema does not vote. */
  isStrict: boolean;
}

export interface CallRules {
  /** The tools that may be called. */
  tools: ReadonlyMap<string, ToolRule>;
  isSingle: boolean;
}

export interface CallFault {
  message: string;
  /** It only fails a schema that is not strict, so it still shows which tool the model chose. */
  isTolerated: boolean;
}

export async function prepareCalls(calls: readonly ToolCall[], { tools }: CallRules): Promise<void> {
  for (const call of calls) {
    const value = parseJson(argumentsOf(call));
    if (isObject(value) && isManageable(value)) await tools.get(call.name)?.prepare?.(value);
  }
}

function faultInCall(call: ToolCall, { tools }: CallRules): CallFault | undefined {
  const tool = tools.get(call.name);
  if (!tool) {
    const message = `The tool ${quote(call.name)} cannot be called. ${suggestion(call.name, [...tools.keys()])}`;
    return { message, isTolerated: false };
  }
  const value = parseJson(argumentsOf(call));
  const fault = value === undefined || isObject(value) ? faultIn(value, tool) : "It must be a JSON object.";
  const isTolerated = !tool.isStrict && isObject(value) && isManageable(value);
  return fault ? { message: `The input of ${quote(call.name)} is wrong. ${fault}`, isTolerated } : undefined;
}

export function faultInCalls(calls: readonly ToolCall[], rules: CallRules): CallFault | undefined {
  if (rules.isSingle && calls.length > 1) return { message: "Only one tool call is allowed.", isTolerated: false };
  const faults = calls.flatMap((call) => faultInCall(call, rules) ?? []);
  return faults.find(({ isTolerated }) => !isTolerated) ?? faults[0];
}
