import { InputError } from "../support/errors.js";
import { asFlag, quote } from "../support/suggest.js";

export type Settings = Record<string, unknown>;

function show(value: unknown): string {
  if (value === undefined) return "not set";
  return typeof value === "string" ? quote(value) : JSON.stringify(value);
}

/** Names each setting that differs, or is undefined when none does. */
export function differences(was: Settings, now: Settings): string | undefined {
  const changed = Object.keys({ ...was, ...now }).filter(
    (name) => JSON.stringify(was[name]) !== JSON.stringify(now[name]),
  );
  return (
    changed.map((name) => `${asFlag(name)} (was ${show(was[name])}, now ${show(now[name])})`).join(", ") || undefined
  );
}

export function refuseChanges(was: Settings, now: Settings, where: string): void {
  const changed = differences(was, now);
  if (changed === undefined) return;
  throw new InputError(
    "bad-option",
    `${where} was made with another ${changed}. Use the same, or choose another --out.`,
  );
}
