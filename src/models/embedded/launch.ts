import { type ModelTraits, SIGNALS } from "../../runtime/model.js";
import { InputError, messageOf, ThinkfoldError } from "../../support/errors.js";
import { ChatTemplate } from "./chat-template.js";
import { usableCores } from "./cores.js";
import type { ModelInfo } from "./engine/protocol.js";
import { EngineProcess, isDeath } from "./engine-process.js";
import type { ModelFile } from "./files/types.js";
import { type Device, type InstalledBuild, noGpuAdvice, usableBuilds } from "./native/packages.js";

export interface EngineOptions {
  /** Default: `auto`, a GPU if a build for one is installed and finds one, else the CPU. */
  device?: Device | undefined;
  /** Default: the physical cores that the process may use. More than that is much slower. */
  threads?: number | undefined;
  /** The KV cache, in tokens, shared by all branches of all questions. Default: sized from free memory. */
  cacheTokens?: number | undefined;
}

export type LaunchOptions = EngineOptions & Pick<ModelTraits, "thinksOnRequest">;

export interface Loaded {
  engine: EngineProcess;
  info: ModelInfo;
  template: ChatTemplate;
  traits: ModelTraits;
}

async function launchOn(
  build: InstalledBuild,
  file: ModelFile,
  options: LaunchOptions,
  signal: AbortSignal,
): Promise<Loaded> {
  signal.throwIfAborted();
  const engine = new EngineProcess();
  const abort = (): void => engine.stop(signal.reason);
  signal.addEventListener("abort", abort);
  try {
    const gpus = await engine.call("open", build);
    const { device = "auto", threads = usableCores(), cacheTokens } = options;
    const needsGpu = build.device === "metal" ? device === "metal" : build.device !== "cpu";
    if (needsGpu && gpus.length === 0) {
      throw new ThinkfoldError("engine-unavailable", `The ${build.device} build found no GPU. ${noGpuAdvice(build)}`);
    }
    const useGpu = gpus.length > 0 && device !== "cpu";
    const info = await engine.call("load", { path: file.path, useGpu, threads, cacheTokens });
    const template = new ChatTemplate(info, { name: file.name, thinksOnRequest: options.thinksOnRequest });
    const traits: ModelTraits = {
      name: file.name,
      sampling: file.sampling,
      thinking: template.thinking,
      thinksOnRequest: template.thinksOnRequest,
      parameters: info.parameters,
      weightBytes: info.weightBytes,
      contextTokens: info.contextLength,
      takesEffort: template.takesEffort,
      signals: SIGNALS,
      scoresAnyToken: true,
      weights: { path: file.path, quantisation: info.quantisation, layers: info.layers, width: info.width },
      warnings: template.warnings,
    };
    return { engine, info, template, traits };
  } catch (error) {
    engine.stop();
    throw error;
  } finally {
    signal.removeEventListener("abort", abort);
  }
}

/** Starts an engine on the best build that works. A build that is passed over is named in the warnings. */
export async function launch(file: ModelFile, options: LaunchOptions, signal: AbortSignal): Promise<Loaded> {
  const builds = usableBuilds(options.device ?? "auto");
  const warnings: string[] = [];
  let died = false;
  for (;;) {
    const build = builds[0] as InstalledBuild;
    try {
      const loaded = await launchOn(build, file, options, signal);
      return { ...loaded, traits: { ...loaded.traits, warnings: [...warnings, ...loaded.traits.warnings] } };
    } catch (error) {
      if (signal.aborted || error instanceof InputError) throw error;
      if (builds.length > 1) {
        warnings.push(`${build.device} is installed but was not used. ${messageOf(error)}`);
        builds.shift();
      } else if (isDeath(error) && !died) died = true;
      else throw error;
    }
  }
}
