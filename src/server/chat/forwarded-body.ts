/** What an upstream is sent for a request with no strategy: the request itself, held to the operator's caps. */

import type { RequestFields } from "../../models/remote/fields.js";
import type { RemoteModel } from "../../models/remote/remote-model.js";
import { costOf } from "../../runtime/usage.js";
import { badField } from "../api-error.js";
import { checkChoices } from "../caps.js";
import type { ChatCall } from "./call.js";
import { LENGTH_FIELDS, SAMPLE_FIELDS } from "./other-fields.js";

const LENGTHS = ["max_tokens", "max_completion_tokens"] as const;

function samplesIn({ request, settings }: ChatCall): number {
  const { n = 1, others } = request;
  checkChoices("n", n, 1, settings);
  const counts = SAMPLE_FIELDS.map((name) => {
    const count = others[name] ?? 1;
    if (typeof count !== "number") throw badField(name, `${name} must be a number.`);
    checkChoices(name, count, 1, settings);
    return count;
  });
  return Math.max(n, ...counts);
}

/** The longest reply that every cap allows. */
function lengthCap(call: ChatCall, body: object): number {
  const {
    maxTokens = Infinity,
    maxTotalTokens = Infinity,
    maxCost,
    prices = call.target.served.prices,
  } = call.settings.session;
  const samples = samplesIn(call);
  let total = maxTotalTokens;
  if (maxCost !== undefined && prices) {
    // A token has at least one byte.
    const left = maxCost - costOf(prices, { promptTokens: Buffer.byteLength(JSON.stringify(body)) });
    if (left <= 0)
      throw badField(
        "messages",
        `The prompt alone may cost more than --max-cost, ${maxCost}. Shorten it.`,
        "over_limit",
      );
    total = Math.min(total, left / costOf(prices, { generatedTokens: 1 }));
  }
  if (total < samples)
    throw badField("n", `This server's caps leave no token for each of ${samples} choices. Lower n.`, "over_limit");
  return Math.min(maxTokens, Math.floor(total / samples));
}

/** `length` is present where the operator has a cap that the upstream must be told of. */
export function forwardedBody(call: ChatCall, given: RequestFields): { body: RequestFields; length?: number } {
  const { request, target } = call;
  const own = Object.keys(request.thinkfold).find((name) => name !== "strategy");
  if (own !== undefined) {
    const problem = `thinkfold.${own} needs a strategy: with none, the request goes to the upstream as it is.`;
    throw badField(`thinkfold.${own}`, `${problem} Name one, such as single.`);
  }
  const { strategy: _, thinkfold: __, ...body } = given;
  if (target.served.remote?.name) body.model = target.served.remote.name;
  else delete body.model;

  const cap = lengthCap(call, body);
  if (cap === Infinity) return { body };
  const other = LENGTH_FIELDS.find((name) => name in request.others);
  if (other) throw badField(other, `${other} would get round this server's caps. Use max_tokens.`, "field_not_allowed");
  for (const name of LENGTHS) {
    const asked = request[name] ?? 0;
    if (asked > cap)
      throw badField(name, `${name} is ${asked}, and this server allows ${cap}. Lower it.`, "over_limit");
  }
  return { body, length: request.max_completion_tokens ?? request.max_tokens ?? cap };
}

/** OpenAI refuses one name for the length, and Ollama ignores the other. */
export async function withLength(
  body: RequestFields,
  length: number,
  upstream: RemoteModel,
  signal: AbortSignal,
): Promise<RequestFields> {
  const { lengthField } = (await upstream.profile.get(signal)).kind.dialect;
  if (lengthField !== "max_completion_tokens") return { ...body, max_tokens: length };
  const { max_tokens: asked, ...rest } = body;
  return Number(asked) > 0 ? body : { ...rest, max_completion_tokens: length };
}
