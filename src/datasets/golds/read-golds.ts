/** Reads a column of gold answers, in which a list may hold several right answers or be the answer itself. */
import type { AnswerFormat } from "../../answers/answer-type.js";
import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { cleanText } from "../../tables/table.js";
import { type Gold, type GoldLists, goldOf } from "./gold.js";
import { type Literal, literalIn } from "./literal.js";

export interface GoldCell {
  /** Trimmed. An array or an object is its JSON text. */
  text: string;
  line: number;
  /** The file held an array or an object here, and not text that looks like one. */
  nested?: boolean | undefined;
  question?: string | undefined;
  format?: AnswerFormat | undefined;
}

export interface GoldColumn {
  name: string;
  goldLists?: GoldLists | undefined;
}

/** `assumed` is for a reading that nothing in the file confirms, and that the user is told of. */
type Reading = { as: GoldLists; assumed?: boolean } | "ambiguous";

const NAMES_SEVERAL = /(?:answers|answers\.text|targets|golds|references|aliases)$/i;
const ASKS_FOR_LIST = new RegExp(
  String.raw`(?:^|[.?!:\n] {0,2})(?:please )?(?:sort|order|rank|arrange|reverse|enumerate|alphabeti[sz]e|list(?! (?:one|an?|any)\b))\b|` +
    String.raw`\b(?:name|find|give|extract|select|return|identify|what are) (?:all|every|both|the (?:two|three|four|five))\b|` +
    String.raw`\b(?:(?:ascending|descending|increasing|decreasing|alphabetical|chronological|reverse) order|(?:as|in) an? (?:list|array|interval)|interval notation)\b`,
  "i",
);
const ASKS_FOR_ONE =
  /\b(?:how (?:many|much|old|long|far|tall)|(?:what|which) year|when (?:was|were|did|is)|(?:name|give|find|state|pick|list) (?:one|an?|any))\b/i;
