import { InputError } from "../support/errors.js";
import { asFlag } from "../support/suggest.js";

/** A flag that would be ignored must not seem to have had a say. `question` is ask's argument. */
export function refuseAny(given: Record<string, unknown>, problem: string): void {
  const name = Object.keys(given).find((key) => given[key] !== undefined);
  if (name !== undefined)
    throw new InputError("bad-option", `${name === "question" ? "A question" : asFlag(name)} ${problem}.`);
}
