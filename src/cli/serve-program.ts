/** The flags of `thinkfold serve`. */
import type { Command } from "commander";
import { CONCURRENCY, KEY_VARIABLE, SERVE_DEFAULTS, UPSTREAM_REQUESTS } from "../server/defaults.js";
import { strategyHelp } from "../strategies/describe.js";
import {
  addCorrectionFlags,
  addEngineFlags,
  addSampleFlags,
  addServerFlags,
  CONFIG_HELP,
  policyFlag,
  pricesFlag,
  repeatable,
} from "./flag-groups.js";
import { encodingFlag, numberFlag } from "./flags.js";
import type { ServeFlags } from "./serve.js";

/** Shared flags that mean something else to a server. */
const OWN_HELP: Record<string, string> = {
  "--max-tokens": "for one sample; a request may ask for less",
  "--max-total-tokens": "for all that a request generates",
  "--max-seconds": "for a request, once it has left the queue",
  "--max-cost": "for a request, in the currency of --prices",
  "--base-url": "an upstream, such as http://localhost:8000/v1; a request may name any of its models",
  "--max-requests": `in flight at once (default: ${UPSTREAM_REQUESTS})`,
};

export function addServe(program: Command, modelHelp: string): void {
  const { host, port, maxN, maxBody, queue, keepAlive, drain } = SERVE_DEFAULTS;
  const atWork = `${CONCURRENCY.embedded} on embedded models, ${CONCURRENCY.upstream} on upstreams`;
  const serve = program
    .command("serve")
    .description("serve the strategies through OpenAI's chat API, with a playground")
    .addOption(repeatable("--model <model>", modelHelp))
    .option("--strategy <spec>", "for a request that names none (default: none, which passes it through)")
    .addOption(repeatable("--verifier <verifier>", "one that requests may use; the first is the default"))
    .addOption(policyFlag())
    .addOption(pricesFlag())
    .option("--config <file>", CONFIG_HELP)
    .addOption(encodingFlag())
    .option("--json", "once it listens, print { url } and nothing else")
    .optionsGroup("Access:")
    .option("--host <host>", `any but loopback needs a key (default: ${host})`)
    .addOption(numberFlag("--port <port>", `0 takes a free one (default: ${port})`))
    .option("--api-key <key>", `what clients must send; never sent upstream (default: $${KEY_VARIABLE})`)
    .addOption(repeatable("--allow-host <name>", "a name by which clients reach it, or *"))
    .addOption(repeatable("--allow-origin <origin>", "a site whose pages may call it, or *"))
    .option("--allow-media-urls", "let a request give the upstream an image's http URL to fetch")
    .optionsGroup("Load:")
    .addOption(numberFlag("--max-n <n>", `samples for one request (default: ${maxN})`))
    .addOption(numberFlag("--max-body <MiB>", `a request's size (default: ${maxBody})`))
    .addOption(numberFlag("--concurrency <n>", `requests at work at once (default: ${atWork})`))
    .addOption(numberFlag("--queue <n>", `requests that may wait; the next gets a 429 (default: ${queue})`))
    .addOption(numberFlag("--keep-alive <s>", `between a stream's keep-alives (default: ${keepAlive})`))
    .addOption(numberFlag("--drain <s>", `for requests to finish after SIGTERM (default: ${drain})`));
  addSampleFlags(serve, "for a request that has none (default: random)");
  addCorrectionFlags(serve).option("--allow-code", "let critic and reflexion run model-written code, in the sandbox");
  addServerFlags(serve);
  addEngineFlags(serve);
  for (const option of serve.options) option.description = OWN_HELP[option.long ?? ""] ?? option.description;
  serve
    .addHelpText("after", () => `\n${strategyHelp(false)}`)
    .action(async (flags: ServeFlags) => (await import("./serve.js")).serve(flags));
}
