/** The options that only a server has. The others are in session/options/table.ts. `--help` loads this file. */

import { type OptionTable, rowsAt } from "../options/row.js";
import { BOOLEAN, between, isListOf, rule, STRING, wholeNumber } from "../options/rules.js";
import { MODEL_HELP, OPTIONS } from "../session/options/table.js";
import { MAX_SAMPLES } from "../strategies/definition.js";
import { omit } from "../support/pick.js";
import { CONCURRENCY, KEY_VARIABLE, SERVE_DEFAULTS, UPSTREAM_REQUESTS } from "./defaults.js";

const { host, port, maxN, maxBody, queue, keepAlive, drain } = SERVE_DEFAULTS;
const AT_WORK = `${CONCURRENCY.embedded} on embedded models, ${CONCURRENCY.upstream} on upstreams`;

const NAMES = rule<readonly string[]>("a list of names", (value) => isListOf(value, STRING.accepts, 0));
const ACCESS = { group: "Access:" } as const;
const LOAD = { group: "Load:", flag: "<n>" } as const;

/** Those that the server takes as they are. */
export const SERVE_OPTIONS = {
  strategy: {
    rule: STRING,
    flag: "<spec>",
    help: "for a request that names none (default: none, which passes it through)",
  },
  host: { ...ACCESS, rule: STRING, flag: "<host>", help: `any but loopback needs a key (default: ${host})` },
  port: { ...ACCESS, rule: wholeNumber(0, 65_535), flag: "<port>", help: `0 takes a free one (default: ${port})` },
  apiKey: {
    ...ACCESS,
    rule: STRING,
    flag: "<key>",
    help: `what clients must send; never sent upstream (default: $${KEY_VARIABLE})`,
    isSecret: true,
  },
  allowHost: { ...ACCESS, rule: NAMES, flag: "<name>", repeats: true, help: "a name by which clients reach it, or *" },
  allowOrigin: {
    ...ACCESS,
    rule: NAMES,
    flag: "<origin>",
    repeats: true,
    help: "a site whose pages may call it, or *",
  },
  allowMediaUrls: {
    ...ACCESS,
    rule: BOOLEAN,
    flag: "",
    help: "let a request give the upstream an image's http URL to fetch",
  },
  allowCode: {
    ...ACCESS,
    rule: BOOLEAN,
    flag: "",
    help: "let critic and reflexion run model-written code, in the sandbox",
  },
  maxN: { ...LOAD, rule: wholeNumber(1, MAX_SAMPLES), help: `samples for one request (default: ${maxN})` },
  maxBody: { ...LOAD, rule: between(0.001, 256), flag: "<MiB>", help: `a request's size (default: ${maxBody})` },
  concurrency: { ...LOAD, rule: wholeNumber(1, 65_536), help: `requests at work at once (default: ${AT_WORK})` },
  queue: {
    ...LOAD,
    rule: wholeNumber(0, 1e6),
    help: `requests that may wait; the next gets a 429 (default: ${queue})`,
  },
  keepAlive: {
    ...LOAD,
    rule: between(0.01, 3600),
    flag: "<s>",
    help: `between a stream's keep-alives (default: ${keepAlive})`,
  },
  drain: {
    ...LOAD,
    rule: between(0, 86_400),
    flag: "<s>",
    help: `for requests to finish after SIGTERM (default: ${drain})`,
  },
} as const satisfies OptionTable;

export const SERVE_ROWS = {
  model: { rule: NAMES, flag: "<model>", repeats: true, help: MODEL_HELP },
  verifier: {
    rule: NAMES,
    flag: "<verifier>",
    repeats: true,
    help: "one that requests may use; the first is the default",
  },
  ...SERVE_OPTIONS,
  // Here apiKey is the clients' key, and not the upstream's.
  ...omit(rowsAt(OPTIONS, "serve"), ["apiKey"]),
  maxRequests: { ...OPTIONS.maxRequests, help: `in flight at once (default: ${UPSTREAM_REQUESTS})` },
} as const satisfies OptionTable;
