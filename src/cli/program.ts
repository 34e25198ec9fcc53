/** The commands and their flags. Each command's code loads only when it runs, which keeps `--help` quick. */
import { createRequire } from "node:module";
import { Command } from "commander";
import { DEFAULT_MODEL, DEFAULT_STRATEGY } from "../session/defaults.js";
import { strategyHelp } from "../strategies/describe.js";
import { oneLine } from "../support/errors.js";
import type { AskFlags } from "./ask.js";
import type { DoctorFlags } from "./doctor.js";
import type { EvalFlags, ReplayFlags, ReportFlags } from "./eval.js";
import {
  addComparisonFlags,
  addCorrectionFlags,
  addEngineFlags,
  addRowFlags,
  addSampleFlags,
  addServerFlags,
  CONFIG_HELP,
  JSON_HELP,
  marginFlag,
  policyFlag,
  pricesFlag,
  repeatable,
  unsandboxedFlag,
  verifierFlag,
} from "./flag-groups.js";
import {
  answerTypeFlag,
  choicesFlag,
  encodingFlag,
  fieldsFlag,
  goldListsFlag,
  numberFlag,
  schemaFlag,
} from "./flags.js";
import type { GradeFlags } from "./grade.js";
import { addServe } from "./serve-program.js";
import { addTune } from "./tune-program.js";
import { addVerifier } from "./verifier-program.js";

const MODEL_HELP = `a Hugging Face id, a .gguf file, a folder or a configured name (default: ${DEFAULT_MODEL})`;

function addAsk(program: Command, interruptible: () => AbortSignal): void {
  const ask = program
    .command("ask")
    .description("answer a question, or a file of them")
    .argument("[question]", "read from standard input when absent")
    .option("--model <model>", MODEL_HELP)
    .option("--strategy <spec>", `name[@n][:key=value,...] (default: ${DEFAULT_STRATEGY}; single for long replies)`)
    .addOption(policyFlag())
    .addOption(verifierFlag())
    .addOption(pricesFlag())
    .addOption(schemaFlag())
    .addOption(fieldsFlag())
    .option("--explain", "show each sample's scores and fate")
    .option("--html <file>", "also write a page with each sample's deep tokens and a heat map of its layers")
    .option("--config <file>", CONFIG_HELP)
    .addOption(encodingFlag())
    .option("--json", JSON_HELP);
  addSampleFlags(ask, "repeats a run (default: random; 0 with --input)");
  ask
    .optionsGroup("A file of questions:")
    .option("--input <file>", "CSV, TSV, JSON, JSON Lines or Parquet")
    .option("--out <file>", "the rows with their answers, as .csv, .jsonl or .json; the same command resumes")
    .option("--overwrite", "replace --out even if it was edited or holds other rows; stored answers are kept");
  addRowFlags(ask);
  addCorrectionFlags(ask).addOption(unsandboxedFlag());
  addServerFlags(ask);
  addEngineFlags(ask);
  ask
    .addHelpText("after", () => `\n${strategyHelp(false)}`)
    .action(async (question: string | undefined, flags: AskFlags) => {
      await (await import("./ask.js")).ask(question, flags, interruptible);
    });
}

