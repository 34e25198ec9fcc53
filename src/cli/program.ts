/** The commands and their flags. Each command's code loads only when it runs, which keeps `--help` quick. */

import { createRequire } from "node:module";
import { Command } from "commander";
import { EVAL_ROWS, REPLAY_ROWS } from "../eval/option-rows.js";
import { grouped } from "../options/row.js";
import { SERVE_ROWS } from "../server/option-rows.js";
import { strategyHelp } from "../strategies/describe.js";
import { oneLine } from "../support/errors.js";
import type { AskFlags } from "./ask.js";
import * as own from "./command-rows.js";
import type { DoctorFlags } from "./doctor.js";
import type { ReportFlags } from "./eval.js";
import { addFlags, COMMON_ROWS, GENERAL, JSON_ROW } from "./flags.js";
import type { GradeFlags } from "./grade.js";
import type { ServeFlags } from "./serve.js";

const LABELLERS = `Labellers:
  outcome              whether the final answer is right; free
  existing             the file's own step labels, revealed one at a time; free
  mixed                a step label where there is one, else the outcome; free
  rollouts[@K]         K completions from each step (default: 8)
  bisect[@K]           the same, by binary search
  judge:MODEL          a model names the first wrong step
  judges:A,B,C         several do, and vote
  consensus[@K]:MODEL  kept only where a judge and rollouts agree`;

type Handler<Flags> = (inputs: string[], flags: Flags, signal: AbortSignal) => Promise<void>;
/** The action of a command that takes a list of inputs, and can be interrupted. */
type Lazily = <Flags>(load: () => Promise<Handler<Flags>>) => (inputs: string[], flags: Flags) => Promise<void>;

function addVerifier(program: Command, lazily: Lazily): void {
  const verifier = program.command("verifier").description("train a step verifier, or measure one");
  addFlags(verifier.command("train"), own.TRAIN_ROWS)
    .description("train a probe on a model's hidden states, from few labels")
    .argument("<data...>", "questions with answers, worked solutions, a folder of such files, or an eval's --out")
    .addHelpText("after", `\n${LABELLERS}`)
    .action(lazily(async () => (await import("./verifier-train.js")).trainCommand));

  const evaluate = verifier
    .command("eval")
    .description("measure a verifier: ProcessBench's F1, and its effect on the choice of an answer")
    .argument("<data...>", "a file of solutions, a folder of such files, a pool or a run folder")
    .requiredOption("--verifier <verifier>", "self:MODEL, judge:MODEL, prm:MODEL, a probe's .safetensors or a module")
    .action(lazily(async () => (await import("./verifier-eval.js")).verifierEval));
  addFlags(evaluate, own.VERIFIER_EVAL_ROWS);
  evaluate.options.find(({ long }) => long === "--fit-threshold")?.conflicts("threshold");
}

export function buildProgram(interruptible: () => AbortSignal): Command {
  const lazily: Lazily = (load) => async (inputs, flags) => (await load())(inputs, flags, interruptible());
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

  addFlags(program.command("ask"), { ...own.ASK_ROWS, ...own.QUESTION_ROWS, ...COMMON_ROWS, ...own.INPUT_ROWS }, "ask")
    .description("answer a question, or a file of them")
    .argument("[question]", "read from standard input when absent")
    .addHelpText("after", () => `\n${strategyHelp(false)}`)
    .action(async (question: string | undefined, flags: AskFlags) =>
      (await import("./ask.js")).ask(question, flags, interruptible),
    );

  addFlags(program.command("eval"), { ...EVAL_ROWS, ...own.DRY_RUN_ROWS, ...COMMON_ROWS }, "eval")
    .description("show which strategy pays on questions with known answers")
    .argument("<data...>", "a CSV, TSV, JSON, JSON Lines, Parquet or .xlsx file, a benchmark such as gsm8k, or demo")
    .addHelpText("after", () => `\n${strategyHelp(true)}`)
    .action(lazily(async () => (await import("./eval.js")).evalCommand));

  addFlags(program.command("replay"), grouped(GENERAL, { ...REPLAY_ROWS, ...COMMON_ROWS }), "replay")
    .description("compare strategies on recorded samples, with no model")
    .argument("<pool...>", "a pool's file, or a run folder")
    .action(lazily(async () => (await import("./eval.js")).replayCommand));

  addFlags(program.command("report"), own.REPORT_ROWS)
    .description("write one report from run folders, such as a run's shards")
    .argument("<folder...>", "the --out of an eval, a replay or a verifier train --compare")
    .action(async (folders: string[], flags: ReportFlags) => (await import("./eval.js")).reportCommand(folders, flags));

  addFlags(program.command("tune"), own.TUNE_ROWS)
    .description("write a policy from recordings: a tuned auto or direct, or with --match a cheaper cascade")
    .argument("<pool...>", "a run folder, or a pool's file")
    .action(lazily(async () => (await import("./tune.js")).tuneCommand));

  addVerifier(program, lazily);

  const json = { ...JSON_ROW, help: "once it listens, print { url } and nothing else" };
  addFlags(program.command("serve"), { ...SERVE_ROWS, ...COMMON_ROWS, json }, "serve")
    .description("serve the strategies through OpenAI's and Anthropic's APIs, with a playground")
    .addHelpText("after", () => `\n${strategyHelp(false)}`)
    .action(async (flags: ServeFlags) => (await import("./serve.js")).serve(flags));

  addFlags(program.command("grade"), own.GRADE_ROWS)
    .description("grade a file of replies against their gold answers")
    .argument("<file>", "CSV, TSV, JSON, JSON Lines, Parquet or .xlsx, with the columns response and answer")
    .action(async (file: string, flags: GradeFlags) => (await import("./grade.js")).grade(file, flags));

  addFlags(program.command("doctor"), own.DOCTOR_ROWS)
    .description("check this machine, or with --base-url which strategies a server can run")
    .action(async (flags: DoctorFlags) => (await import("./doctor.js")).doctor(flags, interruptible()));

  return program;
}
