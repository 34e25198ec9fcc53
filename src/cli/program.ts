/** The commands and their flags. Each command's code loads only when it runs, which keeps `--help` quick. */
import { createRequire } from "node:module";
import { Command } from "commander";
import { oneLine } from "../core/errors.js";
import { REASONING_EFFORTS } from "../core/prompt.js";
import { DEVICES } from "../models/local/native/packages.js";
import { DEFAULT_MODEL, DEFAULT_STRATEGY } from "../solve/defaults.js";
import { strategyHelp } from "../strategies/describe.js";
import type { AskFlags } from "./ask.js";
import type { DoctorFlags } from "./doctor.js";
import { answerTypeFlag, choicesFlag, numberFlag, switchFlag, wordFlag } from "./flags.js";
import type { GradeFlags } from "./grade.js";

const JSON_HELP = "print one JSON value and nothing else";

function withEngineFlags(command: Command): Command {
  return command
    .optionsGroup("Engine:")
    .addOption(wordFlag("--device <device>", "where the model runs (default: auto)", DEVICES))
    .addOption(numberFlag("--threads <n>", "CPU threads (default: the usable cores)"))
    .addOption(numberFlag("--cache-tokens <n>", "size of the KV cache (default: from free memory)"));
}

function addAsk(program: Command, interruptible: () => AbortSignal): void {
  const ask = program
    .command("ask")
    .description("answer a question")
    .argument("[question]", "read from standard input when absent")
    .option("--model <model>", `a Hugging Face id, a .gguf file or a folder (default: ${DEFAULT_MODEL})`)
    .option("--strategy <spec>", `name[@n][:key=value,...] (default: ${DEFAULT_STRATEGY}; single for long replies)`)
    .addOption(answerTypeFlag())
    .addOption(choicesFlag())
    .option("--system <text>", "a system prompt")
    .addOption(switchFlag("--thinking", "whether a thinking model thinks (default: its own habit)"))
    .addOption(wordFlag("--reasoning-effort <level>", "for a chat template that reads it", REASONING_EFFORTS))
    .addOption(switchFlag("--examples", "worked examples before the question (default: on for small models)"))
    .option("--json", JSON_HELP)
    .option("--explain", "show each sample's scores and fate")
    .option("--html <file>", "also write a page with each sample's deep tokens and a heat map of its layers")
    .optionsGroup("Limits:")
    .addOption(numberFlag("--max-tokens <n>", "for one sample"))
    .addOption(numberFlag("--max-total-tokens <n>", "for all that the question generates"))
    .addOption(numberFlag("--max-seconds <s>", "for the question, loading aside"))
    .optionsGroup("Sampling (default: the model's own advice):")
    .addOption(numberFlag("--temperature <t>", "0 always takes the likeliest token"))
    .addOption(numberFlag("--top-p <p>", "1 is off"))
    .addOption(numberFlag("--top-k <k>", "0 is off"))
    .addOption(numberFlag("--min-p <p>", "0 is off"))
    .addOption(numberFlag("--seed <n>", "repeats a run (default: random)"));
  withEngineFlags(ask)
    .addHelpText("after", () => `\n${strategyHelp()}`)
    .action(async (question: string | undefined, flags: AskFlags) => {
      await (await import("./ask.js")).ask(question, flags, interruptible);
    });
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

  program
    .command("grade")
    .description("grade a file of replies against their gold answers")
    .argument("<file>", "CSV, TSV, JSON or JSON Lines, with the columns response and answer")
    .addOption(answerTypeFlag())
    .addOption(choicesFlag())
    .option("--response-column <name>", "the column of replies (default: response)")
    .option("--answer-column <name>", "the column of gold answers (default: answer)")
    .option("--json", JSON_HELP)
    .action(async (file: string, flags: GradeFlags) => (await import("./grade.js")).grade(file, flags));

  const doctor = program
    .command("doctor")
    .description("check this machine, and say how to add GPU support")
    .option("--model <model>", "also load this model and time a few tokens, downloading it if need be")
    .option("--json", JSON_HELP);
  withEngineFlags(doctor).action(async (flags: DoctorFlags) => {
    await (await import("./doctor.js")).doctor(flags, interruptible());
  });

  return program;
}