function addEval(program: Command, interruptible: () => AbortSignal): void {
  const command = program
    .command("eval")
    .description("show which strategy pays on questions with known answers")
    .argument("<data...>", "a CSV, TSV, JSON, JSON Lines or Parquet file, a benchmark such as gsm8k, or demo")
    .addOption(repeatable("--model <model>", MODEL_HELP))
    .addOption(repeatable("--reference <model>", "a model to compare with, run greedily only"))
    .addOption(schemaFlag())
    .addOption(fieldsFlag())
    .addOption(verifierFlag());
  addComparisonFlags(command);
  command
    .option("--out <folder>", "keeps the samples and gets the report (default: thinkfold-runs/DATA)")
    .option("--shard <I/N>", "run one of N parts of the questions; report merges them")
    .addOption(numberFlag("--max-question-cost <amount>", "for each strategy on each question; all then run live"))
    .option("--dry-run", "show the data as it was understood and the worst-case bill, and load no model")
    .optionsGroup("Data:")
    .option("--answer-column <name>", "default: found by its usual names")
    .addOption(goldListsFlag());
  addRowFlags(command);
  addSampleFlags(command, "for the samples, --limit and the shuffles (default: 0)");
  addCorrectionFlags(command).addOption(
    numberFlag("--vote <n>", "samples for the plain vote that is set beside a correction; 0 makes none (default: 8)"),
  );
  addServerFlags(command);
  addEngineFlags(command);
  command
    .addHelpText("after", () => `\n${strategyHelp(true)}`)
    .action(async (data: string[], flags: EvalFlags) =>
      (await import("./eval.js")).evalCommand(data, flags, interruptible()),
    );
}

function addReplayAndReport(program: Command, interruptible: () => AbortSignal): void {
  const replay = program
    .command("replay")
    .description("compare strategies on recorded samples, with no model")
    .argument("<pool...>", "a pool's file, or a run folder");
  addComparisonFlags(replay);
  replay
    .option("--verifier <name>", "whose recorded scores to use, where a run has several (default: the latest)")
    .option("--exact", "compare answers as strings and let every string vote, as published replays do")
    .addOption(answerTypeFlag())
    .addOption(choicesFlag())
    .addOption(numberFlag("--seed <n>", "for --limit and the shuffles (default: 0)"))
    .option("--out <folder>", "also write a report there")
    .action(async (pools: string[], flags: ReplayFlags) =>
      (await import("./eval.js")).replayCommand(pools, flags, interruptible()),
    );

  program
    .command("report")
    .description("write one report from run folders, such as a run's shards")
    .argument("<folder...>", "the --out of an eval, a replay or a verifier train --compare")
    .option("--out <file>", "the page (default: report.html, inside the folder if there is only one)")
    .addOption(marginFlag())
    .option("--json", JSON_HELP)
    .action(async (folders: string[], flags: ReportFlags) => (await import("./eval.js")).reportCommand(folders, flags));
}

export function buildProgram(interruptible: () => AbortSignal): Command {
  const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };
  const program = new Command("thinkfold")
    .description("More right answers per token from a language model.")
    .version(version)
    .exitOverride()
    .configureOutput({
      outputError(message, write) {
        const advice = message.includes("too many arguments") ? " Put quotes around text that has spaces." : "";
        write(`thinkfold: ${oneLine(message.replace(/^error: /, "").trim())}${advice}\n`);
      },
    });

  addAsk(program, interruptible);
  addEval(program, interruptible);
  addReplayAndReport(program, interruptible);
  addTune(program, interruptible);
  addVerifier(program, interruptible);
  addServe(program, MODEL_HELP);

  program
    .command("grade")
    .description("grade a file of replies against their gold answers")
    .argument("<file>", "CSV, TSV, JSON or JSON Lines, with the columns response and answer")
    .addOption(answerTypeFlag())
    .addOption(choicesFlag())
    .option("--response-column <name>", "the column of replies (default: response)")
    .option("--answer-column <name>", "the column of gold answers (default: answer)")
    .addOption(goldListsFlag())
    .addOption(encodingFlag())
    .option("--json", JSON_HELP)
    .action(async (file: string, flags: GradeFlags) => (await import("./grade.js")).grade(file, flags));

  const doctor = program
    .command("doctor")
    .description("check this machine, or with --base-url which strategies a server can run")
    .option("--model <model>", "also load this model and time a few tokens, downloading it if need be")
    .option("--config <file>", CONFIG_HELP)
    .addOption(encodingFlag())
    .option("--json", JSON_HELP);
  addServerFlags(doctor);
  addEngineFlags(doctor);
  doctor.action(async (flags: DoctorFlags) => {
    await (await import("./doctor.js")).doctor(flags, interruptible());
  });

  return program;
}
