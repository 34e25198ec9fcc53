/** What a conversation's tools and response format ask of each reply. */

import { checkJsonSchema } from "../answers/schema/check.js";
import { checkFieldRules } from "../answers/schema/check-rules.js";
import type { FieldRules } from "../answers/schema/field-rules.js";
import { type Check, validatorFor } from "../answers/schema/validator.js";
import type { JsonSchema, ReplySettings, Tool } from "../runtime/prompt.js";
import { badOption, checking, InputError } from "../support/errors.js";
import { isManageable, isObject, MAX_DEPTH } from "../support/json-value.js";
import { quote } from "../support/suggest.js";
import type { ToolRule } from "../task/calls.js";
import type { ReplyRules } from "../task/chat.js";

const ANY_OBJECT: Check & { schema: JsonSchema } = {
  schema: {},
  faultOf: (value) => (isObject(value) ? undefined : "It must be a JSON object."),
};

function checkOf(given: JsonSchema | undefined, subject: string): Check & { schema: JsonSchema } {
  if (!given) return ANY_OBJECT;
  const schema = checkJsonSchema(given, subject);
  return { ...validatorFor(schema, subject), schema };
}

/** A schema that is not strict is only advice. It is read when its tool is called, and passed over if it is unusable. */
function toolRule({ name, parameters, strict = false }: Tool): ToolRule {
  const read = (): ReturnType<typeof checkOf> => checkOf(parameters, `The schema of the tool ${quote(name)}`);
  let check = strict ? read() : undefined;
  const giveUp = (error: unknown): typeof ANY_OBJECT => {
    if (strict || !(error instanceof InputError)) throw error;
    check = ANY_OBJECT;
    return check;
  };
  const withCheck = <Value>(use: (usable: typeof ANY_OBJECT) => Value): Value => {
    try {
      check ??= read();
      return use(check);
    } catch (error) {
      return use(giveUp(error));
    }
  };
  return {
    isStrict: strict,
    schema: () => withCheck(({ schema }) => schema),
    faultOf: (value) => withCheck(({ faultOf }) => faultOf(value)),
    prepare: async (value) => void (await withCheck(({ prepare }) => prepare?.(value))?.catch(giveUp)),
  };
}

export function rulesOf(reply: ReplySettings): ReplyRules {
  const { tools = [], toolChoice = "auto", parallelToolCalls, responseFormat } = reply;
  const names = new Set<string>();
  for (const { name, parameters } of tools) {
    if (!isManageable(parameters)) {
      throw badOption(
        "tools",
        `The schema of the tool ${quote(name)} is nested more than ${MAX_DEPTH} deep. Flatten it.`,
      );
    }
    if (names.has(name)) throw badOption("tools", `Two tools are named ${quote(name)}. Rename one.`);
    names.add(name);
  }
  const named = typeof toolChoice === "object" ? toolChoice.name : undefined;
  if (named === undefined ? toolChoice === "required" && names.size === 0 : !names.has(named)) {
    const wanted = named === undefined ? "a tool" : quote(named);
    throw badOption("tools", `The tool choice requires ${wanted}, which is not among the tools. Add it.`);
  }
  const callable = tools.filter(({ name }) => toolChoice !== "none" && name === (named ?? name));
  return {
    json:
      responseFormat &&
      checking("responseFormat", () => checkOf(responseFormat.schema, "The response format's schema")),
    tools: checking("tools", () => new Map(callable.map((tool) => [tool.name, toolRule(tool)]))),
    isSingle: parallelToolCalls === false,
  };
}

/** One set of rules may serve a whole conversation, so it is held to the tools that a step may not call too. */
export function checkChatFields(
  fields: FieldRules | undefined,
  { tools = [] }: ReplySettings,
  { json }: ReplyRules,
): void {
  if (!fields || (!json && tools.length === 0)) return;
  const schemas = new Map(tools.map((tool) => [tool.name, toolRule({ ...tool, strict: false }).schema]));
  checkFieldRules(fields, { json: json?.schema, tools: schemas });
}
