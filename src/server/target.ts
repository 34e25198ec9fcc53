/** Which model answers a request, and by which strategy. */

import { CRITIC } from "../runtime/branch.js";
import { isStageModel } from "../strategies/cascade/stages.js";
import { STRATEGIES } from "../strategies/registry.js";
import { type ChosenStrategy, modelsCalledBy } from "../strategies/spec.js";
import { InputError } from "../support/errors.js";
import { allowedStrategy } from "./caps.js";
import type { Catalogue, Served } from "./catalogue.js";
import { NO_STRATEGY } from "./defaults.js";
import type { OpenSettings } from "./settings.js";

export interface ChatTarget {
  served: Served;
  /** Absent where the request asks for none. */
  strategy: ChosenStrategy | undefined;
  /** The other models that the strategy calls: the critic, or those that the operator named. */
  others: ReadonlyMap<string, Served>;
  /** Where the strategy was named. */
  source: "strategy" | "model" | "path";
}

/** Where a request may name its model and its strategy. */
export interface TargetNames {
  /** May begin with a strategy, as in `cons@8/MODEL`. */
  model?: string | undefined;
  strategy?: string | undefined;
  inPath?: string | undefined;
  /** How many answers it wants, which share the cap on samples. */
  n?: number | undefined;
}

const CASCADE = "cascade";

const NAMES = new Set([NO_STRATEGY, ...STRATEGIES.map(({ name }) => name)]);

/** Whether a part of a path is a strategy's spec, and so no part of the route. */
export const namesStrategy = (part: string): boolean => NAMES.has(part.replace(/[@:+%].*/s, "").toLowerCase());

/** Splits `cons@8/owner/name`. A model's exact id comes first, as an owner may share a strategy's name. */
export async function splitName(name: string, catalogue: Catalogue): Promise<{ spec?: string; id: string }> {
  if (catalogue.named.has(name)) return { id: name };
  const [, spec = "", head = "", id = ""] = /^(([^@:+/]*)[^/]*)(?:\/(.*))?$/s.exec(name) ?? [];
  const isNamed = NAMES.has(head.toLowerCase());
  const isSized = /^[a-z-]+@\d{1,7}([:+]|$)/i.test(spec);
  // No model is called so, and the usual request need not wait for the upstream's list.
  if (isNamed && isSized) return { spec, id };
  if (!isNamed && !isSized && id === "") return { id: name };
  if (await catalogue.knows(name)) return { id: name };
  const isMistyped = /^[a-z][^.]*$/i.test(head) && (await catalogue.knows(id));
  return isNamed || isSized || isMistyped ? { spec, id } : { id: name };
}

/** A cascade stands in for the model whose answers it keeps. A client that asks for another gets that one. */
export function usualStrategyFor(model: string, { strategy, session }: OpenSettings): string | undefined {
  const cascade = session.policy?.cascade;
  const last = cascade?.stages.at(-1);
  if (!cascade || !last || (strategy ?? CASCADE).toLowerCase() !== CASCADE) return strategy;
  return isStageModel(cascade, last, model) ? CASCADE : undefined;
}

export async function targetOf(
  { model = "", strategy: inBody, inPath, n }: TargetNames,
  catalogue: Catalogue,
  settings: OpenSettings,
): Promise<ChatTarget> {
  const { spec: inName, id } = await splitName(model, catalogue);
  const source =
    inBody !== undefined ? "strategy" : inName !== undefined ? "model" : inPath !== undefined ? "path" : "strategy";
  const served = await catalogue.find(id);
  const spec = inBody ?? inName ?? inPath ?? usualStrategyFor(served.name, settings) ?? NO_STRATEGY;
  if (spec.trim().toLowerCase() === NO_STRATEGY) return { served, strategy: undefined, others: new Map(), source };
  try {
    const strategy = allowedStrategy(spec, settings, n, served.remote !== undefined);
    const others = modelsCalledBy(strategy).flatMap((name): [string, Served][] => {
      const other = name === CRITIC ? catalogue.critic : catalogue.named.get(name);
      return other ? [[name, other]] : [];
    });
    return { served, strategy, others: new Map(others), source };
  } catch (error) {
    if (error instanceof InputError) error.option = source;
    throw error;
  }
}
