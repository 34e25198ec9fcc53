/** What a run folder keeps of the options, so that a verdict can say how to run its pick. */

import type { ModelNames, NamedModel } from "../../session/named-model.js";
import { type AnyOptions, SAMPLE_SETTINGS } from "../../session/options/table.js";
import { modelsCalledBy, partsOf } from "../../strategies/spec.js";
import { defined, pick } from "../../support/pick.js";
import type { ReplayOptions } from "../option-rows.js";
import { type Setup, setupValue } from "../store/records.js";
import type { StrategyConfig } from "./sweep.js";

const REPEATED = [...SAMPLE_SETTINGS, "fields", "policy", "verifier", "critic", "corpus", "search", "prompts"] as const;

export const RECORDED_SETTINGS = "the prompt and sampling settings that made the samples";

/** No key is kept, and so no part of a URL that could hold one. */
function serverOf({ model, baseUrl, apiKeyEnv, dialect, lensModel }: NamedModel): Record<string, unknown> {
  const url = baseUrl === undefined ? undefined : new URL(baseUrl);
  const name = typeof model === "string" ? model : model.name;
  return defined({
    model: name || undefined,
    baseUrl: url && url.origin + url.pathname,
    apiKeyEnv,
    dialect,
    lensModel,
  });
}

function plainOnes(options: Record<string, unknown>): Setup["options"] {
  const plain = Object.entries(options).filter(([, value]) => setupValue.safeParse(value).success);
  return Object.fromEntries(plain) as Setup["options"];
}

export function setupOf(
  named: NamedModel,
  given: Partial<Record<keyof AnyOptions, unknown>>,
  configs: readonly StrategyConfig[],
  names: ModelNames,
): Setup {
  const all = { ...serverOf(named), ...defined(named.sampling ?? {}), ...pick(given, REPEATED) };
  const options = plainOnes(all);
  const following = configs.filter(({ chosen }) => partsOf(chosen)[0].policy);
  const called = new Set(configs.flatMap(({ chosen }) => modelsCalledBy(chosen)));
  const models = [...called].map((name) => ({ name, ...plainOnes(serverOf(names(name))) }));
  return {
    options,
    models: models.length > 0 ? models : undefined,
    policyFor: given.policy === undefined ? undefined : following.map(({ strategy }) => strategy),
    unlisted: Object.keys(all).filter((name) => !(name in options)),
  };
}

/** A pool does not say how its samples were made, and may not say by which model. */
export function replaySetupOf(
  model: string | undefined,
  { policy, answerType, choices }: ReplayOptions,
  configs: readonly StrategyConfig[],
  names: ModelNames,
): Setup {
  const named = model === undefined ? { name: "", model: "" } : names(model);
  const setup = setupOf(named, { policy, answerType, choices }, configs, names);
  return { ...setup, unlisted: [...setup.unlisted, RECORDED_SETTINGS] };
}
