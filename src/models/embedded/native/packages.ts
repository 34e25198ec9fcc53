import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { ThinkfoldError } from "../../../support/errors.js";

/** Structs cross to llama.cpp by value, so their layout belongs to exactly this release. */
export const LLAMA_PACKAGE_VERSION = "3.21.1";

export const DEVICES = ["auto", "cpu", "metal", "cuda", "vulkan"] as const;
export type Device = (typeof DEVICES)[number];

/** One of the npm packages that hold llama.cpp, built for a platform and a kind of device. */
export interface Build {
  device: Exclude<Device, "auto">;
  packageName: string;
}

export interface InstalledBuild extends Build {
  folder: string;
  /** Backends that a companion package holds. */
  extraBackends: string[];
}

/** Best first; the last one installs with thinkfold. */
const BUILDS: Record<string, [Build["device"], string][]> = {
  "linux-x64": [
    ["cuda", "linux-x64-cuda"],
    ["vulkan", "linux-x64-vulkan"],
    ["cpu", "linux-x64"],
  ],
  "win32-x64": [
    ["cuda", "win-x64-cuda"],
    ["vulkan", "win-x64-vulkan"],
    ["cpu", "win-x64"],
  ],
  "linux-arm64": [["cpu", "linux-arm64"]],
  "win32-arm64": [["cpu", "win-arm64"]],
  "darwin-arm64": [["metal", "mac-arm64-metal"]],
  "darwin-x64": [["cpu", "mac-x64"]],
};

const PLATFORM = `${process.platform}-${process.arch}`;

export function platformBuilds(): Build[] {
  return (BUILDS[PLATFORM] ?? []).map(([device, name]) => ({ device, packageName: `@node-llama-cpp/${name}` }));
}

export function installCommand(build: Build): string {
  return `npm install --save-exact ${build.packageName}@${LLAMA_PACKAGE_VERSION}`;
}

/** What a build for a GPU needs of the machine. Undefined for one that needs no driver. */
export function driverFor(build: Build): string | undefined {
  if (build.device === "vulkan") return "a GPU with a Vulkan driver";
  return build.device === "cuda" ? "an NVIDIA GPU, its driver, and CUDA 13's runtime and cuBLAS" : undefined;
}

/** The CUDA package links CUDA 13, and only its companion has a library for CUDA 12. */
export function companionAdvice(build: Build): string {
  if (build.device !== "cuda") return "";
  return `With CUDA 12, also run: ${installCommand({ ...build, packageName: companionOf(build) })}`;
}

export function noGpuAdvice(build: Build): string {
  return `It needs ${driverFor(build) ?? "a GPU that Metal supports"}. ${companionAdvice(build)}`.trimEnd();
}

const companionOf = ({ packageName }: Build): string => `${packageName}-ext`;

function binariesOf(packageName: string): string | undefined {
  const require = createRequire(import.meta.url);
  try {
    const root = join(dirname(require.resolve(packageName)), "..");
    const { version } = require(join(root, "package.json")) as { version?: unknown };
    return version === LLAMA_PACKAGE_VERSION ? join(root, "bins") : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined when the package is absent or of another version. */
export function findInstalled(build: Build): InstalledBuild | undefined {
  const binaries = binariesOf(build.packageName);
  const subfolder = build.packageName.split("/")[1] as string;
  if (binaries === undefined || !existsSync(join(binaries, subfolder))) return undefined;
  const companion = build.device === "cuda" ? binariesOf(companionOf(build)) : undefined;
  const fallback = companion === undefined ? undefined : join(companion, subfolder, "fallback");
  const extraBackends =
    fallback !== undefined && existsSync(fallback)
      ? readdirSync(fallback)
          .filter((file) => /ggml-cuda\.(so|dll)$/.test(file))
          .map((file) => join(fallback, file))
      : [];
  return { ...build, folder: join(binaries, subfolder), extraBackends };
}

/** The builds to try for a device, best first. Never empty. */
export function usableBuilds(device: Device): InstalledBuild[] {
  const all = platformBuilds();
  const wanted = { auto: all, cpu: all.slice(-1) }[device as string] ?? all.filter((build) => build.device === device);
  const simplest = wanted.at(-1);
  if (simplest === undefined) {
    throw new ThinkfoldError(
      "engine-unavailable",
      all.length === 0
        ? `llama.cpp has no prebuilt package for ${PLATFORM}. Use Linux, macOS or Windows on x64 or arm64.`
        : `There is no ${device} build of llama.cpp for ${PLATFORM}. Use the device "auto".`,
    );
  }
  const installed = wanted.flatMap((build) => findInstalled(build) ?? []);
  if (installed.length === 0) {
    throw new ThinkfoldError(
      "engine-unavailable",
      `llama.cpp's ${simplest.device} build is not installed. Run: ${installCommand(simplest)}`,
    );
  }
  return installed;
}
