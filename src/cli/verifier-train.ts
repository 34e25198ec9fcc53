/** The command `verifier train`. */

import { join } from "node:path";
import type { EngineOptions } from "../models/embedded/launch.js";
import { SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import { checkOptions } from "../options/row.js";
import { modelSource } from "../session/models.js";
import { ENGINE_OPTIONS, ENGINE_ROWS } from "../session/options/model-rows.js";
import { omit, pick } from "../support/pick.js";
import { printable, printableLines } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import type { TrainingOptions } from "../training/option-rows.js";
import type { TrainingEvent } from "../training/options.js";
import { train } from "../training/train.js";
import { chosenModel, readConfig } from "./config.js";
import { folderName } from "./output-file.js";
import { Progress } from "./progress.js";
import { showTrained } from "./show-trained.js";

export interface TrainFlags extends TrainingOptions, EngineOptions, ServerOptions {
  model?: string;
  backbone?: string;
  out?: string;
  config?: string;
  json?: boolean;
}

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
    process.stderr.write(`${printable(event.text)}\n`);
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
      process.stderr.write(`Samples and labels are kept in ${printable(folder)}; the same command resumes.\n`);
      return folder;
    },
  ).finally(() => progress.clear());

  const { curves } = trained;
  const report = curves && join(folder, "report.html");
  if (curves) await (await import("../report/write.js")).writeAnnotationReport([curves], folder);
  const text = json ? printable(JSON.stringify({ ...trained, report })) : printableLines(showTrained(trained, report));
  process.stdout.write(`${text}\n`);
}
