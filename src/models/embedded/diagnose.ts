import { messageOf } from "../../support/errors.js";
import { EngineProcess } from "./engine-process.js";
import { type Build, findInstalled, installCommand, platformBuilds } from "./native/packages.js";

export interface BuildReport {
  device: Build["device"];
  installed: boolean;
  /** It loads, and finds a GPU if it needs one. */
  works: boolean;
  gpus: string[];
  advice: string | null;
}

const DRIVERS: Partial<Record<Build["device"], string>> = {
  cuda: "an NVIDIA GPU, its driver and the CUDA runtime",
  vulkan: "a GPU with a Vulkan driver",
};

async function checkBuild(build: Build): Promise<BuildReport> {
  const { device } = build;
  const installed = findInstalled(build);
  const driver = DRIVERS[device];
  if (!installed) {
    const advice = `${driver ? `If you have ${driver}, run` : "Run"}: ${installCommand(build)}`;
    return { device, installed: false, works: false, gpus: [], advice };
  }
  const engine = new EngineProcess();
  try {
    const gpus = (await engine.call("open", installed)).map((gpu) => gpu.name);
    const works = !driver || gpus.length > 0;
    return { device, installed: true, works, gpus, advice: works ? null : `It found no GPU. It needs ${driver}.` };
  } catch (error) {
    return { device, installed: true, works: false, gpus: [], advice: messageOf(error) };
  } finally {
    engine.stop();
  }
}

/** Really loads each installed build of llama.cpp. Best first: `auto` takes the first that works. */
export function checkBuilds(): Promise<BuildReport[]> {
  return Promise.all(platformBuilds().map(checkBuild));
}
