/** The command `verifier train`. */

import { join } from "node:path";
import { SERVER_OPTIONS } from "../models/remote/options.js";
import { checkOptions, type OptionValuesOf } from "../options/row.js";
import { modelSource } from "../session/models.js";
import { ENGINE_OPTIONS, ENGINE_ROWS } from "../session/options/model-rows.js";
import { omit, pick } from "../support/pick.js";
import { printableLines } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import type { TrainingEvent } from "../training/options.js";
import { train } from "../training/train.js";
import type { TRAIN_ROWS } from "./command-rows.js";
import { chosenModel, readConfig } from "./config.js";
import { folderName } from "./output-file.js";
import { note, print } from "./print.js";
import { Progress } from "./progress.js";
import { showTrained } from "./show-trained.js";

type TrainFlags = Omit<OptionValuesOf<typeof TRAIN_ROWS>, "model"> & { model?: string };

export async function trainCommand(data: string[], flags: TrainFlags, signal: AbortSignal): Promise<void> {
  const { model, backbone, out, config, json, ...rest } = flags;
  const engine = pick(rest, ENGINE_OPTIONS);
  checkOptions(ENGINE_ROWS, engine, asFlag);
  const names = await readConfig(config, rest);
  const chosen = chosenModel(names, model ?? (rest.baseUrl === undefined ? backbone : undefined), rest);
  const generator = model ?? chosen.model;
  let progress = new Progress();
  const onEvent = (event: TrainingEvent): void => {
    if (event.type !== "stage") {
      progress.onEvent(event);
      return;
    }
    progress.clear();
    progress = new Progress(process.stderr, event.counted);
    note(event.text);
  };
  const context = {
    models: modelSource((name) => (name === generator ? chosen : names(name)), engine),
    generator,
    backbone,
    signal,
    onEvent,
  };
  let folder = "";
  const trained = await train(
    data,
    omit(rest, [...ENGINE_OPTIONS, ...SERVER_OPTIONS]),
    { ...context, ...engine },
    (name) => {
      folder = out ?? join("thinkfold-verifiers", folderName(name));
      note(`Samples and labels are kept in ${folder}; the same command resumes.`);
      return folder;
    },
  ).finally(() => progress.clear());

  const { curves } = trained;
  const report = curves && join(folder, "report.html");
  if (curves) await (await import("../report/write.js")).writeAnnotationReport([curves], folder);
  print(json, { ...trained, report }, () => printableLines(showTrained(trained, report)));
}
