import { messageOf } from "../../support/errors.js";
import { EngineProcess } from "./engine-process.js";
import {
  type Build,
  companionAdvice,
  driverFor,
  findInstalled,
  installCommand,
  noGpuAdvice,
  platformBuilds,
} from "./native/packages.js";

export interface BuildReport {
  device: Build["device"];
  installed: boolean;
  /** It loads, and finds a GPU if it needs one. */
  works: boolean;
  gpus: string[];
  advice: string | null;
}

async function checkBuild(build: Build): Promise<BuildReport> {
  const { device } = build;
  const installed = findInstalled(build);
  const driver = driverFor(build);
  if (!installed) {
    const install = `${driver ? `If you have ${driver}, run` : "Run"}: ${installCommand(build)}`;
    const advice = [install, companionAdvice(build)].filter(Boolean).join("\n");
    return { device, installed: false, works: false, gpus: [], advice };
  }
  const engine = new EngineProcess();
  try {
    const gpus = (await engine.call("open", installed)).map((gpu) => gpu.name);
    const works = !driver || gpus.length > 0;
    return { device, installed: true, works, gpus, advice: works ? null : `It found no GPU. ${noGpuAdvice(build)}` };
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
