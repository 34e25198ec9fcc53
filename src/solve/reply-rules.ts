/** What a conversation's tools and response format ask of each reply. */
import { isManageable, isObject, MOST_DEPTH } from "../answers/json-value.js";
import { checkJsonSchema } from "../answers/schema/check.js";
import { validatorFor } from "../answers/schema/validator.js";
import { InputError } from "../core/errors.js";
import type { JsonSchema, ReplySettings } from "../core/prompt.js";
import { quote } from "../core/suggest.js";
import type { ReplyRules } from "../task/chat.js";

function testOf(schema: JsonSchema | undefined, subject: string): (value: unknown) => boolean {
  return schema ? validatorFor(checkJsonSchema(schema, subject), subject) : isObject;
}

export function rulesOf({ tools = [], toolChoice = "auto", responseFormat }: ReplySettings): ReplyRules {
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
