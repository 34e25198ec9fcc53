/** The vote on replies that call the same tools: on how often each is called, and then on its arguments. */

import type { ToolCall } from "../../runtime/prompt.js";
import { groupBy } from "../../support/group-by.js";
import { canonical, parseKeepingDigits } from "../../support/json-value.js";
import { memoize } from "../../support/memoize.js";
import { Field, type Structure } from "./field.js";
import { type Count, countField, countList, together, type Voter } from "./field-vote.js";

/** The arguments of a reply's calls, by tool, with the names in order. */
export type Calls = ReadonlyMap<string, readonly unknown[]>;

/** Some servers send nothing for a tool without parameters. */
export const argumentsOf = (call: ToolCall): string => call.arguments.trim() || "{}";

/** Each call's arguments must be JSON that passes `isManageable`. */
export function readCalls(calls: readonly ToolCall[]): Calls {
  const byName = [...groupBy(calls, ({ name }) => name)].sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map(byName.map(([name, all]) => [name, all.map((call) => parseKeepingDigits(argumentsOf(call)))]));
}

/** One line for each, such as `add({"a":1,"b":2})`. */
export function spellCalls(calls: Calls): string {
  return [...calls].flatMap(([name, all]) => all.map((value) => `${name}(${canonical(value)})`)).join("\n");
}

/** The calls that `spellCalls` wrote. Undefined for other text. */
export function callsSpelledIn(text: string): ToolCall[] | undefined {
  const lines = text.split("\n").map((line) => /^(.+?)\((\{.*\})\)$/s.exec(line) ?? []);
  const calls = lines.map(([, name = "", written = ""]) => ({ name, arguments: written }));
  return calls.every(({ name }) => name !== "") ? calls : undefined;
}

export class CallVote {
  private readonly rootOf = memoize((tool: string) => new Field(this.structureOf(tool)));

  constructor(private readonly structureOf: (tool: string) => Structure) {}

  key(calls: Calls): string {
    const keys = [...calls].map(([name, all]) => [name, all.map((value) => this.rootOf(name).keyWithin(value)).sort()]);
    return JSON.stringify(keys);
  }

  /** The voters' values are `Calls`, all of the same tools. */
  count(voters: readonly Voter[]): Count {
    const names = [...((voters[0] as Voter).value as Calls).keys()];
    return together(names.map((name) => [name, this.countTool(name, voters)]));
  }

  private countTool(name: string, voters: readonly Voter[]): Count {
    const item = this.rootOf(name);
    const lists = voters.map((voter) => ({ ...voter, value: (voter.value as Calls).get(name) as unknown[] }));
    if (lists.some(({ value }) => value.length > 1)) return countList(lists, { item, isOrdered: false, isBare: true });
    const only = lists.map((voter) => ({ ...voter, value: voter.value[0] }));
    // With no arguments there is nothing more to agree on.
    return only.every(({ value }) => item.key(value) === "{}") ? together([]) : countField(item, only);
  }
}
