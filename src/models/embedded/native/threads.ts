import koffi from "koffi";
import type { Library } from "./library.js";
import type { Pointer } from "./structs.js";

/** More than `ggml_threadpool_params` takes; ggml fills it and reads it. */
const POOL_PARAMS_BYTES = 1024;
/** Of its `poll`, after a mask of 512 processors, the number of threads and their priority. */
const POLL_OFFSET = 520;
/** An idle thread spins for a few milliseconds. At ggml's usual 50 it would hold its core through another engine's turn. */
const POLL = 1;

export interface Threads {
  pool: Pointer;
  /** A CPU backend on that pool. */
  cpu: Pointer;
}

/**
 * One lasting pool of threads for llama.cpp's graphs and ours. Left alone, ggml starts new threads for every graph;
 * two pools would spin against each other.
 */
export function startThreads({ ggml, cpu }: Library, threads: number): Threads {
  // The CPU backend is one of many builds, chosen at run time, so its functions are looked up through it.
  const call = (name: string, ...values: unknown[]): unknown =>
    koffi.call(ggml.backend_reg_get_proc_address(ggml.backend_dev_backend_reg(cpu), name), name, ...values);
  const params = Buffer.alloc(POOL_PARAMS_BYTES);
  ggml.threadpool_params_init(params, threads);
  params.writeUInt32LE(POLL, POLL_OFFSET);
  const pool = call("ggml_threadpool_new", params) as Pointer;
  const backend = ggml.backend_dev_init(cpu, null);
  call("ggml_backend_set_n_threads", backend, threads);
  call("ggml_backend_cpu_set_threadpool", backend, pool);
  return { pool, cpu: backend };
}
