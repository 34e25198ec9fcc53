/** Plain `tune`: one policy of all that its sources allow, for `auto`, for `direct` or for both. */

import type { ModelNames } from "../../session/named-model.js";
import { POLICY_VERSION } from "../../session/policy-file.js";
import type { PolicyFile } from "../../strategies/policy-content.js";
import { InputError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import { readLabelRows } from "./label-rows.js";
import { type TuneOptions, type Tuning, tune } from "./tune.js";
import { type LabelTuning, tuneLabels } from "./tune-labels.js";

export interface TunedPolicy {
  file: PolicyFile;
  auto?: Tuning;
  labels?: LabelTuning;
}

function ofAuto(auto: Tuning): PolicyFile & { about: object } {
  const about = { ...pick(auto, ["pools", "target"]), heldOut: pick(auto.heldOut, ["accuracy", "tokens", "gain"]) };
  return { version: POLICY_VERSION, ...auto.policy, tunedOn: auto.tunedOn, about };
}

/** A policy has one list of what it holds for, so each of its parts must hold for all of that. */
function isSameUse({ pools, tunedOn }: Tuning, { tunedOn: own }: LabelTuning): boolean {
  const isSameModel = pools.every(({ model }) => own.models.includes(model));
  return isSameModel && String([...tunedOn.tasks].sort()) === String([...own.tasks].sort());
}

export async function tunePolicy(
  sources: readonly string[],
  options: TuneOptions,
  names: ModelNames,
): Promise<TunedPolicy> {
  const { rows, hasVotes } = await readLabelRows(sources);
  const labels = rows.length > 0 ? tuneLabels(rows, options, names) : undefined;
  // A target is one for `auto`, which says what it lacks.
  if (labels && !hasVotes && (options.tokens ?? options.accuracy) === undefined) {
    if (typeof labels === "string") throw new InputError("bad-file", labels);
    const about = { labels: labels.heldOut };
    return { file: { version: POLICY_VERSION, labels: labels.correction, tunedOn: labels.tunedOn, about }, labels };
  }
  const auto = await tune(sources, options, names);
  const file = ofAuto(auto);
  if (!labels) return { file, auto };
  if (typeof labels !== "string" && isSameUse(auto, labels)) {
    const about = { ...file.about, labels: labels.heldOut };
    return { file: { ...file, labels: labels.correction, about }, auto, labels };
  }
  const reason =
    typeof labels === "string" ? labels : "The pools are of other models or tasks. Tune it on a run of its own.";
  return { file, auto: { ...auto, warnings: [...auto.warnings, `direct was not tuned. ${reason}`] } };
}
