/** The options that only a server has. The others are in session/options/table.ts. `--help` loads this file. */

import { grouped, type OptionTable, rowsAt } from "../options/row.js";
import { BOOLEAN, between, NAMES, oneOf, STRING, TEXT, wholeNumber } from "../options/rules.js";
import { MODEL_HELP, OPTIONS } from "../session/options/table.js";
import { MAX_SAMPLES } from "../strategies/definition.js";
import { omit } from "../support/pick.js";
import { CONCURRENCY, KEY_VARIABLE, RECORD_DEFAULTS, SERVE_DEFAULTS, UPSTREAM_REQUESTS } from "./defaults.js";

const { host, port, maxN, maxBody, queue, keepAlive, drain } = SERVE_DEFAULTS;
const AT_WORK = `${CONCURRENCY.embedded} on embedded models, ${CONCURRENCY.upstream} on upstreams`;

/** Those that the server takes as they are. */
export const SERVE_OPTIONS = {
  strategy: {
    rule: STRING,
    flag: "<spec>",
    help: "for a request that names none (default: none, which passes it through)",
  },
  requestLog: {
    rule: oneOf(["all", "failed"] as const),
    flag: "<which>",
    help: "the requests that get a line of JSON on stderr: all (default) or failed",
  },
  ...grouped("Recording:", {
    record: { rule: TEXT, flag: "<file>", help: "keep requests there, prompts and all, for eval --match" },
    recordShare: {
      rule: between(0.000001, 1),
      flag: "<share>",
      help: `of the requests, drawn at random (default: ${RECORD_DEFAULTS.share})`,
    },
    recordLimit: {
      rule: between(0.001, 256),
      flag: "<MiB>",
      help: `the file's size at which recording stops (default: ${RECORD_DEFAULTS.limit})`,
    },
  }),
  ...grouped("Access:", {
    host: { rule: STRING, flag: "<host>", help: `any but loopback needs a key (default: ${host})` },
    port: { rule: wholeNumber(0, 65_535), flag: "<port>", help: `0 takes a free one (default: ${port})` },
    apiKey: {
      rule: STRING,
      flag: "<key>",
      help: `what clients must send; never sent upstream (default: $${KEY_VARIABLE})`,
      isSecret: true,
    },
    allowHost: { rule: NAMES, help: "a name by which clients reach it, or *" },
    allowOrigin: { rule: NAMES, flag: "<origin>", help: "a site whose pages may call it, or *" },
    allowMediaUrls: { rule: BOOLEAN, help: "let a request give the upstream an image's http URL to fetch" },
    allowCode: { rule: BOOLEAN, help: "let critic and reflexion run model-written code, in the sandbox" },
  }),
  ...grouped("Load:", {
    maxN: { rule: wholeNumber(1, MAX_SAMPLES), help: `samples for one request (default: ${maxN})` },
    maxBody: { rule: between(0.001, 256), flag: "<MiB>", help: `a request's size (default: ${maxBody})` },
    concurrency: { rule: wholeNumber(1, 65_536), help: `requests at work at once (default: ${AT_WORK})` },
    queue: { rule: wholeNumber(0, 1e6), help: `requests that may wait; the next gets a 429 (default: ${queue})` },
    keepAlive: {
      rule: between(0.01, 3600),
      flag: "<s>",
      help: `between a stream's keep-alives (default: ${keepAlive})`,
    },
    drain: { rule: between(0, 86_400), flag: "<s>", help: `for requests to finish after SIGTERM (default: ${drain})` },
  }),
} as const satisfies OptionTable;

export const SERVE_ROWS = {
  model: { rule: NAMES, flag: "<model>", help: MODEL_HELP },
  verifier: { rule: NAMES, flag: "<verifier>", help: "one that requests may use; the first is the default" },
  ...SERVE_OPTIONS,
  // Here apiKey is the clients' key, and not the upstream's.
  ...omit(rowsAt(OPTIONS, "serve"), ["apiKey"]),
  maxRequests: { ...OPTIONS.maxRequests, help: `in flight at once (default: ${UPSTREAM_REQUESTS})` },
} as const satisfies OptionTable;
