/** `/v1/models`: each model, and then each strategy that it can run as `cons@8/MODEL`, so that chat apps offer them. */

import { refusalOf } from "../runtime/extend-options.js";
import type { ModelTraits } from "../runtime/model.js";
import { type Cascade, isStageModel, type Stage } from "../strategies/cascade/stages.js";
import { STRATEGIES } from "../strategies/registry.js";
import { abilitiesFor, type ChosenStrategy } from "../strategies/spec.js";
import { InputError } from "../support/errors.js";
import { verifierTraitsOf } from "../verifiers/traits.js";
import { allowedStrategy } from "./caps.js";
import type { Catalogue, Served } from "./catalogue.js";
import { isEquippedFor } from "./correction-options.js";
import type { OpenSettings } from "./settings.js";
import { usualStrategyFor } from "./target.js";

/** A router lists hundreds of models. Any of them takes a prefix, listed or not. */
const MAX_PREFIXED = 12;

/** The most that a server offers, for a model that was not asked. */
const ANY_SERVER: ModelTraits = { name: "", sampling: {}, signals: ["logprob", "topConfidence"], warnings: [] };

const created = Math.floor(Date.now() / 1000);

/** Each strategy at its usual size, or at the largest that the caps allow. */
function offeredStrategies(settings: OpenSettings): ChosenStrategy[] {
  return STRATEGIES.flatMap(({ name, size, family, tunable }) => {
    const most = family === "budget" ? Math.floor((settings.session.maxTokens ?? Infinity) / 2) : settings.maxN;
    try {
      const strategy = allowedStrategy(size && !tunable ? `${name}@${Math.min(size.default, most)}` : name, settings);
      return isEquippedFor(strategy, settings) ? [strategy] : [];
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  });
}

export function modelEntry(id: string, thinkfold: object): object {
  return { id, object: "model", created, owned_by: "thinkfold", thinkfold };
}

async function prefixed(
  { name: id, model }: Served,
  strategies: ChosenStrategy[],
  mayAsk: boolean,
  signal: AbortSignal,
): Promise<object[]> {
  // A server that is down is still listed: a request to it will say what is wrong.
  const traits = mayAsk ? await verifierTraitsOf(model, signal).catch(() => ANY_SERVER) : ANY_SERVER;
  const keeps = ({ stages, policy }: ChosenStrategy): boolean =>
    !stages || isStageModel(policy?.cascade as Cascade, stages.at(-1) as Stage, id);
  return strategies
    .filter(keeps)
    .filter((strategy) => refusalOf(abilitiesFor(strategy), traits) === undefined)
    .map(({ spec, definition }) =>
      modelEntry(`${spec}/${id}`, { model: id, strategy: spec, summary: definition?.summary }),
    );
}

/** With `only`, it lists that model alone, and so may ask it what it can do. */
export async function listModels(
  catalogue: Catalogue,
  settings: OpenSettings,
  signal: AbortSignal,
  only?: string,
): Promise<object> {
  const listed = await catalogue.listed().catch((error: unknown) => {
    if (catalogue.named.size === 0) throw error;
    return [];
  });
  const ids = [...new Set([...catalogue.named.keys(), ...listed])].filter((id) => id === (only ?? id));
  const strategies = offeredStrategies(settings);
  // Asking what a model can do makes some servers load it.
  const mayAsk = (id: string): boolean => ids.length === 1 || catalogue.named.has(id);
  const withStrategies = await Promise.all(
    ids.slice(0, MAX_PREFIXED).map(async (id) => prefixed(await catalogue.find(id), strategies, mayAsk(id), signal)),
  );
  const plain = ids.map((id) => modelEntry(id, { model: id, strategy: usualStrategyFor(id, settings) ?? null }));
  return { object: "list", data: [...plain, ...withStrategies.flat()] };
}
