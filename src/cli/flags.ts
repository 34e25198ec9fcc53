/** Flags, made from rows of options. Their ranges are checked where the library checks its own options. */

import { type Command, InvalidArgumentError, Option } from "commander";
import type { Door, OptionRow, OptionTable } from "../options/row.js";
import { BOOLEAN, STRING } from "../options/rules.js";
import { messageOf } from "../support/errors.js";
import { asFlag } from "../support/suggest.js";

export const JSON_ROW = { rule: BOOLEAN, flag: "", help: "print one JSON value and nothing else" } as const;
export const CONFIG_ROW = {
  rule: STRING,
  flag: "<file>",
  help: "names for models (default: thinkfold.json, if there is one)",
} as const;

/** The flags that most commands have. */
export const COMMON_ROWS = { config: CONFIG_ROW, json: JSON_ROW };

function flagOf(name: string, row: OptionRow, door: Door | undefined): Option {
  const { rule, flag, flagName = asFlag(name), repeats, group = "Options:" } = row;
  const help = (door && row.helpAt?.[door]) ?? row.help;
  const words = rule.words ? `${rule.words.join(", ")}: ` : "";
  const option = new Option(`${flagName} ${flag}`.trim(), `${words}${help}${repeats ? "; repeat it for more" : ""}`);
  option.attributeName = () => name;
  option.helpGroup(group);
  if (flag === "") return option;
  return option.argParser((text, earlier: unknown = []) => {
    if (repeats) return [...(earlier as string[]), text];
    try {
      return rule.parse ? rule.parse(text) : text;
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  });
}

/** Its action gets each flag's value under the name of its row. */
export function addFlags(command: Command, rows: OptionTable, door?: Door): Command {
  for (const [name, row] of Object.entries(rows))
    if (row.flag !== undefined) command.addOption(flagOf(name, row, door));
  return command;
}

/** The same rows under one heading. Default: the first. */
export function grouped<Table extends OptionTable>(rows: Table, group?: string): Table {
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, { ...row, group }])) as Table;
}
