/** Which model answers a request, and by which strategy. */
import { usesCritic } from "../../session/correction-tools.js";
import { STRATEGIES } from "../../strategies/registry.js";
import type { ChosenStrategy } from "../../strategies/spec.js";
import { badField, blaming } from "../api-error.js";
import { allowedStrategy } from "../caps.js";
import type { Catalogue, Served } from "../catalogue.js";
import { NO_STRATEGY } from "../defaults.js";
import type { ServeSettings } from "../settings.js";
import type { ChatRequest } from "./fields.js";

export interface ChatTarget {
  served: Served;
  /** Absent where the request asks for none. */
  strategy: ChosenStrategy | undefined;
  /** Present where the strategy has a use for the server's critic. */
  critic: Served | undefined;
  /** The field that named the strategy. */
  param: string;
}

const NAMES = new Set([NO_STRATEGY, ...STRATEGIES.map(({ name }) => name)]);

/** Splits `cons@8/owner/name`. A model's exact id comes first, as an owner may share a strategy's name. */
async function splitName(name: string, catalogue: Catalogue): Promise<{ spec?: string; id: string }> {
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

export async function targetOf(
  request: ChatRequest,
  inPath: string | undefined,
  catalogue: Catalogue,
  settings: ServeSettings,
): Promise<ChatTarget> {
  const { model = "", strategy: outer, thinkfold } = request;
  if (outer !== undefined && thinkfold.strategy !== undefined && outer !== thinkfold.strategy) {
    throw badField("strategy", "strategy and thinkfold.strategy differ. Send one of them.");
  }
  const { spec: inName, id } = await splitName(model, catalogue);
  const sources = { strategy: outer, "thinkfold.strategy": thinkfold.strategy, model: inName, path: inPath };
  const [param = "strategy", spec = settings.strategy ?? NO_STRATEGY] =
    Object.entries(sources).find(([, given]) => given !== undefined) ?? [];
  const isNone = spec.trim().toLowerCase() === NO_STRATEGY;
  const served = await catalogue.find(id);
  const allowed = (): ChosenStrategy => allowedStrategy(spec, settings, request.n, served.remote !== undefined);
  const strategy = isNone ? undefined : blaming(param, allowed);
  const critic = strategy && usesCritic(strategy) ? catalogue.critic : undefined;
  return { served, strategy, critic, param };
}
