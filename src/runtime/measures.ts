import type { ExtendOptions } from "./branch.js";
import type { Measures } from "./model.js";

/** The papers' own values: g and rho from Chen et al., k from Fu et al. */
export const SIGNAL_DEFAULTS = { g: 0.5, rho: 0.85, k: 20 } as const;
export const MAX_TOP_TOKENS = 1000;

/** What the model must measure for an extend. `traced` is the lens of a run that is being explained. */
export function measuresFor({ signals = [], signalSettings }: ExtendOptions, traced: Measures["lens"]): Measures {
  const { g = SIGNAL_DEFAULTS.g, rho = SIGNAL_DEFAULTS.rho, k = SIGNAL_DEFAULTS.k } = signalSettings ?? {};
  const everyLayer = signals.includes("divergence");
  const everyLayerUntil = everyLayer ? Number.MAX_SAFE_INTEGER : (traced?.everyLayerUntil ?? 0);
  return {
    named: signals.length > 0 ? signals : undefined,
    topTokens: signals.includes("topConfidence") ? k : undefined,
    lens: everyLayer || signals.includes("deep") ? { g, rho, everyLayerUntil } : traced,
  };
}

/** A strategy's measures with its verifier's. A signal that either names is measured. */
export function combineMeasures(own: Measures, more: Measures | undefined): Measures {
  return {
    ...own,
    ...more,
    named: own.named && more?.named ? [...own.named, ...more.named] : (own.named ?? more?.named),
  };
}
