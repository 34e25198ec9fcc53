// Each contender has an engine or a server to itself, so that none finds a question in a cache that another filled.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { solve } from "../../../dist/index.js";
import { buildTask } from "../../../dist/task/task.js";
import { openEngine } from "../engine.js";
import { startLlamaServer } from "../llama-server.js";
import { startWorker } from "../python-worker.js";
import { sum } from "../statistics.js";

export const SAMPLES = 16;

/**
 * `isVote` marks the full votes, which the target is set against. One request with `n` shares its prompt best in a
 * unified KV cache. Separate requests share nothing, so they get a cache each.
 */
export const PEERS = {
  optillm: { peer: "optillm", isVote: true, unified: true },
  its_hub: { peer: "its_hub", method: "vote", isVote: true },
  "its_hub-unified": { peer: "its_hub", method: "vote", isVote: true, unified: true },
  "its_hub-beta": { peer: "its_hub", method: "beta" },
  // With all 16 under way, most of the work is done by the time that it stops. Four alike are the fewest that stop it.
  "its_hub-beta-4": { peer: "its_hub", method: "beta", atOnce: 4 },
  "its_hub-doubling": { peer: "its_hub", method: "doubling" },
};

/** Slots keep their prompts in the KV cache. By default an idle one is copied out of it, and has to be copied back. */
const SERVER_FLAGS = ["-np", SAMPLES, "--cache-ram", 0, "--samplers", "temperature"];

export const taskFor = ({ question, format }) =>
  buildTask([{ role: "user", content: question }], { format, examples: true });

async function timed(work) {
  const started = performance.now();
  const result = await work();
  return { ...result, seconds: (performance.now() - started) / 1000 };
}

export async function startThinkfold(strategy, { model, threads, maxTokens, temperature, policies = {} }) {
  const engine = await openEngine(model, { device: "cpu", threads });
  const settings = { model: engine.model, strategy, examples: true, maxTokens, temperature, topP: 1, topK: 0, minP: 0 };
  if (policies[strategy]) Object.assign(settings, { strategy: undefined, policy: policies[strategy] });
  return {
    engine,
    name: `thinkfold ${strategy}`,
    pids: [engine.pid],
    stop: engine.close,
    answer: (questions) =>
      timed(async () => {
        const ask = ({ question, format, seed }) =>
          solve(question, { ...settings, answerType: format.type, choices: format.choices, seed });
        const results = await Promise.all(questions.map(ask));
        return {
          replies: results.map(({ text, candidates, stage }) => ({ text, samples: candidates.length, stage })),
          read: sum(results.map(({ usage }) => usage.promptTokens - usage.cachedTokens)),
          generated: sum(results.map(({ usage }) => usage.generatedTokens)),
        };
      }),
  };
}

/** `example` is a question with its prompt's `messages`, and the `tokens` that thinkfold makes of them. */
export async function startPeer(name, { folders, slotTokens, example, maxTokens, temperature, together, ...model }) {
  const { peer, method, unified, atOnce = SAMPLES } = PEERS[name];
  const server = await startLlamaServer(model, [
    ...SERVER_FLAGS,
    unified ? "-kvu" : "-no-kvu",
    "-c",
    SAMPLES * slotTokens,
  ]);
  const { prompt } = await server.post("/apply-template", { messages: example.messages });
  const { tokens } = await server.post("/tokenize", { content: prompt, add_special: true });
  if (!isDeepStrictEqual(tokens, [...example.tokens])) throw new Error("llama-server makes another prompt than we do.");
  // Separate requests cache a prompt in each slot, so every slot is given the worked examples before the clock runs.
  const prime = (_, id_slot) => server.post("/completion", { prompt: tokens, n_predict: 1, id_slot });
  if (peer === "its_hub") await Promise.all(Array.from({ length: SAMPLES }, prime));

  const script = new URL("votes.py", import.meta.url);
  const workers = Array.from({ length: together }, () => startWorker(join(folders[peer], "python"), script, peer));
  const settings = { peer, method, atOnce, samples: SAMPLES, maxTokens, temperature, url: `${server.origin}/v1` };
  const ask = (worker, question, own) => {
    const { prompt, extract, key } = taskFor(question);
    const keyOf = (reply) => {
      const answer = extract(reply);
      return answer === null ? null : key(answer);
    };
    return worker.run({ ...settings, messages: prompt.messages, ...own }, keyOf);
  };
  // Each worker loads its libraries before the clock runs.
  for (const worker of workers.slice(1)) await ask(worker, example, { samples: 2, maxTokens: 1 });
  return {
    name,
    pids: [server.pid, ...workers.map(({ pid }) => pid)],
    // The clock stops at the answer, though the server may take a while longer to notice a cancelled request.
    answer: (questions) =>
      server.counting(() =>
        timed(async () => ({ replies: await Promise.all(questions.map((one, index) => ask(workers[index], one))) })),
      ),
    stop() {
      for (const worker of workers) worker.stop();
      return server.stop();
    },
  };
}
