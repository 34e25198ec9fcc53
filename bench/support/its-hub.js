// its_hub's particle filter over llama-server.
import { startLlamaServer } from "./llama-server.js";
import { startWorker } from "./python-worker.js";

/** One slot a particle, in one shared cache. */
export async function startItsHub({ python, particles, ...model }) {
  const server = await startLlamaServer(model, ["-c", 8192, "-kvu", "-np", particles]);
  const worker = startWorker(python, new URL("its_hub_worker.py", import.meta.url), "its_hub[lm] and numpy");
  return {
    /** `score` gives one score for a partial reply. */
    solve: (job, score) => server.counting(() => worker.run({ ...job, particles, url: `${server.origin}/v1` }, score)),
    stop() {
      worker.stop();
      return server.stop();
    },
  };
}
