/** The flags of `thinkfold tune`. */
import type { Command } from "commander";
import { CONFIG_HELP, JSON_HELP } from "./flag-groups.js";
import { answerTypeFlag, choicesFlag, encodingFlag, numberFlag } from "./flags.js";
import type { TuneFlags } from "./tune.js";

const DEFAULT_POLICY_FILE = "thinkfold-policy.json";

export function addTune(program: Command, interruptible: () => AbortSignal): void {
  program
    .command("tune")
    .description("fit auto to recorded samples, and write a policy for --policy")
    .argument("<pool...>", "a run folder, or a pool's file")
    .addOption(numberFlag("--tokens <n>", "a budget: the tokens that a question may generate on average"))
    .addOption(numberFlag("--accuracy <share>", "or a target, from 0 to 1 (default: neither, and the usual effort)"))
    .option("--out <file>", `the policy (default: ${DEFAULT_POLICY_FILE})`)
    .option("--model <name>", "the pools' model as you will name it, where they give another name or none")
    .option("--json", JSON_HELP)
    .optionsGroup("Testing:")
    .addOption(numberFlag("--folds <n>", "parts of the questions, each held out in turn (default: 5)"))
    .addOption(numberFlag("--shuffles <n>", "orders of each question's samples (default: 4 to 100, by the questions)"))
    .addOption(numberFlag("--limit <n>", "a seeded random subset of each pool"))
    .addOption(numberFlag("--seed <n>", "for --limit, the folds and the shuffles (default: 0)"))
    .optionsGroup("Scoring, as for replay:")
    .option("--scorer <scorer>", "default: the run's own")
    .option("--verifier <name>", "whose recorded scores to use, where a run has several (default: the latest)")
    .option("--exact", "compare answers as strings and let every string vote")
    .addOption(answerTypeFlag())
    .addOption(choicesFlag())
    .option("--allow-unsandboxed", "run model-written code unconfined where no sandbox works")
    .option("--config <file>", CONFIG_HELP)
    .addOption(encodingFlag())
    .action(async (pools: string[], flags: Partial<TuneFlags>) =>
      (await import("./tune.js")).tuneCommand(pools, { out: DEFAULT_POLICY_FILE, ...flags }, interruptible()),
    );
}
