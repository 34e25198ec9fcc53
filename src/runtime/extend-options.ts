import { InputError, ThinkfoldError } from "../support/errors.js";
import { quote, suggestion } from "../support/suggest.js";
import type { ExtendOptions } from "./branch.js";
import { MAX_TOP_TOKENS, SIGNAL_DEFAULTS } from "./measures.js";
import type { Ability, ModelTraits, Sampling } from "./model.js";

const KNOWN = [
  "maxTokens",
  "stop",
  "stepEnd",
  "until",
  "thoughtOnly",
  "together",
  "sampling",
  "signals",
  "signalSettings",
];

export function misuse(message: string): ThinkfoldError {
  return new ThinkfoldError("bad-strategy", message);
}

function checkNames(options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) throw misuse(`extend() has no option ${quote(unknown)}. ${suggestion(unknown, known)}`);
}

/** Users write strategies, so a bad value must fail here, by name, and not deep in the engine. */
export function checkExtendOptions(options: ExtendOptions, sampling: Sampling, traits: ModelTraits): void {
  checkNames(options, KNOWN);
  checkNames(options.sampling ?? {}, Object.keys(sampling));
  checkNames(options.signalSettings ?? {}, Object.keys(SIGNAL_DEFAULTS));
  const { maxTokens = 0, stop = [], signals = [] } = options;
  if (!(maxTokens >= 0) || Math.floor(maxTokens) !== maxTokens) {
    throw misuse(`extend() needs maxTokens to be a whole number of at least 0, not ${maxTokens}.`);
  }
  if (!Array.isArray(stop) || stop.some((text) => typeof text !== "string" || text === "")) {
    throw misuse("extend() needs stop to be an array of non-empty strings.");
  }
  if (options.stepEnd !== undefined && (typeof options.stepEnd !== "string" || options.stepEnd === "")) {
    throw misuse("extend() needs stepEnd to be a non-empty string.");
  }
  if (options.until !== undefined && typeof options.until !== "function") {
    throw misuse("extend() needs until to be a function. To end at a string, use stop.");
  }
  if (!Array.isArray(signals)) throw misuse("extend() needs signals to be an array of names.");
  const { temperature, topP, topK, minP } = sampling;
  const valid = Number.isFinite(temperature) && temperature >= 0 && topP > 0 && topP <= 1 && minP >= 0 && minP <= 1;
  if (!valid || !Number.isInteger(topK) || topK < 0) {
    throw misuse("extend() needs temperature ≥ 0, topP in (0, 1], minP in [0, 1] and a whole topK ≥ 0.");
  }
  const { g = SIGNAL_DEFAULTS.g, rho = SIGNAL_DEFAULTS.rho, k = SIGNAL_DEFAULTS.k } = options.signalSettings ?? {};
  if (!(g > 0 && g < 1 && rho > 0 && rho <= 1 && Number.isInteger(k) && k >= 1 && k <= MAX_TOP_TOKENS)) {
    throw misuse(`extend() needs g in (0, 1), rho in (0, 1] and a whole k from 1 to ${MAX_TOP_TOKENS}.`);
  }
  checkAbilities(signals, traits);
}

/** Why the model cannot serve these needs, with the fix; undefined when it can. */
export function refusalOf(needs: readonly Ability[], traits: ModelTraits): string | undefined {
  const missing = needs.find((need) =>
    need === "continuation" ? traits.continues === false : !traits.signals.includes(need),
  );
  if (missing === undefined) return undefined;
  const lack = missing === "continuation" ? "cannot continue a reply" : `does not offer the signal ${quote(missing)}`;
  const why = traits.lacks?.[missing];
  return `${traits.name} ${lack}. ${why ? `${why} Or use` : "Use"} a strategy that needs none, such as cons.`;
}

export function checkAbilities(needs: readonly Ability[], traits: ModelTraits): void {
  const refusal = refusalOf(needs, traits);
  if (refusal !== undefined) throw new InputError("unsupported", refusal);
}
