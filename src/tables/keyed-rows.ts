import { memoize } from "../support/memoize.js";
import { normalName } from "./columns.js";
import { checkValueCount } from "./limits.js";
import type { RowMember, TableContent, TableRow } from "./table.js";

/** A row that names its own cells, as a JSON object does. */
export interface KeyedRow {
  line: number;
  members: RowMember[];
}

/** Makes a column of every key that any row has, under the spelling that comes first. Blank rows are dropped. */
export function alignRows(keyed: readonly KeyedRow[]): TableContent {
  const names: string[] = [];
  const normalNameOf = memoize(normalName);
  const positionsByName = new Map<string, number[]>();

  const positionOf = (key: string, filled: readonly string[]): number => {
    const name = normalNameOf(key);
    const positions = positionsByName.get(name) ?? [];
    // A key that one row has twice becomes two columns, and is refused only if it is used.
    const free = positions.filter((position) => filled[position] === undefined);
    const position = free.find((candidate) => names[candidate] === key.trim()) ?? free[0];
    if (position !== undefined) return position;
    positionsByName.set(name, [...positions, names.length]);
    checkValueCount((names.length + 1) * keyed.length);
    return names.push(key.trim()) - 1;
  };

  const rows = keyed.map(({ line, members }): TableRow => {
    const fields = new Array<string>(names.length);
    let nested: number[] | undefined;
    for (const member of members) {
      const position = positionOf(member.key, fields);
      fields[position] = member.text;
      if (member.nested) nested = [...(nested ?? []), position];
    }
    return { line, fields, nested, members };
  });
  for (const row of rows) row.fields = names.map((_, position) => row.fields[position] ?? "");
  return { names, rows: rows.filter(({ fields }) => fields.some((field) => field.trim() !== "")) };
}
