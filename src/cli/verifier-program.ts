/** The commands under `thinkfold verifier`. */
import { type Command, Option } from "commander";
import { DEFAULT_MODEL } from "../session/defaults.js";
import { DEFAULT_LABELS, SELECTIONS, TRAINING_DEFAULTS } from "../training/defaults.js";
import {
  addEngineFlags,
  addSamplingFlags,
  addServerFlags,
  CONFIG_HELP,
  examplesFlag,
  JSON_HELP,
  repeatable,
  SAMPLING_HEADING,
  thinkingFlag,
} from "./flag-groups.js";
import { encodingFlag, goldListsFlag, numberFlag, wordFlag } from "./flags.js";
import { addVerifierEval, FIT_THRESHOLD_HELP } from "./verifier-eval-program.js";
import type { TrainFlags } from "./verifier-train.js";

const LABELLERS = `Labellers:
  outcome              whether the final answer is right; free
  existing             the file's own step labels, revealed one at a time; free
  mixed                a step label where there is one, else the outcome; free
  rollouts[@K]         K completions from each step (default: 8)
  bisect[@K]           the same, by binary search
  judge:MODEL          a model names the first wrong step
  judges:A,B,C         several do, and vote
  consensus[@K]:MODEL  kept only where a judge and rollouts agree`;

function addTrain(parent: Command, interruptible: () => AbortSignal): void {
  const usual = (name: keyof typeof TRAINING_DEFAULTS): string => `(default: ${TRAINING_DEFAULTS[name]})`;
  const command = parent
    .command("train")
    .description("train a probe on a model's hidden states, from few labels")
    .argument("<data...>", "questions with answers, worked solutions, a folder of such files, or an eval's --out")
    .option("--model <model>", `writes the samples and rollouts (default: ${DEFAULT_MODEL})`)
    .option("--backbone <model>", "the embedded model whose states are read (default: --model)")
    .option("--out <folder>", "gets the probe, and keeps what was paid for (default: thinkfold-verifiers/DATA)")
    .option("--config <file>", CONFIG_HELP)
    .addOption(encodingFlag())
    .option("--json", JSON_HELP)
    .optionsGroup("Data:")
    .addOption(goldListsFlag())
    .addOption(numberFlag("--limit <n>", "a seeded subset of each training file's problems"))
    .addOption(repeatable("--test <data>", "to measure the probe on; its problems are never trained on"))
    .addOption(numberFlag("--holdout <share>", `of the problems, to measure on without --test ${usual("holdout")}`))
    .option("--fit-threshold", FIT_THRESHOLD_HELP)
    .addOption(numberFlag("--seed <n>", `for the samples, the split and the heads ${usual("seed")}`))
    .optionsGroup("Labels:")
    .addOption(repeatable("--labeller <spec>", "see below (default: whichever free one fits)"))
    .option("--labels <n|p%>", `the most solutions to label (default: all if that is free, else ${DEFAULT_LABELS})`)
    .addOption(numberFlag("--label-tokens <n>", "the most tokens that labelling may generate"))
    .addOption(wordFlag("--selection <how>", "which solutions (default: active, under a budget)", SELECTIONS))
    .addOption(
      numberFlag("--random-share <share>", `of active labels that are drawn at random ${usual("randomShare")}`),
    )
    .addOption(numberFlag("--delta-pred <p>", `a step less sure than this is uncertain ${usual("deltaPred")}`))
    .addOption(numberFlag("--delta-std <s>", `so is one whose heads differ by more ${usual("deltaStd")}`))
    .option("--compare", "also label at random and label everything, and chart score against cost")
    .addOption(numberFlag("--seeds <n>", `runs of each curve of --compare ${usual("seeds")}`))
    .optionsGroup("Probe:")
    .addOption(numberFlag("--heads <n>", `an even number ${usual("heads")}`))
    .addOption(numberFlag("--diversity <weight>", `how hard each head is held to its start ${usual("diversity")}`))
    .addOption(
      new Option("--layers <i,j>", "counted from 0 (default: two, a little past the middle)").argParser((text) =>
        text.split(",").map((layer) => (layer.trim() === "" ? Number.NaN : Number(layer))),
      ),
    )
    .optionsGroup(SAMPLING_HEADING)
    .addOption(numberFlag("--samples <n>", `for each question ${usual("samples")}`))
    .addOption(numberFlag("--max-tokens <n>", "for one sample or rollout"));
  addSamplingFlags(command, "above 0, or every sample is the same").addOption(thinkingFlag()).addOption(examplesFlag());
  addServerFlags(command);
  addEngineFlags(command);
  command.addHelpText("after", `\n${LABELLERS}`).action(async (data: string[], flags: TrainFlags) => {
    await (await import("./verifier-train.js")).trainCommand(data, flags, interruptible());
  });
}

export function addVerifier(program: Command, interruptible: () => AbortSignal): void {
  const verifier = program.command("verifier").description("train a step verifier, or measure one");
  addTrain(verifier, interruptible);
  addVerifierEval(verifier, interruptible);
}
