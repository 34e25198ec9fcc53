import { normalName } from "./columns.js";
import { checkValueCount } from "./limits.js";
import type { Table } from "./table.js";

export interface KeyedCell {
  key: string;
  text: string;
  /** The value with its type: its source in a JSON file, and otherwise as JSON would spell it. */
  json: string;
  nested: boolean;
}

/** A row that names its own cells, as a JSON object does. */
export interface KeyedRow {
  line: number;
  cells: KeyedCell[];
}

/** Lines rows up under every key that any of them has, in the spelling that comes first. */
export function alignRows(keyed: readonly KeyedRow[]): Pick<Table, "names" | "rows"> {
  const names: string[] = [];
  const positionsByName = new Map<string, number[]>();
  const normalNames = new Map<string, string>();
  const placed = keyed.map(({ line, cells }) => {
    const texts = new Map<number, string>();
    const nested: number[] = [];
    for (const cell of cells) {
      const name = normalNames.get(cell.key) ?? normalName(cell.key);
      normalNames.set(cell.key, name);
      const positions = positionsByName.get(name) ?? [];
      // A key that one row has twice becomes two columns, and is refused only if it is used.
      const free = positions.filter((candidate) => !texts.has(candidate));
      let position = free.find((candidate) => names[candidate] === cell.key.trim()) ?? free[0];
      if (position === undefined) {
        position = names.push(cell.key.trim()) - 1;
        positionsByName.set(name, [...positions, position]);
      }
      texts.set(position, cell.text);
      if (cell.nested) nested.push(position);
    }
    return { line, texts, nested, cells };
  });
  checkValueCount(names.length * placed.length);
  const rows = placed.map(({ line, texts, nested, cells }) => ({
    line,
    nested,
    members: cells,
    fields: names.map((_, position) => texts.get(position) ?? ""),
  }));
  return { names, rows: rows.filter(({ fields }) => fields.some((field) => field.trim() !== "")) };
}
