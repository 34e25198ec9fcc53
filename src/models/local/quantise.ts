import { statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { usableCores } from "./cores.js";
import { EngineProcess } from "./engine-process.js";
import { diskFull } from "./files/cache/disk.js";
import { type InstalledBuild, usableBuilds } from "./native/packages.js";

/** llama.cpp's `llama_ftype`, for the types that need no importance matrix. */
export const FILE_TYPES = {
  F32: 0,
  F16: 1,
  BF16: 32,
  Q8_0: 7,
  Q6_K: 18,
  Q5_K_M: 17,
  Q5_K_S: 16,
  Q5_1: 9,
  Q5_0: 8,
  Q4_K_M: 15,
  Q4_K_S: 14,
  Q4_1: 3,
  Q4_0: 2,
  IQ4_NL: 25,
  IQ4_XS: 30,
  Q3_K_L: 13,
  Q3_K_M: 12,
  Q3_K_S: 11,
  Q2_K: 10,
} as const;

export type Quantisation = keyof typeof FILE_TYPES;
export const QUANTISATIONS = Object.keys(FILE_TYPES) as readonly Quantisation[];

export type Quantise = (job: {
  input: string;
  output: string;
  type: Quantisation;
  signal?: AbortSignal;
}) => Promise<void>;

/** llama.cpp reports every failed write alike, so the disk is asked. */
async function diskIsFull(file: string): Promise<boolean> {
  const disk = await statfs(dirname(file)).catch(() => undefined);
  return disk !== undefined && disk.bavail * disk.bsize < 2 ** 20;
}

export const quantise: Quantise = async ({ input, output, type, signal }) => {
  signal?.throwIfAborted();
  const build = usableBuilds("cpu")[0] as InstalledBuild;
  const engine = new EngineProcess();
  const abort = (): void => engine.stop(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    await engine.call("open", build);
    await engine.call("quantise", { input, output, fileType: FILE_TYPES[type], threads: usableCores() });
  } catch (error) {
    if (signal?.aborted || !(await diskIsFull(output))) throw error;
    throw diskFull({ folder: dirname(output), variable: "THINKFOLD_CACHE" }, "is full");
  } finally {
    signal?.removeEventListener("abort", abort);
    engine.stop();
    await engine.exited();
  }
};
