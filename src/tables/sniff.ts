/** Tells what kind of table a text holds. */
import type { HeaderTest, TableColumn } from "./columns.js";
import { type CsvHeader, findHeader } from "./csv-header.js";

/** A table pasted from a chat comes inside a Markdown code fence. Its lines are blanked, so line numbers hold. */
export function withoutFence(text: string): string {
  const opening = /^\s*```\w* *(?=\n)/.exec(text)?.[0];
  const trimmed = text.trimEnd();
  if (opening === undefined || !trimmed.endsWith("\n```")) return text;
  return opening.replace(/[^\n]/g, "") + trimmed.slice(opening.length, -"```".length);
}

/** "json", or the header of a delimited file; undefined when the text is empty. */
export function sniff(
  text: string,
  columns: readonly TableColumn[],
  isHeader: HeaderTest,
): "json" | CsvHeader | undefined {
  if (/^\s*(?:\{\s*"|\[\s*\{)/.test(text)) return "json";
  const header = findHeader(text, columns, isHeader);
  // A title may start with a bracket too, so anything less clear is JSON only if no line names a column.
  if (!header?.found && /^\s*(?:[[{]|\/\/)|\n *\[?\{\s*"/.test(text.slice(0, 1000))) return "json";
  return header;
}
