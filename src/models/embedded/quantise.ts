import { EngineProcess } from "./engine-process.js";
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

/** Runs `work` once on each of `count` new engine processes. They are gone when it ends, so their files can go too. */
export async function withQuantisers(
  count: number,
  signal: AbortSignal | undefined,
  work: (engine: EngineProcess) => Promise<void>,
): Promise<void> {
  signal?.throwIfAborted();
  const build = usableBuilds("cpu")[0] as InstalledBuild;
  const engines = Array.from({ length: count }, () => new EngineProcess());
  const stop = (): void => {
    for (const engine of engines) engine.stop(signal?.reason);
  };
  signal?.addEventListener("abort", stop);
  try {
    await Promise.all(engines.map((engine) => engine.call("open", build).then(() => work(engine))));
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
    await Promise.all(engines.map((engine) => engine.exited()));
  }
}
