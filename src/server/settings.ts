import type { EngineOptions } from "../models/embedded/launch.js";
import type { NamedModel } from "../session/named-model.js";
import type { SolveOptions } from "../session/options.js";
import type { VerifierChoice } from "../session/verifiers.js";

/** What the operator decides. `SERVE_DEFAULTS` has the usual values. */
export interface ServeSettings {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** The key that clients must send. */
  apiKey?: string | undefined;
  allowHost?: readonly string[] | undefined;
  allowOrigin?: readonly string[] | undefined;
  /** A request may hold an image's http or https URL, which the upstream then fetches. */
  allowMediaUrls?: boolean | undefined;
  /** The first is for a request that names none. */
  models: readonly NamedModel[];
  /** The server that gets every other model's name. */
  upstream?: NamedModel | undefined;
  engine?: EngineOptions | undefined;
  /** By the names that a request may use. The first is for a request that names none. */
  verifiers?: ReadonlyMap<string, VerifierChoice> | undefined;
  /** Writes the corrections' critiques. A request cannot name it as its model. */
  critic?: NamedModel | undefined;
  /** A correction may run model-written code, in the sandbox. */
  allowCode?: boolean | undefined;
  /** For a request that names none. */
  strategy?: string | undefined;
  /** The most samples that one request may ask for. */
  maxN: number;
  /** In MiB. */
  maxBody: number;
  concurrency?: number | undefined;
  /** The most requests that may wait. */
  queue: number;
  /** Seconds between a stream's comments. */
  keepAlive: number;
  /** Seconds that requests get to finish once the server is told to stop. */
  drain: number;
  /** For what a request leaves unsaid. The limits among them are ceilings too. */
  options: SolveOptions;
  /** For the operator's eyes. It is never given a prompt or a key. */
  log(line: string): void;
}
