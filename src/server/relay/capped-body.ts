/** Holds a request that passes through to the operator's caps. */

import type { RequestFields } from "../../models/remote/fields.js";
import { costOf } from "../../runtime/usage.js";
import { ApiError, badField, raiseCap } from "../api-error.js";
import { checkChoices } from "../caps.js";
import { LENGTH_FIELDS, SAMPLE_FIELDS } from "../field-guards.js";
import type { RoutedCall } from "../run-plans.js";

export interface Generating {
  /** The field that holds the prompt. */
  promptField: string;
  /** The fields that this route reads a length from. */
  lengthFields: readonly string[];
  /** How many prompts it has. Default: 1. */
  prompts?: number;
}

/** Refuses more than `--max-n` samples, under any name for them. */
export function samplesAskedFor(body: RequestFields, { settings }: Pick<RoutedCall, "settings">): number {
  const counts = SAMPLE_FIELDS.map((name) => {
    const count = body[name] ?? 1;
    if (typeof count !== "number") throw badField(name, `${name} must be a number.`);
    checkChoices(name, count, 1, settings);
    return count;
  });
  return Math.max(1, ...counts);
}

/** The longest reply that every cap allows. */
function lengthCap(call: RoutedCall, body: RequestFields, { promptField, prompts = 1 }: Generating): number {
  const {
    maxTokens = Infinity,
    maxTotalTokens = Infinity,
    maxCost,
    prices = call.target.served.prices,
  } = call.settings.session;
  const each = samplesAskedFor(body, call);
  checkChoices(promptField, prompts, each, call.settings);
  const samples = prompts * each;
  let total = maxTotalTokens;
  if (maxCost !== undefined && prices) {
    // A token has at least one byte.
    const left = maxCost - costOf(prices, { promptTokens: Buffer.byteLength(JSON.stringify(body)) });
    if (left <= 0) {
      const message = `The prompt alone may cost more than the ${maxCost} that this server allows. Shorten it.`;
      throw new ApiError(400, "over_limit", message, promptField, {}, raiseCap("maxCost"));
    }
    total = Math.min(total, left / costOf(prices, { generatedTokens: 1 }));
  }
  if (total < samples)
    throw badField("n", `This server's caps leave no token for each of ${samples} choices. Lower n.`, "over_limit");
  return Math.min(maxTokens, Math.floor(total / samples));
}

/** The length that the upstream must be told of. Undefined where the operator has no cap on it. */
export function cappedLength(call: RoutedCall, body: RequestFields, route: Generating): number | undefined {
  const cap = lengthCap(call, body, route);
  if (cap === Infinity) return undefined;
  const { lengthFields } = route;
  const other = LENGTH_FIELDS.find((name) => body[name] != null && !lengthFields.includes(name));
  if (other) {
    const message = `${other} would get round this server's caps. Use ${lengthFields[0]}.`;
    throw badField(other, message, "field_not_allowed");
  }
  let length = cap;
  for (const name of lengthFields) {
    const asked = body[name] ?? -1;
    if (typeof asked !== "number") throw badField(name, `${name} must be a number.`);
    if (asked > cap)
      throw badField(name, `${name} is ${asked}, and this server allows ${cap}. Lower it.`, "over_limit");
    // Some servers take anything less for no limit.
    if (asked >= 1) length = asked;
  }
  return length;
}
