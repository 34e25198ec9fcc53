/** From a whole conversation, as a server's client sends it, to a plan. */
import { isManageable, isObject, MOST_DEPTH } from "../answers/json-value.js";
import { checkJsonSchema } from "../answers/schema/check.js";
import { validatorFor } from "../answers/schema/validator.js";
import { InputError } from "../core/errors.js";
import type { JsonSchema, Message, ReplySettings } from "../core/prompt.js";
import { quote } from "../core/suggest.js";
import { lastQuestion, type ReplyRules } from "../task/chat.js";
import { checkPromptLength, checkSolveOptions } from "./check.js";
import type { SolveOptions } from "./options.js";
import { formatOf, type Plan, strategyOf } from "./plan.js";

function testOf(schema: JsonSchema | undefined, subject: string): (value: unknown) => boolean {
  return schema ? validatorFor(checkJsonSchema(schema, subject), subject) : isObject;
}

function rulesOf({ tools = [], toolChoice = "auto", responseFormat }: ReplySettings): ReplyRules {
  const names = new Set<string>();
  for (const { name, parameters } of tools) {
    if (!isManageable(parameters)) {
      throw new InputError(
        "bad-option",
        `The schema of the tool ${quote(name)} is nested more than ${MOST_DEPTH} deep. Flatten it.`,
      );
    }
    if (names.has(name)) throw new InputError("bad-option", `Two tools are named ${quote(name)}. Rename one.`);
    names.add(name);
  }
  const named = typeof toolChoice === "object" ? toolChoice.name : undefined;
  if (named === undefined ? toolChoice === "required" && names.size === 0 : !names.has(named)) {
    const wanted = named === undefined ? "a tool" : quote(named);
    throw new InputError("bad-option", `The tool choice requires ${wanted}, which is not among the tools. Add it.`);
  }
  const callable = tools.filter(({ name }) => toolChoice !== "none" && name === (named ?? name));
  return {
    json: responseFormat && testOf(responseFormat.schema, "The response format's schema"),
    tools: new Map(
      callable.map(({ name, parameters, strict }) => [
        name,
        testOf(strict ? parameters : undefined, `The schema of the tool ${quote(name)}`),
      ]),
    ),
  };
}

/**
 * Like `plan`, for messages whose shape the caller has checked. Nothing of ours joins the prompt when there are tools
 * or a response format, when the last message is not the user's, or when the answer type is `free`.
 */
export function planChat(conversation: readonly Message[], reply: ReplySettings, options: SolveOptions): Plan {
  checkSolveOptions(options);
  if (conversation.length === 0) throw new InputError("bad-question", "There are no messages. Send at least one.");
  const system: Message[] = options.system ? [{ role: "system", content: options.system }] : [];
  const messages = [...system, ...conversation];
  checkPromptLength(messages);
  const rules = rulesOf(reply);
  const format = reply.responseFormat ? { type: "json" as const } : formatOf(lastQuestion(messages), options);
  const isBare = Boolean(reply.tools?.length || reply.responseFormat) || messages.at(-1)?.role !== "user";
  return { messages, format, strategy: strategyOf(format, options), options, reply, rules: isBare ? rules : undefined };
}
