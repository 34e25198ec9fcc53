/** The options that say where a model runs and how it samples. A model in `thinkfold.json` takes some of them too. */

import type { EngineOptions } from "../../models/embedded/launch.js";
import { DEVICES } from "../../models/embedded/native/packages.js";
import { DIALECT_NAMES, SERVER_DEFAULTS, type ServerOptions } from "../../models/remote/options.js";
import { fitsRows, namesIn, type OptionTable } from "../../options/row.js";
import { between, isText, numberWhere, oneOf, type Rule, rule, TEXT, wholeNumber } from "../../options/rules.js";
import type { Prices } from "../../runtime/usage.js";
import { isObject } from "../../support/json-value.js";
import { pick } from "../../support/pick.js";

export const SAMPLING_HEADING = "Sampling (default: the model's own advice):";

/** The doors that choose their own model. The AI SDK's middleware wraps one, whose provider has its own options. */
export const UNWRAPPED = ["solve", "ask", "eval", "serve", "provider"] as const;
const REMOTE = { scope: UNWRAPPED, group: "A remote model:" } as const;
const ENGINE = { scope: ["ask", "eval", "serve"], group: "Engine:" } as const;
const SAMPLING = { scope: [...UNWRAPPED, "middleware"], group: SAMPLING_HEADING, shapesSamples: true } as const;

const SECONDS = numberWhere("a number of seconds above 0 and at most 86400", (value) => value > 0 && value <= 86_400);
const DIALECT = oneOf(DIALECT_NAMES);

const matches = (pattern: RegExp) => (value: unknown) => typeof value === "string" && pattern.test(value);

/** A password in the URL would reach messages and stored runs. */
function isPlainUrl(value: unknown): boolean {
  const url = typeof value === "string" && URL.canParse(value) ? new URL(value) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && url.username === "" && url.password === "";
}

const isDialect = (value: unknown): boolean => DIALECT.accepts(isObject(value) ? (value.extends ?? "generic") : value);

export const SERVER_ROWS = {
  baseUrl: {
    ...REMOTE,
    rule: rule<string>("an http or https URL with no password, such as http://localhost:8000/v1", isPlainUrl),
    flag: "<url>",
    help: "a server, such as http://localhost:8000/v1; --model is then its name for the model",
    helpAt: { serve: "an upstream, such as http://localhost:8000/v1; a request may name any of its models" },
    isSecret: true,
  },
  apiKey: {
    ...REMOTE,
    rule: rule<string>("a key of printable ASCII characters", matches(/^\s*[!-~]*\s*$/)),
    isSecret: true,
  },
  apiKeyEnv: {
    ...REMOTE,
    rule: rule<string>("the name of an environment variable, not the key itself", matches(/^[A-Za-z_]\w*$/)),
    help: "the variable that holds its key (default: a known provider's own)",
    isSecret: true,
  },
  dialect: {
    ...REMOTE,
    rule: {
      ...DIALECT,
      ...rule<ServerOptions["dialect"]>(`${DIALECT.wanted}, or an object that extends one`, isDialect),
    } as Rule<ServerOptions["dialect"]>,
    help: "recognised when absent",
  },
  lensModel: {
    ...REMOTE,
    rule: rule<string>("an embedded model's name", isText),
    flag: "<model>",
    help: "a local copy of the model, which brings think and self-certainty",
  },
  maxRequests: {
    ...REMOTE,
    scope: [...UNWRAPPED, "middleware"],
    rule: wholeNumber(1, 65_536),
    help: `in flight at once (default: ${SERVER_DEFAULTS.maxRequests})`,
  },
  retries: {
    ...REMOTE,
    rule: wholeNumber(0, 100),
    help: `for a request that fails (default: ${SERVER_DEFAULTS.retries})`,
  },
  timeout: {
    ...REMOTE,
    rule: SECONDS,
    flag: "<s>",
    help: `for a reply's first token (default: ${SERVER_DEFAULTS.timeout})`,
  },
  idleTimeout: {
    ...REMOTE,
    rule: SECONDS,
    flag: "<s>",
    help: `for silence within a reply (default: ${SERVER_DEFAULTS.idleTimeout})`,
  },
} as const satisfies OptionTable & Record<keyof ServerOptions, unknown>;

