/** An option is one row of a table. Its type, its check, its flag, its help and its name on the wire follow from that. */

import { badOption, InputError } from "../support/errors.js";
import { isObject } from "../support/json-value.js";
import { quote, suggestion } from "../support/suggest.js";
import type { Rule } from "./rules.js";

/** A way into thinkfold. `provider` and `middleware` are those of the AI SDK. */
export type Door = "solve" | "ask" | "eval" | "replay" | "serve" | "provider" | "middleware";

export interface OptionRow {
  rule: Rule;
  /** The doors that take it. A table that serves one command has no need of it. */
  scope?: readonly Door[];
  /** What follows the flag, such as `<file>`. Default: its rule's placeholder. */
  flag?: string;
  /** Where the flag is not the option's name in kebab case. */
  flagName?: string;
  /** Without it there is no flag. */
  help?: string;
  /** Where it means something else at one door. */
  helpAt?: Partial<Record<Door, string>>;
  /** The heading over its flag. */
  group?: string;
  /** Its field in a request to `serve`. */
  wire?: string;
  /** One call of the AI SDK may set it. It is plain data that names no server, file or code, so an app may take it from its clients. */
  isPerCall?: boolean;
  /** A request or a call may lower it, and never raise it. */
  isCeiling?: boolean;
  /** It changes what a model writes, so a run folder or a progress file refuses another value. */
  shapesSamples?: boolean;
  /** A wrong value may be a key, so no message repeats it. */
  isSecret?: boolean;
}

export type OptionTable = Readonly<Record<string, OptionRow>>;

/** The object of options that some rows describe. */
export type OptionValuesOf<Table extends Record<string, Pick<OptionRow, "rule">>> = {
  -readonly [Name in keyof Table]?: (Table[Name]["rule"] extends Rule<infer Value> ? Value : never) | undefined;
};

export type RowsAt<Table extends OptionTable, At extends Door> = {
  [Name in keyof Table as At extends NonNullable<Table[Name]["scope"]>[number] ? Name : never]: Table[Name];
};

export type RowsWith<Table extends OptionTable, Key extends keyof OptionRow> = {
  [Name in keyof Table as Key extends keyof Table[Name] ? Name : never]: Table[Name];
};

function rowsWhere(table: OptionTable, holds: (row: OptionRow) => boolean): OptionTable {
  return Object.fromEntries(Object.entries(table).filter(([, row]) => holds(row)));
}

export function rowsAt<Table extends OptionTable, At extends Door>(table: Table, door: At): RowsAt<Table, At> {
  return rowsWhere(table, ({ scope }) => scope?.includes(door) === true) as RowsAt<Table, At>;
}

export function rowsWith<Table extends OptionTable, Key extends keyof OptionRow>(
  table: Table,
  key: Key,
): RowsWith<Table, Key> {
  return rowsWhere(table, (row) => row[key] !== undefined) as RowsWith<Table, Key>;
}

/** The same rows under one heading. */
export function grouped<const Table extends OptionTable>(group: string, rows: Table): Table {
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, { ...row, group }])) as Table;
}

export function namesIn<Table extends object>(table: Table): (keyof Table & string)[] {
  return Object.keys(table) as (keyof Table & string)[];
}

/** How a message names an option: as a flag, as a request's field, or as it is. */
export type Spell = (option: string) => string;

/** JavaScript callers have no types, so every door holds what it is given to its rows. */
export function checkOptions(
  rows: Readonly<Record<string, Pick<OptionRow, "rule" | "isSecret">>>,
  options: unknown,
  spell: Spell = String,
): void {
  if (!isObject(options)) throw new InputError("bad-option", "The options must be an object.");
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const row = Object.hasOwn(rows, name) ? rows[name] : undefined;
    if (!row) throw badOption(name, `There is no option ${quote(name)}. ${suggestion(name, Object.keys(rows))}`);
    if (row.rule.accepts(value)) continue;
    const isShown = typeof value === "string" && !row.isSecret;
    const shown = typeof value === "number" ? value : isShown ? quote(value) : undefined;
    throw badOption(name, `${spell(name)} must be ${row.rule.wanted}${shown === undefined ? "" : `, not ${shown}`}.`);
  }
}

/** Whether each field that is set has a row, and fits it. */
export function fitsRows(rows: Readonly<Record<string, Pick<OptionRow, "rule">>>, value: unknown): boolean {
  const fits = ([name, field]: [string, unknown]): boolean =>
    field === undefined || (Object.hasOwn(rows, name) && rows[name]?.rule.accepts(field) === true);
  return isObject(value) && Object.entries(value).every(fits);
}
