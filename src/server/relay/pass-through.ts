/** A request for a reply, with no strategy: the upstream is sent the request itself, held to the operator's caps. */

import type { RequestFields } from "../../models/remote/fields.js";
import type { RemoteModel } from "../../models/remote/remote-model.js";
import { badField } from "../api-error.js";
import type { Remote } from "../catalogue.js";
import type { Protocol, ProtocolCall } from "../protocols/protocol.js";
import { cappedLength } from "./capped-body.js";
import { relay } from "./relay.js";
import { refuseIfCut } from "./uncut-prompt.js";

function withoutOwnFields({ request }: ProtocolCall, given: RequestFields, { name }: Remote): RequestFields {
  const own = Object.keys(request.thinkfold).find((field) => field !== "strategy");
  if (own !== undefined) {
    const problem = `thinkfold.${own} needs a strategy: with none, the request goes to the upstream as it is.`;
    throw badField(`thinkfold.${own}`, `${problem} Name one, such as single.`);
  }
  const { strategy: _, thinkfold: __, ...body } = given;
  if (name) body.model = name;
  else delete body.model;
  return body;
}

/** On the chat route, OpenAI refuses one name for the length, and Ollama ignores the other. */
async function withLength(
  body: RequestFields,
  length: number,
  { lengthFields }: Protocol,
  upstream: RemoteModel,
  signal: AbortSignal,
): Promise<RequestFields> {
  if (lengthFields.length === 1) return { ...body, [lengthFields[0]]: length };
  const { lengthField } = (await upstream.serverKind(signal)).dialect;
  if (lengthField !== "max_completion_tokens") return { ...body, max_tokens: length };
  const { max_tokens: asked, ...rest } = body;
  return Number(asked) > 0 ? body : { ...rest, max_completion_tokens: length };
}

export async function passThrough(
  protocol: Protocol,
  call: ProtocolCall,
  given: RequestFields,
  remote: Remote,
): Promise<void> {
  const { exchange, request, settings } = call;
  const { maxCost, maxSeconds } = settings.session;
  const { upstream } = remote;
  const { path, lengthFields, lastEvent } = protocol;
  const body = withoutOwnFields(call, given, remote);
  if (maxCost !== undefined) protocol.checkBounded?.(request);
  if (maxSeconds !== undefined && body.background)
    throw badField("background", "background would get round this server's cap on time.", "field_not_allowed");
  const promptField = protocol.fieldOf("messages", request) ?? "messages";
  const length = cappedLength(call, body, { promptField, lengthFields });
  if (request.stream) exchange.keepAlive(settings.keepAlive, () => exchange.write(": keep-alive\n\n"));
  await relay(call, {
    upstream,
    lastEvent,
    async prepare() {
      const capped = length === undefined ? body : await withLength(body, length, protocol, upstream, exchange.signal);
      const text = JSON.stringify(capped);
      await refuseIfCut(protocol, call, upstream, Buffer.byteLength(text));
      return { path, body: text };
    },
  });
}
