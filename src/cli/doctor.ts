import { usableCores } from "../models/embedded/cores.js";
import { type BuildReport, checkBuilds } from "../models/embedded/diagnose.js";
import { EmbeddedModel } from "../models/embedded/embedded-model.js";
import { findCachedModel } from "../models/embedded/files/resolve.js";
import type { EngineOptions, Loaded } from "../models/embedded/launch.js";
import { freeMemory } from "../models/embedded/memory.js";
import { SERVER_OPTIONS } from "../models/remote/options.js";
import { checkOptions, type OptionValuesOf } from "../options/row.js";
import { DEFAULT_MODEL } from "../session/defaults.js";
import { handleFor } from "../session/handles.js";
import { ENGINE_OPTIONS, ENGINE_ROWS } from "../session/options/model-rows.js";
import { solve } from "../session/solve.js";
import { cacheFolder, hubFolder } from "../storage/cache-folders.js";
import { messageOf, ThinkfoldError } from "../support/errors.js";
import { formatBytes, whole } from "../support/format.js";
import { pick } from "../support/pick.js";
import { printableLines } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import { findSandbox } from "../tools/sandbox/open.js";
import type { DOCTOR_ROWS } from "./command-rows.js";
import { chosenModel, readConfig } from "./config.js";
import { doctorServer } from "./doctor-server.js";
import { labelled } from "./format.js";
import { print } from "./print.js";
import { Progress } from "./progress.js";

export type DoctorFlags = Omit<OptionValuesOf<typeof DOCTOR_ROWS>, "model"> & { model?: string };

type Size = "parameters" | "weightBytes" | "contextLength" | "cacheTokens" | "cacheBytes";

interface ModelReport extends Pick<Loaded["info"], Size | "architecture" | "gpus"> {
  name: string;
  thinks: boolean;
  /** Of one branch, its short prompt included. */
  tokensPerSecond: number;
  warnings: readonly string[];
}

async function tryModel(name: string, options: EngineOptions, signal: AbortSignal): Promise<ModelReport> {
  const model = new EmbeddedModel(name, options);
  const progress = new Progress();
  try {
    const trial = { strategy: "greedy", answerType: "free", maxTokens: 24, signal, onEvent: progress.onEvent } as const;
    const { usage, seconds } = await solve("Count to twenty.", { ...trial, model: handleFor(model, { name }) });
    const { info, traits } = model.current as Loaded;
    const { architecture, parameters, weightBytes, contextLength, cacheTokens, cacheBytes, gpus } = info;
    return {
      ...{ name, architecture, parameters, weightBytes, contextLength, cacheTokens, cacheBytes, gpus },
      thinks: traits.thinking !== undefined,
      tokensPerSecond: usage.generatedTokens / seconds,
      warnings: traits.warnings,
    };
  } finally {
    progress.clear();
    await model.close();
  }
}

function buildRow({ device, installed, works, gpus, advice }: BuildReport, inUse: boolean): [string, string] {
  const state = works ? ["works", ...gpus, ...(inUse ? ["the default"] : [])].join(", ") : "does not work";
  return [`Engine, ${device}`, [installed ? state : "not installed", advice].filter(Boolean).join("\n")];
}

function modelRows(model: ModelReport): [string, string][] {
  const size = `${whole(model.parameters / 1e6)}M parameters, ${formatBytes(model.weightBytes)}`;
  return [
    ["Model", `${model.name}\n${model.architecture}, ${size}, ${model.thinks ? "thinks" : "no thinking mode"}`],
    ["Context", `${whole(model.contextLength)} tokens`],
    ["KV cache", `${whole(model.cacheTokens)} tokens, ${formatBytes(model.cacheBytes)}`],
    [
      "Speed",
      `${model.tokensPerSecond.toFixed(1)} tokens a second for one branch, on ${model.gpus.join(", ") || "the CPU"}`,
    ],
    ...model.warnings.map((warning): [string, string] => ["Warning", warning]),
  ];
}

export async function doctor(flags: DoctorFlags, signal: AbortSignal): Promise<void> {
  const { json = false, config, model: name } = flags;
  const engineOptions = pick(flags, ENGINE_OPTIONS);
  checkOptions(ENGINE_ROWS, engineOptions, asFlag);
  // A broken thinkfold.json must not keep the machine from being checked.
  const isNamed = name !== undefined || SERVER_OPTIONS.some((option) => flags[option] !== undefined);
  const named = isNamed ? chosenModel(await readConfig(config, flags), name, flags) : undefined;
  if (named?.baseUrl !== undefined) return doctorServer(named, engineOptions, json, signal);
  const report = {
    node: process.version,
    platform: `${process.platform}-${process.arch}`,
    threads: engineOptions.threads ?? usableCores(),
    freeBytes: freeMemory(),
    builds: await checkBuilds(),
    sandbox: await findSandbox(),
    downloads: hubFolder(),
    cache: cacheFolder(),
    defaultModel: await findCachedModel(DEFAULT_MODEL).then(
      (file) => (file ? "ready" : "not downloaded yet"),
      messageOf,
    ),
    model: named ? await tryModel(named.model, engineOptions, signal) : null,
  };
  const inUse = report.builds.find((build) => build.works);
  const rows: [string, string][] = [
    ["Node.js", `${report.node} on ${report.platform}`],
    ["Machine", `${report.threads} threads, ${formatBytes(report.freeBytes)} of free memory`],
    ...report.builds.map((build) => buildRow(build, build === inUse)),
    ["Code sandbox", [report.sandbox.kind, report.sandbox.advice].filter(Boolean).join("\n")],
    ["Downloads", report.downloads],
    ["Converted", report.cache],
    ["Default model", `${DEFAULT_MODEL}: ${report.defaultModel}`],
    ...(report.model ? modelRows(report.model) : []),
  ];
  print(json, report, () => printableLines(labelled(rows)));
  if (!inUse) {
    const fix = report.builds.at(-1)?.advice ?? "Use Linux, macOS or Windows on x64 or arm64.";
    throw new ThinkfoldError("engine-unavailable", `No build of llama.cpp works here. ${fix}`);
  }
}
