/** From what a prompt asks of its reply to the grammar that the engine holds the reply to. */
import { checkJsonSchema } from "../../../answers/schema/check.js";
import { inTime } from "../../../answers/schema/in-time.js";
import type { Choosing, JsonSchema, Prompt } from "../../../runtime/prompt.js";
import { InputError } from "../../../support/errors.js";
import { quote } from "../../../support/suggest.js";
import type { Constraint } from "../engine/protocol.js";
import { type CallFormat, callableTools, callTriggers, PLACEHOLDER_ID } from "../tool-calls/call-format.js";
import { oneOfTexts, ruleFor } from "./automaton.js";
import { either, GrammarRules, literal } from "./gbnf.js";
import { JsonGrammar } from "./json-grammar.js";

/** A small model that must call a tool may never stop. */
const MAX_CALLS = 16;
/** Far more than any honest schema needs. It may come from a server's client. */
const MAX_SECONDS = 3;
const SPACE = String.raw`[ \t\n]{0,4}`;

/** Markup as the chat template writes it, with any white space and any id. */
function markup(text: string): string {
  const parts = text.split(new RegExp(`(\\s+|${PLACEHOLDER_ID})`)).filter(Boolean);
  return parts
    .map((part) => (part === PLACEHOLDER_ID ? "[a-zA-Z0-9]{9}" : part.trim() ? literal(part) : "gap"))
    .join(" ");
}

function ruleOf(json: JsonGrammar, schema: JsonSchema, subject: string, objectsOnly = false): string {
  const rule = json.ruleOf(checkJsonSchema(schema, subject), objectsOnly);
  if (rule) return rule;
  throw new InputError("bad-option", `${subject} allows no ${objectsOnly ? "object" : "value"} at all. Loosen it.`);
}

function callsRule(json: JsonGrammar, prompt: Prompt, { opening, middle, between, closing }: CallFormat): string {
  const calls = callableTools(prompt).map(({ name, parameters = { properties: {} } }) => {
    const values = ruleOf(json, parameters, `The schema of the tool ${quote(name)}`, true);
    return `${literal(name)} ${markup(middle)} ${values}`;
  });
  const call = json.rules.add(calls.join(" | "));
  const isSingle = between === undefined || prompt.parallelToolCalls === false || typeof prompt.toolChoice === "object";
  const more = isSingle ? "" : `${json.rules.add(`${markup(between)} ${call}`)}{0,${MAX_CALLS - 1}}`;
  return `${markup(opening)} ${call} ${more} ${markup(closing)}`;
}

/** Forbids a reply to start like a call: a model that sees its earlier calls makes another even with no tools. */
export function noCallConstraint(format: CallFormat): Constraint | undefined {
  const [tag] = callTriggers(format, []);
  return tag === undefined
    ? undefined
    : { grammar: new GrammarRules().grammar(String.raw`${SPACE} [^ \t\n${tag.charAt(0)}] .*`) };
}

/** Undefined where the reply is free. `format` is present where tools may be called. */
export function replyConstraint(prompt: Prompt, format: CallFormat | undefined): Constraint | undefined {
  if (!format && !prompt.responseFormat) return undefined;
  try {
    return inTime(MAX_SECONDS, () => compile(prompt, format));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new InputError(
      "bad-option",
      `The schema took over ${MAX_SECONDS} seconds to turn into a grammar. Simplify it.`,
    );
  }
}

function compile(prompt: Prompt, format: CallFormat | undefined): Constraint {
  const { responseFormat, toolChoice = "auto" } = prompt;
  const json = new JsonGrammar();
  const mustCall = format !== undefined && toolChoice !== "auto";
  const options = format ? [callsRule(json, prompt, format)] : [];
  if (responseFormat && !mustCall) {
    options.push(responseFormat.schema ? ruleOf(json, responseFormat.schema, "The schema") : "object");
  }
  const grammar = json.rules.grammar(`${SPACE} ${either(options)} ${SPACE}`);
  if (!format || mustCall || responseFormat) return { grammar };
  return { grammar, triggers: callTriggers(format, callableTools(prompt)) };
}

/**
 * A reply that names a choice by itself is left as it is. One that would end without is made to state one. After the
 * cue of a forced answer, a choice must come next, optionally in quotes, brackets or bold.
 */
export function choiceConstraint({ cue, ...format }: Choosing, forcedAt: number | undefined): Constraint | undefined {
  const rules = new GrammarRules();
  const spellings = (choice: string): string[] => [
    choice,
    choice.charAt(0).toUpperCase() + choice.slice(1),
    choice.toLowerCase(),
  ];
  const options = Object.values(format.options ?? {});
  const texts =
    forcedAt === undefined
      ? format.choices
      : [...format.choices, ...options].flatMap((text) => (text.length > 1 ? spellings(text) : [text]));
  const choice = ruleFor(oneOfTexts(texts), rules);
  if (!choice) return undefined;
  if (forcedAt === undefined)
    return { grammar: rules.grammar(`${literal(`\n${cue} `)} ${choice}`), unanswered: format };
  const after = String.raw`[*"')\]]{0,3} "."? ("\n" .*)? | ([.)] " " [A-Z0-9]) .*`;
  return { grammar: rules.grammar(String.raw`[ *"'(\[]{0,4} ${choice} (${after})`), from: forcedAt };
}
