import { createRequire } from "node:module";
import type { Validator } from "@cfworker/json-schema";
import type { JsonSchema } from "../../runtime/prompt.js";
import { InputError } from "../../support/errors.js";
import { faultFrom, issuesOf } from "./fault.js";
import { inTime } from "./in-time.js";
import { type Checked, checkOnThread, MAX_ERRORS, MAX_VALIDATION_SECONDS } from "./validator-thread.js";

export interface Check {
  /** Undefined for a value that fits. The value must be manageable. */
  faultOf(value: unknown): string | undefined;
  /** Does the work of `faultOf` ahead, on another thread. */
  prepare?(value: unknown): Promise<void>;
}

/** For a schema that `checkJsonSchema` gave. */
export function validatorFor(schema: JsonSchema, subject: string): Check {
  const schemaText = JSON.stringify(schema);
  const faults = new Map<string, string | undefined>();
  let validator: Validator | undefined;
  /** One value at a time, so that many samples take one thread, and none is checked once one has failed. */
  let queue = Promise.resolve();

  function note(text: string, checked: Checked): void {
    if ("errors" in checked) {
      faults.set(text, checked.errors.length === 0 ? undefined : faultFrom(issuesOf(checked.errors)));
      return;
    }
    const { name, message } = checked.failure;
    // The validator cannot name a key that holds half a surrogate pair.
    if (name === "URIError") faults.set(text, "A property's name is not valid Unicode.");
    else throw new InputError("bad-option", `${subject} cannot be checked (${message.slice(0, 200)}). Simplify it.`);
  }

  /** For text that no model has just written: a recording's, or that of the caller's own strategy. */
  function checkHere(value: unknown): Checked {
    // Required, not imported: nothing can be awaited here, and most runs never come this way.
    const library: { Validator: typeof Validator } = createRequire(import.meta.url)("@cfworker/json-schema");
    try {
      return inTime(MAX_VALIDATION_SECONDS, () => {
        validator ??= new library.Validator(schema, "2020-12", false);
        return { errors: validator.validate(value).errors.slice(0, MAX_ERRORS) };
      });
    } catch (error) {
      return { failure: error as Error };
    }
  }

  return {
    faultOf(value) {
      const text = JSON.stringify(value);
      if (!faults.has(text)) note(text, checkHere(value));
      return faults.get(text);
    },
    prepare(value) {
      const text = JSON.stringify(value);
      queue = queue.then(async () => {
        if (!faults.has(text)) note(text, await checkOnThread(schemaText, text));
      });
      return queue;
    },
  };
}
