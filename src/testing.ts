import { type Script, ScriptedModel, type ScriptedOptions } from "./models/scripted.js";
import { handleFor, type ModelHandle } from "./session/handles.js";
import { InputError } from "./support/errors.js";

export type { Script, ScriptContext, ScriptedOptions, ScriptedReply } from "./models/scripted.js";

export interface TestModel extends ModelHandle {
  /** Every token that it has made, over all questions. */
  readonly generatedTokens: number;
}

/** A model for tests: it replies from a script, one word a token, and loads and downloads nothing. */
export function scriptedModel(script: Script, options?: ScriptedOptions): TestModel {
  if (typeof script !== "function" && !(Array.isArray(script) && script.length > 0)) {
    throw new InputError("bad-option", "scriptedModel() takes a non-empty array of replies, or a function.");
  }
  const model = new ScriptedModel(script, options);
  return handleFor(model, {
    name: "scripted",
    get generatedTokens() {
      return model.generatedTokens;
    },
  });
}
