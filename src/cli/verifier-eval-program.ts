/** The flags of `thinkfold verifier eval`. Its code loads only when it runs. */
import { type Command, Option } from "commander";
import { AGGREGATIONS } from "../strategies/search/aggregate.js";
import { addEngineFlags, addServerFlags, CONFIG_HELP, JSON_HELP, pricesFlag } from "./flag-groups.js";
import { encodingFlag, goldListsFlag, numberFlag, wordFlag } from "./flags.js";
import type { VerifierEvalFlags } from "./verifier-eval.js";

const VERIFIER_EVAL_DEFAULTS = {
  threshold: 0.5,
  agg: "last",
  seed: 0,
  concurrency: 8,
  out: "thinkfold-runs/verifier-scores",
} as const;

export const FIT_THRESHOLD_HELP = "for F1, judge each half of the problems at the threshold that suits the other half";

export function addVerifierEval(parent: Command, interruptible: () => AbortSignal): void {
  const { threshold, agg, seed, concurrency, out } = VERIFIER_EVAL_DEFAULTS;
  const fromSteps = AGGREGATIONS.filter((name) => name !== "model");
  const command = parent
    .command("eval")
    .description("measure a verifier: ProcessBench's F1, and its effect on the choice of an answer")
    .argument("<data...>", "a file of solutions, a folder of such files, a pool or a run folder")
    .requiredOption("--verifier <verifier>", "self:MODEL, judge:MODEL, prm:MODEL, a probe's .safetensors or a module")
    .addOption(numberFlag("--threshold <score>", `the first step below it is the error (default: ${threshold})`))
    .addOption(new Option("--fit-threshold", FIT_THRESHOLD_HELP).conflicts("threshold"))
    .addOption(wordFlag("--agg <rule>", `a solution's score from its steps' (default: ${agg})`, fromSteps))
    .addOption(numberFlag("--limit <n>", "a seeded random subset of each file's questions"))
    .addOption(numberFlag("--seed <n>", `for --limit and the intervals (default: ${seed})`))
    .addOption(numberFlag("--concurrency <n>", `solutions at once (default: ${concurrency})`))
    .addOption(goldListsFlag())
    .addOption(pricesFlag())
    .addOption(numberFlag("--max-cost <amount>", "for the whole command, in the currency of --prices"))
    .option("--out <folder>", `keeps the scores; the same command resumes (default: ${out})`)
    .option("--config <file>", CONFIG_HELP)
    .addOption(encodingFlag())
    .option("--json", JSON_HELP);
  addServerFlags(command);
  addEngineFlags(command);
  command.action(async (data: string[], flags: VerifierEvalFlags) =>
    (await import("./verifier-eval.js")).verifierEval(data, { ...VERIFIER_EVAL_DEFAULTS, ...flags }, interruptible()),
  );
}