export const ENGINE_ROWS = {
  device: { ...ENGINE, rule: oneOf(DEVICES), flag: "<device>", help: "where the model runs (default: auto)" },
  threads: { ...ENGINE, rule: wholeNumber(1, 512), help: "CPU threads (default: the usable cores)" },
  cacheTokens: { ...ENGINE, rule: wholeNumber(256, 2 ** 24), help: "size of the KV cache (default: from free memory)" },
} as const satisfies OptionTable & Record<keyof EngineOptions, unknown>;

export const ENGINE_OPTIONS = namesIn(ENGINE_ROWS);

export const SAMPLING_ROWS = {
  /** Default: the model's `generation_config.json`, else 0.7. */
  temperature: {
    ...SAMPLING,
    rule: between(0, 100),
    flag: "<t>",
    help: "0 always takes the likeliest token",
    wire: "temperature",
  },
  /** Default: the model's, else 1 (off). */
  topP: {
    ...SAMPLING,
    rule: numberWhere("a number above 0 and at most 1", (value) => value > 0 && value <= 1),
    flag: "<p>",
    help: "1 is off",
    wire: "top_p",
  },
  /** Default: the model's, else 0 (off). */
  topK: { ...SAMPLING, rule: wholeNumber(0, 1e9), flag: "<k>", help: "0 is off", wire: "top_k" },
  /** Default: the model's, else 0 (off). */
  minP: {
    ...SAMPLING,
    scope: UNWRAPPED,
    rule: between(0, 1),
    flag: "<p>",
    help: "0 is off",
    wire: "min_p",
    isPerCall: true,
  },
} as const satisfies OptionTable;

const PRICE = { rule: numberWhere("a number of at least 0", (value) => value >= 0) };

function isPrices(value: unknown): boolean {
  const { prompt, generated } = isObject(value) ? value : {};
  const rows = { prompt: PRICE, generated: PRICE, verifier: PRICE, cached: PRICE, cacheWrite: PRICE };
  return prompt !== undefined && generated !== undefined && fitsRows(rows, value);
}

const UNNAMED_PRICES = ["prompt", "generated", "verifier"];

function parsePrices(text: string): object {
  const entries = text.split(",").map((part, place): [string, number] => {
    const [, name = UNNAMED_PRICES[place] ?? "", amount = ""] = /^\s*(?:(\w+)=)?(.*)$/.exec(part) ?? [];
    return [name, amount.trim() === "" ? Number.NaN : Number(amount)];
  });
  const prices = Object.fromEntries(entries);
  if (isPrices(prices) && Object.keys(prices).length === entries.length) return prices;
  throw new Error("Give two or three prices, such as 0.15,0.60, and then any of cached=0.015,cacheWrite=0.19.");
}

export const PRICES = rule<Prices>(
  "prices for a million tokens, each at least 0: prompt, generated and, if you like, verifier, cached and cacheWrite",
  isPrices,
  parsePrices,
);

const NAMED_MODEL_ROWS = {
  ...SERVER_ROWS,
  name: { rule: TEXT },
  sampling: { rule: rule("sampling settings", (value) => fitsRows(SAMPLING_ROWS, value)) },
  prices: { rule: PRICES },
  group: { rule: TEXT },
};

/** A name, a loaded model, or a `NamedModel`. */
export function isModelChoice(value: unknown): boolean {
  if (!isObject(value)) return isText(value);
  return value.name !== undefined && fitsRows(NAMED_MODEL_ROWS, pick(value, namesIn(NAMED_MODEL_ROWS)));
}