/** Unquoted, as in `[Oslo, New York]`. A short one may be a variable, as in `[a, pi]`. */
const WORDS = /^(?!(?:true|false|null|none|inf|infinity)$)\p{L}[\p{L}\p{M}\p{N} '’.-]{2,}$/iu;
const NUMBER = /^[-−+]?\d[\d.]*$/;
const MAX_QUESTION_LENGTH = 2000;

const isText = (item: Literal): boolean => item.kind === "quoted" || (item.kind === "bare" && WORDS.test(item.text));
const textOf = (item: Literal): string => ("text" in item ? cleanText(item.text) : item.source);
const itemsOf = (value: Literal | undefined): Literal[] =>
  value?.kind === "list" ? value.items : value ? [value] : [];

/** The answers in SQuAD's records of `text` and `answer_start`, and in TriviaQA's of `value` and `aliases`. */
function annotatedAnswers(value: Literal): Literal[] | undefined {
  if (value.kind === "list") {
    const each = value.items.map((item) => (item.kind === "record" ? annotatedAnswers(item) : undefined));
    return each.length > 0 && each.every((answers) => answers !== undefined) ? each.flat() : undefined;
  }
  if (value.kind !== "record") return undefined;
  const { members } = value;
  const [text, aliases] = [members.get("text"), members.get("aliases")];
  if (text && (members.has("answer_start") || (members.size === 1 && text.kind === "list"))) return itemsOf(text);
  return aliases && members.has("value") ? [...itemsOf(members.get("value")), ...itemsOf(aliases)] : undefined;
}

/** The items are all taken from the question and none is part of another, as in a list to put in order. */
function repeatsQuestion(items: readonly Literal[], question: string): boolean {
  if (items.length > 100) return false;
  const words = (text: string): string => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;
  const [asked, texts] = [words(question), items.map((item) => words(textOf(item)))];
  return texts.every((text) => asked.includes(text) && texts.filter((other) => other.includes(text)).length === 1);
}

function readingOf(items: readonly Literal[], { nested, question = "", format }: GoldCell, column: string): Reading {
  const request = question.slice(-MAX_QUESTION_LENGTH);
  const named = format?.guessed ? undefined : format?.type;
  if (items.length === 0 || items.some((item) => !("text" in item))) return { as: "whole" };
  if (named === "number" && items.every((item) => item.kind === "quoted" || NUMBER.test(textOf(item)))) {
    return { as: "any" };
  }
  if (ASKS_FOR_LIST.test(request)) return { as: "whole", assumed: items.some(isText) };
  if (items.length === 1) return { as: nested || items[0]?.kind === "quoted" ? "any" : "whole" };
  if (NAMES_SEVERAL.test(column)) return { as: "any" };
  const isPlain = items.every((item) => isText(item) || NUMBER.test(textOf(item)));
  if (!items.some(isText) && !nested && (named === "math" || !isPlain)) return { as: "whole" };
  if (ASKS_FOR_ONE.test(request)) return { as: "any", assumed: true };
  if (items.some(isText)) {
    return items.length > 2 && repeatsQuestion(items, request) ? "ambiguous" : { as: "any", assumed: true };
  }
  // As text, numbers in brackets are the usual way to write an interval or a vector.
  return nested ? "ambiguous" : { as: "whole", assumed: true };
}

function anyOf(items: readonly Literal[], { line }: GoldCell, column: string): Gold {
  const answers = items.filter(({ source }) => source !== "null" && source !== "None").map(textOf);
  if (answers.some(Boolean)) return goldOf(answers.filter(Boolean));
  throw new FileFault(`${quote(column)} lists no answer in this row. Fill it in, or remove the row.`, line);
}

function assumption(as: GoldLists, cells: readonly GoldCell[]): string[] {
  const [first] = cells;
  if (!first) return [];
  const lists = cells.length === 1 ? "The gold answer" : `Each of ${cells.length} gold answers, such as`;
  const example = `${lists} ${quote(first.text)}${cells.length === 1 ? "" : ","} is a list`;
  return as === "any"
    ? [`${example}, and any one of its items counts as right. If the whole list is the answer, add --gold-lists whole.`]
    : [`${example}, and only the whole list counts as right. If any one of its items is, add --gold-lists any.`];
}

/** The answers that a text lists, where a dataset's cell would be read so. */
export function listedGold(cell: Omit<GoldCell, "line">): Gold | undefined {
  try {
    const [gold] = readGolds([{ ...cell, line: 0 }], { name: "answer" }).golds;
    return gold?.answer === cell.text ? undefined : gold;
  } catch (error) {
    if (error instanceof FileFault) return undefined;
    throw error;
  }
}

/** One gold for each cell. Throws a `FileFault` at a list that could well be either. */
export function readGolds(
  cells: readonly GoldCell[],
  { name, goldLists }: GoldColumn,
): { golds: Gold[]; warnings: string[] } {
  const assumed: Record<GoldLists, GoldCell[]> = { any: [], whole: [] };
  const read = (cell: GoldCell): Gold => {
    const { text, format, nested } = cell;
    const isStructured = format?.type === "code" || (format?.type === "json" && goldLists !== "any");
    const value = isStructured ? undefined : literalIn(text);
    const annotated = value && goldLists !== "whole" ? annotatedAnswers(value) : undefined;
    if (annotated) return anyOf(annotated, cell, name);
    if (value?.kind !== "list") return { answer: text };

    const reading = goldLists ? { as: goldLists } : readingOf(value.items, cell, name);
    if (reading === "ambiguous") {
      const problem = `${quote(name)} holds the list ${quote(text)}, which could be several right answers or one.`;
      const fix = "Add --gold-lists any if each item is right, or --gold-lists whole if the list is the answer.";
      throw new FileFault(`${problem} ${fix}`, cell.line);
    }
    if (reading.assumed) assumed[reading.as].push(cell);
    if (reading.as === "any") return anyOf(value.items, cell, name);
    // Without its spaces, [100,200] would read as one number.
    return { answer: nested ? `[${value.items.map(({ source }) => source).join(", ")}]` : text };
  };
  const golds = cells.map(read);
  return { golds, warnings: [...assumption("any", assumed.any), ...assumption("whole", assumed.whole)] };
}
