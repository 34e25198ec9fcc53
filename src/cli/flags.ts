/** Flags, made from rows of options. Their ranges are checked where the library checks its own options. */

import { type Command, InvalidArgumentError, Option } from "commander";
import type { Door, OptionRow, OptionTable } from "../options/row.js";
import { BOOLEAN, STRING } from "../options/rules.js";
import { messageOf } from "../support/errors.js";
import { asFlag } from "../support/suggest.js";

/** The heading over the flags that name none. */
export const GENERAL = "Options:";

export const JSON_ROW = { rule: BOOLEAN, help: "print one JSON value and nothing else" } as const;

/** The flags that most commands have. */
export const COMMON_ROWS = {
  config: { rule: STRING, flag: "<file>", help: "names for models (default: thinkfold.json, if there is one)" },
  json: JSON_ROW,
};

function flagOf(name: string, row: OptionRow, door: Door | undefined): Option {
  const { rule, flag = rule.placeholder ?? "<name>", flagName = asFlag(name), group = GENERAL } = row;
  const { repeats } = rule;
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
    if (row.help !== undefined) command.addOption(flagOf(name, row, door));
  return command;
}
