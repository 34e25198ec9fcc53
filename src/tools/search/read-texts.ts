import { basename } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../../support/json-value.js";
import { badFile, FileFault, inSource } from "../../tables/bad-file.js";
import { hasColumn, listNames } from "../../tables/columns.js";
import { decodeText } from "../../tables/decode-text.js";
import { readBytes } from "../../tables/read-bytes.js";
import { readTable } from "../../tables/read-table.js";
import { cleanText, findColumn, type Table, type TableRow } from "../../tables/table.js";
import { TABLE_FILE } from "./corpus-files.js";
import type { Passage } from "./passages.js";

const TEXT_COLUMNS = ["text", "contents", "content", "passage", "body", "document", "context"];
const HEADING = /^#{1,6}[ \t]+(.+)$/;

/** A table's rows, or a text file's paragraphs. */
export async function readTexts(file: string, encoding: string | undefined): Promise<Passage[]> {
  if (TABLE_FILE.test(file)) return readRows(file, encoding);
  try {
    const text = cleanText(decodeText(await readBytes(file), encoding));
    return paragraphsOf(text, basename(file).replace(/(?:\.\w+){1,2}$/, ""));
  } catch (error) {
    throw error instanceof FileFault ? badFile(file, error) : error;
  }
}

/** Each paragraph is titled by the Markdown heading above it, or else by the file's name. */
function paragraphsOf(text: string, name: string): Passage[] {
  const paragraphs: Passage[] = [];
  let [title, fenced] = [name, false];
  let open: Passage | undefined;
  for (const line of text.split("\n")) {
    if (line.startsWith("```")) fenced = !fenced;
    const heading = fenced ? undefined : HEADING.exec(line)?.[1];
    title = heading ?? title;
    if (heading !== undefined || (line.trim() === "" && !fenced)) open = undefined;
    else if (open) open.text += `\n${line}`;
    else {
      open = { title, text: line };
      paragraphs.push(open);
    }
  }
  return paragraphs;
}

async function readRows(file: string, encoding: string | undefined): Promise<Passage[]> {
  const table = await readTable(file, {
    encoding,
    likely: TEXT_COLUMNS,
    isHeader: (names) => TEXT_COLUMNS.some((name) => hasColumn(names, name)),
  });
  if (table.names.length === 0) return [];
  return inSource(table, () => {
    const [text, title] = [textColumn(table), findColumn(table, "title")];
    return table.rows
      .map((row) => ({ title: title === undefined ? undefined : cellOf(row, title), text: cellOf(row, text) }))
      .filter((passage) => passage.text !== "");
  });
}

function textColumn(table: Table): number {
  const name = TEXT_COLUMNS.find((candidate) => hasColumn(table.names, candidate));
  if (name !== undefined) return findColumn(table, name) as number;
  const present = listNames(table.names);
  throw new FileFault(`A corpus needs a column "text", and this file has ${present}. Rename the one to search.`);
}

/** A list of sentences is read as one text. */
function cellOf(row: TableRow, position: number): string {
  const cell = row.fields[position] ?? "";
  if (!row.nested?.includes(position)) return cleanText(cell);
  const sentences = z.array(z.string()).safeParse(parseJson(cell));
  if (sentences.success) return cleanText(sentences.data.join(" "));
  throw new FileFault("A text or title here is neither a string nor a list of strings. Make it one.", row.line);
}
