import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import type { EngineOptions } from "../models/embedded/launch.js";
import { SERVER_OPTIONS } from "../models/remote/options.js";
import { KEY_VARIABLE, SERVE_DEFAULTS, UPSTREAM_REQUESTS } from "../server/defaults.js";
import { RunningServer } from "../server/server.js";
import type { ServeSettings } from "../server/settings.js";
import { between, checkAgainst, checkEngineOptions, checkSolveOptions, wholeNumber } from "../session/check.js";
import { ENGINE_OPTIONS } from "../session/models.js";
import { modelSource, type NamedModel } from "../session/named-model.js";
import type { SolveOptions } from "../session/options.js";
import { loadedPolicy, policyOf } from "../session/policy-file.js";
import { fitToModel } from "../session/policy-fit.js";
import { type LoadedVerifier, verifierHandle } from "../session/verifiers.js";
import { MAX_SAMPLES } from "../strategies/definition.js";
import { InputError, oneLine } from "../support/errors.js";
import { omit, pick } from "../support/pick.js";
import { asFlag } from "../support/suggest.js";
import { chosenModel, readConfig } from "./config.js";
import { type AidFlags, readAids } from "./correction-flags.js";
import { Progress } from "./progress.js";

const RULES = {
  port: wholeNumber(0, 65_535),
  maxN: wholeNumber(1, MAX_SAMPLES),
  maxBody: between(0.001, 256),
  concurrency: wholeNumber(1, 65_536),
  queue: wholeNumber(0, 1e6),
  keepAlive: between(0.01, 3600),
  drain: between(0, 86_400),
};
const NUMBERS = Object.keys(RULES) as (keyof typeof RULES)[];
const OWN = [...NUMBERS, "host", "strategy", "allowHost", "allowOrigin", "allowMediaUrls", "allowCode"] as const;
const STOP_SIGNALS = ["SIGTERM", "SIGINT"] as const;
/** V8 lets garbage reach four times the live heap. A server's live heap is small, so collecting sooner is cheap. */
const HEAP_GROWTH = "--heap-growing-percent=30";

export interface ServeFlags
  extends Omit<SolveOptions, "model" | "verifier" | "strategy" | keyof AidFlags>,
    AidFlags,
    EngineOptions,
    Partial<Pick<ServeSettings, (typeof OWN)[number]>> {
  model?: string[];
  verifier?: string[];
  config?: string;
  json?: boolean;
}

const log = (line: string): void => void process.stderr.write(`thinkfold: ${oneLine(line)}\n`);

function clientsKey(flag: string | undefined): string | undefined {
  const key = flag ?? (process.env[KEY_VARIABLE]?.trim() || undefined);
  if (key === undefined || /^[!-~]+$/.test(key)) return key;
  const source = flag === undefined ? KEY_VARIABLE : "--api-key";
  throw new InputError("bad-option", `${source} must be one or more printable ASCII characters, with no space.`);
}

/** A library's few requests at once would hold a busy server back. */
function forServing(named: NamedModel): NamedModel {
  return named.baseUrl === undefined ? named : { ...named, maxRequests: named.maxRequests ?? UPSTREAM_REQUESTS };
}

async function settingsOf(flags: ServeFlags): Promise<ServeSettings> {
  // Here apiKey is the clients' key, so it is taken out before anything is read as the upstream's settings.
  const { apiKey, model = [], verifier = [], config, ...rest } = omit(flags, ["critic", "prompts", "json"]);
  checkAgainst(RULES, pick(rest, NUMBERS), asFlag);
  const engine = pick(rest, ENGINE_OPTIONS);
  checkEngineOptions(engine, asFlag);
  const server = pick({ ...rest, apiKey: undefined }, SERVER_OPTIONS);
  const options: SolveOptions = omit({ ...rest, apiKey: undefined }, [...OWN, ...ENGINE_OPTIONS, ...SERVER_OPTIONS]);
  const names = await readConfig(config, { ...server, encoding: flags.encoding });
  const aids = await readAids(flags, names);
  options.prompts = aids.prompts;
  options.policy = loadedPolicy(options.policy);
  const upstream = server.baseUrl === undefined ? undefined : forServing(names(""));
  if (upstream?.lensModel !== undefined && model.length !== 1) {
    throw new InputError("bad-option", "--lens-model is a copy of one model. Name that one with --model.");
  }
  const chosen = model.length === 0 && !upstream ? [undefined] : model;
  // With several models, a server's flags need not apply to each.
  const flagsOfEach = model.length > 1 && !upstream ? {} : server;
  const models = chosen.map((name) => forServing(chosenModel(names, name, flagsOfEach)));
  for (const { prices } of upstream ? [upstream, ...models] : models) checkSolveOptions({ prices, ...options }, asFlag);
  // Among several models the policy may be for one, so there each request is checked.
  const [only] = models.length === 1 ? models : [];
  if (typeof only?.model === "string" && only.model !== "")
    fitToModel(policyOf(options.policy), [only.model, only.name]);
  const verifiers = new Map<string, LoadedVerifier>();
  for (const spec of verifier) verifiers.set(spec, await verifierHandle(spec, modelSource(names, engine)));
  return {
    ...SERVE_DEFAULTS,
    ...pick(rest, OWN),
    apiKey: clientsKey(apiKey),
    models,
    upstream: upstream && omit(upstream, ["lensModel"]),
    engine,
    verifiers,
    critic: aids.critic && forServing(aids.critic),
    options,
    log,
  };
}

/** The first signal drains, and a second cuts what is left. */
export async function serve(flags: ServeFlags): Promise<void> {
  const settings = await settingsOf(flags);
  setFlagsFromString(HEAP_GROWTH);
  const stop = new AbortController();
  const progress = new Progress();
  let server: RunningServer | undefined;
  for (const signal of STOP_SIGNALS) process.on(signal, () => (stop.signal.aborted ? server?.cut() : stop.abort()));
  // A log's reader may go away, and the clients are still there.
  process.stderr.on("error", () => {});
  try {
    server = await RunningServer.start(settings, { signal: stop.signal, onEvent: progress.onEvent });
  } catch (error) {
    if (stop.signal.aborted) return;
    throw error;
  } finally {
    progress.clear();
  }
  const { url } = server;
  const greeting = `Listening on ${url}, where the playground is. The base URL for clients is ${url}/v1`;
  process.stdout.write(`${flags.json ? JSON.stringify({ url }) : greeting}\n`);

  if (!stop.signal.aborted) await once(stop.signal, "abort");
  if (server.busy > 0) log(`Finishing ${server.busy} more within ${settings.drain} s. Signal again to stop now.`);
  await server.drain();
}
