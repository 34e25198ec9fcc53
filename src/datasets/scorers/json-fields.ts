import { answerKey } from "../../answers/equivalence.js";
import { extractJson } from "../../answers/extractors/json.js";
import { goldAnswer } from "../../answers/gold.js";
import { InputError } from "../../support/errors.js";
import { isObject, memberOf, parseJson } from "../../support/json-value.js";
import { quote } from "../../support/suggest.js";
import type { Question } from "../dataset.js";

const JSON_FORMAT = { type: "json" } as const;
/** Strings are matched first, so that digits inside them are left alone. */
const STRING_OR_LONG_INTEGER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

interface ComparedField<Wanted = unknown, Given = unknown> {
  path: string;
  wanted: Wanted;
  given: Given;
  matches: boolean;
}

/** The share of the gold's fields that the answer matches. Nested objects count by their fields, arrays as one. */
export function jsonFieldShare(answer: string, question: Question): number {
  const gold = parseExactly(goldAnswer(question.answer, JSON_FORMAT));
  if (gold === undefined) {
    const problem = `The gold answer of ${quote(question.id)} is not JSON`;
    throw new InputError("bad-file", `${problem}. Correct it, or use another scorer than json.`);
  }
  const matches = fieldMatches(parseExactly(extractJson(answer) ?? ""), gold);
  return matches.filter((field) => field.matches).length / matches.length;
}

/** Each field of a gold answer beside the answer's, as text. Undefined where the gold answer is no record. */
export function comparedFields(answer: string, gold: string): ComparedField<string, string | null>[] | undefined {
  const record = gold.includes("{") ? parseExactly(goldAnswer(gold, JSON_FORMAT)) : undefined;
  if (!isObject(record) || Object.keys(record).length === 0) return undefined;
  const textOf = (value: unknown): string =>
    typeof value === "string" ? value.replace(/^\0/, "") : JSON.stringify(value);
  return fieldMatches(parseExactly(extractJson(answer) ?? ""), record).map(({ wanted, given, ...field }) => ({
    ...field,
    wanted: textOf(wanted),
    given: given === undefined ? null : textOf(given),
  }));
}

/** Parsing would round a long id to its neighbour, so such an integer is kept as a marked string. */
function parseExactly(text: string): unknown {
  return parseJson(text.replace(STRING_OR_LONG_INTEGER, (token) => (token[0] === '"' ? token : `"\\u0000${token}"`)));
}

function fieldMatches(given: unknown, gold: unknown, path = ""): ComparedField[] {
  if (!isObject(gold) || Object.keys(gold).length === 0) {
    const keyOf = (value: unknown): string => answerKey(JSON.stringify(value), JSON_FORMAT);
    return [{ path, wanted: gold, given, matches: given !== undefined && keyOf(given) === keyOf(gold) }];
  }
  return Object.entries(gold).flatMap(([name, wanted]) =>
    fieldMatches(isObject(given) ? memberOf(given, name) : undefined, wanted, path ? `${path}.${name}` : name),
  );
}
