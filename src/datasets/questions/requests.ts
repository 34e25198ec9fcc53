/** What a logged request asks of its reply, from columns named as the fields of OpenAI's chat completions are. */
import * as z from "zod/mini";
import { ANSWER_TYPES } from "../../answers/answer-type.js";
import type { ReplySettings } from "../../runtime/prompt.js";
import { checkAnswerOptions } from "../../session/options/conflicts.js";
import { OPTIONS } from "../../session/options/table.js";
import { rulesOf } from "../../session/reply-rules.js";
import { InputError } from "../../support/errors.js";
import { parseJson } from "../../support/json-value.js";
import { defined } from "../../support/pick.js";
import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { findColumn, type Table, type TableRow } from "../../tables/table.js";
import type { ChatRequestPart } from "../dataset.js";

/** Logs and Parquet write null for a field that is absent. */
export const orAbsent = <Schema extends z.ZodMiniType>(schema: Schema) =>
  z.pipe(
    z.nullish(schema),
    z.transform((value) => value ?? undefined),
  );

const name = z.string().check(z.minLength(1));
const schema = orAbsent(z.record(z.string(), z.unknown()));
const [description, strict] = [orAbsent(z.string()), orAbsent(z.boolean())];

const TOOLS = z.array(z.object({ function: z.object({ name, description, parameters: schema, strict }) }));
const TOOL_CHOICE = z.union([z.enum(["auto", "none", "required"]), z.object({ function: z.object({ name }) })]);
const RESPONSE_FORMAT = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  z.object({
    type: z.literal("json_schema"),
    json_schema: z.object({ name: orAbsent(z.string()), description, schema, strict }),
  }),
]);
const STOP = z.union([z.string(), z.array(z.string())]);
const OWN_FIELDS = z.object({
  answer_type: orAbsent(z.enum(ANSWER_TYPES)),
  choices: orAbsent(z.array(z.string()).check(z.refine(OPTIONS.choices.rule.accepts))),
});

type CellReader = <Value>(column: string, shape: z.ZodMiniType<Value>, wanted: string) => Value | undefined;

/** A cell may hold JSON, or be the string itself. */
function cellsIn(table: Table, { fields, line }: TableRow): CellReader {
  return (column, shape, wanted) => {
    const cell = fields[findColumn(table, column) ?? -1];
    if (!cell) return undefined;
    const read = [parseJson(cell), cell].map((value) => shape.safeParse(value)).find(({ success }) => success);
    if (read) return read.data;
    throw new FileFault(`${quote(column)} must be ${wanted}. Correct it, or remove the row.`, line);
  };
}

function toolsIn(cell: CellReader): ReplySettings {
  const offered = cell("tools", TOOLS, 'an array of { type: "function", function: { name, parameters } }') ?? [];
  const choice = cell("tool_choice", TOOL_CHOICE, "auto, none, required or { function: { name } }");
  if (offered.length === 0) return {};
  return {
    tools: offered.map((tool) => tool.function),
    toolChoice: typeof choice === "object" ? choice.function : choice,
    parallelToolCalls: cell("parallel_tool_calls", z.boolean(), "true or false"),
  };
}

function responseFormatIn(cell: CellReader): ReplySettings["responseFormat"] {
  const format = cell("response_format", RESPONSE_FORMAT, "of type text, json_object or json_schema");
  if (format?.type !== "json_schema") return format?.type === "json_object" ? {} : undefined;
  const { description, schema, ...rest } = format.json_schema;
  return { schema: schema && description ? { description, ...schema } : schema, ...rest };
}

export function requestIn(table: Table, row: TableRow): ChatRequestPart {
  const cell = cellsIn(table, row);
  const stop = [cell("stop", STOP, "a string or an array of strings") ?? []].flat().filter(Boolean);
  const reply = defined({ ...toolsIn(cell), responseFormat: responseFormatIn(cell), stop: stop[0] ? stop : undefined });
  const own = cell("thinkfold", OWN_FIELDS, "an object with a known answer_type, or two or more different choices");
  const named = defined({ answerType: own?.answer_type, choices: own?.choices });
  try {
    // Now, so that a row that `serve` would refuse does not end a run halfway.
    rulesOf(reply);
    checkAnswerOptions(named, String);
  } catch (error) {
    throw error instanceof InputError ? new FileFault(error.message, row.line) : error;
  }
  return { reply, ...named };
}
