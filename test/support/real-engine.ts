import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { EmbeddedModel } from "../../src/models/embedded/embedded-model.js";
import { resolveModel } from "../../src/models/embedded/files/resolve.js";
import { handleFor } from "../../src/session/handles.js";
import { temporaryCaches, temporaryFolder } from "./tiny-files.js";
import { writeTinyLlama } from "./tiny-llama.js";

export const SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";

/** The path of the random model's GGUF, for tests where what a model says does not matter. */
export async function tinyModel() {
  const folder = await writeTinyLlama(join(await temporaryFolder(), "tiny"));
  return (await resolveModel(folder, { env: await temporaryCaches() })).path;
}

/** Skips the test when the hub is out of reach, except in CI, where a skip would hide that nothing was checked. */
export async function requireSmallModel(skip) {
  try {
    await resolveModel(SMALL_MODEL);
  } catch (error) {
    if (process.env.CI || !["download-failed", "unknown-model"].includes(error.code)) throw error;
    const note = `Skipped: this test needs ${SMALL_MODEL} from the model hub. ${error.message}`;
    console.warn(note);
    skip(note);
  }
}

/** Engines that start from now until the test ends find no prefix on disk. Returns where they keep theirs. */
export async function useEmptyCache() {
  const folder = await temporaryFolder();
  vi.stubEnv("THINKFOLD_CACHE", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  return join(folder, "prefixes");
}

/** A loaded model with its engine in reach, also after a restart. It closes when the test ends. */
export async function openEngine(name, options = {}) {
  const embedded = new EmbeddedModel(name, options);
  onTestFinished(() => embedded.close());
  (await embedded.connect({})).close();
  return {
    model: handleFor(embedded, { name }),
    current: () => embedded.current,
    stats: () => embedded.current.engine.call("stats", null),
    /** The host tells the engine of released branches a few turns after a question ends. */
    openBranches: async () => (await embedded.current.engine.call("stats", null)).openBranches,
  };
}

/** One thread: the model is too small to gain from more, and spinning threads suffer on a busy machine. */
export async function openTinyEngine(options = {}) {
  return openEngine(await tinyModel(), { device: "cpu", threads: 1, ...options });
}

export async function openSmallEngine(skip, options = {}) {
  await requireSmallModel(skip);
  return openEngine(SMALL_MODEL, { device: "cpu", cacheTokens: 4096, ...options });
}
