/** The checks of an evaluation's options. They need no data and no model. */

import { parseScorerSpec } from "../datasets/scorers/spec.js";
import { checkOptions, type Spell } from "../options/row.js";
import { withTunedSettings } from "../session/cascade-settings.js";
import { checkAnswerOptions, checkHasServer } from "../session/options/conflicts.js";
import { policyOf } from "../session/policy-file.js";
import { checkPrompts } from "../strategies/correction/wording.js";
import { badOption, checking } from "../support/errors.js";
import { EVAL_ROWS, type EvaluateOptions, REPLAY_ROWS, type ReplayOptions } from "./option-rows.js";
import { parseShard } from "./plan/subset.js";

export function checkEvaluateOptions(options: EvaluateOptions, spell: Spell = String): void {
  checkOptions(EVAL_ROWS, options, spell);
  checkHasServer(options, spell);
  checkAnswerOptions(options, spell);
  const { scorer, prompts, shard } = options;
  if (scorer !== undefined) checking("scorer", () => parseScorerSpec(scorer));
  if (prompts !== undefined) checking("prompts", () => checkPrompts(prompts));
  if (shard !== undefined) checking("shard", () => parseShard(shard));
}

/** Every row is asked as a cascade's questions were, so that they can be compared with it. */
export function withPolicySettings(options: EvaluateOptions): EvaluateOptions {
  return withTunedSettings(options, policyOf(options.policy)?.cascade?.settings);
}

export function checkReplayOptions(options: ReplayOptions, spell: Spell = String): void {
  checkOptions(REPLAY_ROWS, options, spell);
  const { scorer, exact } = options;
  if (scorer === undefined) return;
  checking("scorer", () => parseScorerSpec(scorer));
  if (exact) throw badOption("exact", `${spell("exact")} is a scorer of its own. Drop it or ${spell("scorer")}.`);
}
