import { FileFault } from "../../tables/bad-file.js";
import { normalName } from "../../tables/columns.js";
import { cleanText, findColumn, rawCell, type Table, type TableRow } from "../../tables/table.js";
import { optionLines } from "./option-list.js";
import type { Parts, QuestionReading } from "./reading.js";
import { compileTemplate } from "./template.js";

export interface Wording {
  /** A row's whole user message: its text or the template, then any options that the template left out. */
  write(row: TableRow, parts: Parts): string;
  warnings: string[];
}

export function wordingFor(table: Table, reading: QuestionReading, templateText: string | undefined): Wording {
  if (templateText === undefined) {
    return { write: (_, parts) => withOptions(parts.text ?? parts.stem, parts), warnings: [] };
  }

  const names = [...new Set([...(reading.providesQuestion ? ["question"] : []), ...table.names])];
  const template = compileTemplate(templateText, { label: table.label, names, hidden: reading.hidden });
  const positions = new Map([...template.uses].map((name) => [name, findColumn(table, name) ?? -1]));
  const placed = (name: string | undefined): string | undefined =>
    name !== undefined && template.uses.has(normalName(name)) ? normalName(name) : undefined;
  const [contextName, optionsName] = [placed(reading.contextName), placed(reading.optionsName)];

  const write: Wording["write"] = (row, parts) => {
    const cellOf = (name: string): string => {
      if (name === "question" && reading.providesQuestion) return contextName ? parts.stem : (parts.text ?? parts.stem);
      if (name === optionsName && parts.options) return optionLines(parts.options);
      if (name === contextName && parts.context !== undefined) return parts.context;
      return cleanText(rawCell(table, row, positions.get(name) ?? -1));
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
  const warnings = template.unmatched.map((place) => `${place} in --template names no column, so it is sent as it is.`);
  return { write, warnings };
}

function withOptions(text: string, { options }: Parts): string {
  return options ? `${text}\n${optionLines(options)}` : text;
}
