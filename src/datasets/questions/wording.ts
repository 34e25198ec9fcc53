import { FileFault } from "../bad-file.js";
import { normalName } from "../columns.js";
import { findColumn, rawCell, type Table, type TableRow } from "../table/table.js";
import { optionLines } from "./option-list.js";
import type { Parts, Reading } from "./reading.js";
import { compileTemplate } from "./template.js";

/** How to write a row's whole user message: its text or the template, then any options that the template left out. */
export function wordingFor(
  table: Table,
  reading: Reading,
  templateText: string | undefined,
): (row: TableRow, parts: Parts) => string {
  if (templateText === undefined) return (_, parts) => withOptions(parts.text ?? parts.stem, parts);

  const names = [...new Set([...(reading.providesQuestion ? ["question"] : []), ...table.names])];
  const template = compileTemplate(templateText, { label: table.label, names, secret: reading.secret });
  const positions = new Map([...template.uses].map((name) => [name, findColumn(table, name) ?? -1]));
  const placed = (name: string | undefined): string | undefined =>
    name !== undefined && template.uses.has(normalName(name)) ? normalName(name) : undefined;
  const [contextName, optionsName] = [placed(reading.contextName), placed(reading.optionsName)];

  return (row, parts) => {
    const cellOf = (name: string): string => {
      if (name === "question" && reading.providesQuestion) return contextName ? parts.stem : (parts.text ?? parts.stem);
      if (name === optionsName && parts.options) return optionLines(parts.options);
      if (name === contextName && parts.context !== undefined) return parts.context;
      return rawCell(table, row, positions.get(name) ?? -1).trim();
    };
    if ([...template.uses].every((name) => cellOf(name) === "")) {
      throw new FileFault(
        "Every column that --template uses is empty in this row. Fill it in, or remove it.",
        row.line,
      );
    }
    const text = template.fill(cellOf).trim();
    return optionsName ? text : withOptions(text, parts);
  };
}

function withOptions(text: string, { options }: Parts): string {
  return options ? `${text}\n${optionLines(options)}` : text;
}
