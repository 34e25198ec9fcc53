import { readdirSync } from "node:fs";
import { join } from "node:path";
import koffi from "koffi";
import { messageOf, ThinkfoldError } from "../../../support/errors.js";
import { type Bind, bindGgml, bindLlama, type Ggml, type Llama } from "./bindings.js";
import { type InstalledBuild, installCommand, LLAMA_PACKAGE_VERSION } from "./packages.js";
import { declareStructs, layoutMatches, type Pointer } from "./structs.js";

export interface Gpu {
  name: string;
  freeBytes: number;
}

export interface Library {
  /** Its package and version. */
  build: string;
  llama: Llama;
  ggml: Ggml;
  cpu: Pointer;
  gpus(): Gpu[];
  /** What llama.cpp has logged as errors since the last call: its functions only return null. */
  takeErrors(): string;
}

const DEVICE_TYPE = { cpu: 0, gpu: 1, integratedGpu: 2 };
const LOG_LEVEL_ERROR = 4;
const MAX_ERRORS = 4;
const STACK_BYTES = 8 * 2 ** 20;

/** File names differ by platform and build: libllama.v0.4.0.so, libllama.metal.v0.4.0.dylib, llama.v0.4.0.dll. */
function open(folder: string, stem: string): Bind {
  const pattern = new RegExp(`^(lib)?${stem}(\\.[\\w.]+)?\\.(so|dylib|dll)$`);
  const file = readdirSync(folder).find((name) => pattern.test(name));
  if (file === undefined) throw new Error(`${stem} is missing from the package`);
  const library = koffi.load(join(folder, file), { global: true });
  return ((prototype: string) => library.func(prototype)) as Bind;
}

function captureErrors(llama: Llama): () => string {
  const errors: string[] = [];
  const verbose = Boolean(process.env.THINKFOLD_DEBUG);
  const log = (level: number, text: string): void => {
    if (verbose) process.stderr.write(text);
    if (level === LOG_LEVEL_ERROR && errors.length < MAX_ERRORS) errors.push(text.trim());
  };
  llama.log_set(koffi.register(log, "ggml_log_callback *"), null);
  return () => errors.splice(0).join("; ");
}

function listGpus(ggml: Ggml): Gpu[] {
  return Array.from({ length: ggml.backend_dev_count() }, (_, index) => ggml.backend_dev_get(index))
    .filter((device) => [DEVICE_TYPE.gpu, DEVICE_TYPE.integratedGpu].includes(ggml.backend_dev_type(device)))
    .map((device) => {
      const free = new BigUint64Array(1);
      ggml.backend_dev_memory(device, free, new BigUint64Array(1));
      return { name: ggml.backend_dev_description(device), freeBytes: Number(free[0]) };
    });
}

function load(build: InstalledBuild): Library {
  // C code runs on a stack that koffi allocates, and its default is far smaller than a thread's.
  koffi.config({ ...koffi.config(), sync_stack_size: STACK_BYTES, async_stack_size: STACK_BYTES });
  declareStructs();
  const ggml = bindGgml(open(build.folder, "ggml-base"), open(build.folder, "ggml"));
  const llama = bindLlama(open(build.folder, "llama"));
  if (!layoutMatches(llama.context_default_params()))
    throw new Error("its structs are not those of the pinned release");
  const takeErrors = captureErrors(llama);
  ggml.backend_load_all_from_path(build.folder);
  if (listGpus(ggml).length === 0) for (const backend of build.extraBackends) ggml.backend_load(backend);
  llama.backend_init();
  const cpu = ggml.backend_dev_by_type(DEVICE_TYPE.cpu);
  if (cpu === null) throw new Error("none of its CPU backends runs on this processor");
  takeErrors();
  const name = `${build.packageName}@${LLAMA_PACKAGE_VERSION}`;
  return { build: name, llama, ggml, cpu, gpus: () => listGpus(ggml), takeErrors };
}

/** Once a process: the builds export the same symbols. */
export function loadLibrary(build: InstalledBuild): Library {
  try {
    return load(build);
  } catch (error) {
    const needs = process.platform === "darwin" ? " It needs macOS 14 or later." : "";
    throw new ThinkfoldError(
      "engine-unavailable",
      `llama.cpp could not be loaded: ${messageOf(error)}.${needs} To reinstall it, run: ${installCommand(build)}`,
    );
  }
}
