/** The flags that several commands share. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { SCORERS } from "../datasets/scorers/names.js";
import { DEVICES } from "../models/embedded/native/packages.js";
import { DIALECT_NAMES, SERVER_DEFAULTS } from "../models/remote/options.js";
import { REASONING_EFFORTS } from "../runtime/prompt.js";
import { answerTypeFlag, choicesFlag, encodingFlag, numberFlag, switchFlag, wordFlag } from "./flags.js";

export const JSON_HELP = "print one JSON value and nothing else";
export const CONFIG_HELP = "names for models (default: thinkfold.json, if there is one)";

export function repeatable(flags: string, help: string): Option {
  return new Option(flags, `${help}; repeat it for more`).argParser((value, earlier: string[] = []) => [
    ...earlier,
    value,
  ]);
}

export function addEngineFlags(command: Command): void {
  command
    .optionsGroup("Engine:")
    .addOption(wordFlag("--device <device>", "where the model runs (default: auto)", DEVICES))
    .addOption(numberFlag("--threads <n>", "CPU threads (default: the usable cores)"))
    .addOption(numberFlag("--cache-tokens <n>", "size of the KV cache (default: from free memory)"));
}

export function addServerFlags(command: Command): void {
  const { maxRequests, retries, timeout, idleTimeout } = SERVER_DEFAULTS;
  command
    .optionsGroup("A remote model:")
    .option("--base-url <url>", "a server, such as http://localhost:8000/v1; --model is then its name for the model")
    .option("--api-key-env <name>", "the variable that holds its key (default: a known provider's own)")
    .addOption(wordFlag("--dialect <name>", "recognised when absent", DIALECT_NAMES))
    .option("--lens-model <model>", "a local copy of the model, which brings think and self-certainty")
    .addOption(numberFlag("--max-requests <n>", `in flight at once (default: ${maxRequests})`))
    .addOption(numberFlag("--retries <n>", `for a request that fails (default: ${retries})`))
    .addOption(numberFlag("--timeout <s>", `for a reply's first token (default: ${timeout})`))
    .addOption(numberFlag("--idle-timeout <s>", `for silence within a reply (default: ${idleTimeout})`));
}

export const verifierFlag = (): Option =>
  new Option(
    "--verifier <verifier>",
    "for auto and search: self, judge:MODEL, prm:MODEL, a probe's .safetensors or a module",
  );

export const unsandboxedFlag = (): Option =>
  new Option("--allow-unsandboxed", "run model-written code unconfined where no sandbox works");

export function addCorrectionFlags(command: Command): Command {
  return command
    .optionsGroup("Correction:")
    .option("--critic <model>", "writes the critiques and verdicts (default: the model itself)")
    .addOption(repeatable("--corpus <path>", "a file or folder to search (default: the question's own context)"))
    .option("--search <module>", "searches in its place: the default export maps a query to passages")
    .option("--prompts <file>", "a JSON object of your own prompts, by name");
}

export const policyFlag = (): Option => new Option("--policy <file>", "for auto: a file that tune wrote");

export const pricesFlag = (): Option =>
  new Option("--prices <prompt,generated>", "for a million tokens; a third is for verifier tokens").argParser(
    parsePrices,
  );

export const thinkingFlag = (): Option =>
  switchFlag("--thinking", "whether a thinking model thinks (default: off for the default model, else its own habit)");

export const examplesFlag = (): Option =>
  switchFlag("--examples", "worked examples before the question (default: on for small models)");

export const SAMPLING_HEADING = "Sampling (default: the model's own advice):";

export function addSamplingFlags(command: Command, temperatureHelp: string): Command {
  return command
    .addOption(numberFlag("--temperature <t>", temperatureHelp))
    .addOption(numberFlag("--top-p <p>", "1 is off"))
    .addOption(numberFlag("--top-k <k>", "0 is off"))
    .addOption(numberFlag("--min-p <p>", "0 is off"));
}

export function addSampleFlags(command: Command, seedHelp: string): void {
  command
    .optionsGroup("Prompt:")
    .addOption(answerTypeFlag())
    .addOption(choicesFlag())
    .option("--system <text>", "a system prompt")
    .addOption(thinkingFlag())
    .addOption(wordFlag("--reasoning-effort <level>", "for a chat template that reads it", REASONING_EFFORTS))
    .addOption(examplesFlag())
    .optionsGroup("Limits:")
    .addOption(numberFlag("--max-tokens <n>", "for one sample"))
    .addOption(numberFlag("--max-total-tokens <n>", "for all that a question generates"))
    .addOption(numberFlag("--max-seconds <s>", "for a question, loading aside"))
    .addOption(numberFlag("--max-cost <amount>", "for the whole command, in the currency of --prices"));
  command.optionsGroup(SAMPLING_HEADING);
  addSamplingFlags(command, "0 always takes the likeliest token").addOption(numberFlag("--seed <n>", seedHelp));
}

export function addRowFlags(command: Command): void {
  command
    .option("--template <text>", "the question's text, with {column} places")
    .option("--question-column <name>", "default: found by its usual names")
    .option("--id-column <name>", "default: id, else a hash of the question")
    .addOption(numberFlag("--concurrency <n>", "questions at once (default: enough to fill a batch)"));
}

function parsePrices(text: string): Record<string, number | undefined> {
  const all = text.split(",").map((part) => (part.trim() === "" ? Number.NaN : Number(part)));
  if (all.length < 2 || all.length > 3 || !all.every((price) => price >= 0)) {
    throw new InvalidArgumentError("Give two or three prices, such as 0.15,0.60.");
  }
  const [prompt, generated, verifier] = all;
  return { prompt, generated, verifier };
}

export const marginFlag = (): Option =>
  numberFlag("--margin <points>", "the loss that the verdict accepts for a cheaper strategy (default: 2)");

export function addComparisonFlags(command: Command): void {
  command
    .addOption(
      repeatable(
        "--strategy <spec>",
        "may sweep: cons@1..16, budget@64,128 (default: single, cons@4,8, adaptive@8, auto)",
      ),
    )
    .addOption(policyFlag())
    .option("--baseline <spec>", "what each change is measured from (default: single, or a correction's draft)")
    .addOption(marginFlag())
    .addOption(numberFlag("--limit <n>", "a seeded random subset of each dataset"))
    .addOption(numberFlag("--shuffles <n>", "orders of each question's samples; 1 is the recorded one (default: 32)"))
    .option("--scorer <scorer>", `${SCORERS.join(", ")}, or a JavaScript module (default: the dataset's own)`)
    .addOption(pricesFlag())
    .addOption(unsandboxedFlag())
    .option("--config <file>", CONFIG_HELP)
    .addOption(encodingFlag())
    .option("--json", JSON_HELP);
}
