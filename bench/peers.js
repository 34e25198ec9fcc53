// The same GGUF, prompt, sampling and questions through thinkfold, and through its_hub and optillm over llama-server.
// Linux only. docs/benchmarks.md says how to build the server.
//   python3 -m venv optillm-env && optillm-env/bin/pip install optillm
//   python3 -m venv its-env && its-env/bin/pip install 'its_hub[lm]'
// node bench/peers [--peer llama.cpp/build/bin] [--its-hub its-env/bin] [--optillm optillm-env/bin]
//                  [--model M] [--data multiarith] [--limit 100] [--minutes N] [--out FILE] [--threads N]
//                  [--strategy auto --strategy cons@16] [--against optillm,its_hub,its_hub-beta]
//                  [--max-tokens 256] [--temperature 0.7] [--together 1]
//                  [--untimed FILE]
// A --strategy that ends in .json is a policy. --untimed writes the questions that are not timed, to tune one on, and stops.
// With --together N, each contender is given N questions at once, as a busy server is, and they share its time equally.
// The same command resumes, a higher --limit adds questions, and --minutes 0 only shows what is stored.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { gradeResponse } from "../dist/answers/grade.js";
import { folderName } from "../dist/cli/output-file.js";
import { loadDataset } from "../dist/datasets/load.js";
import { usableCores } from "../dist/models/embedded/cores.js";
import { resolveModel } from "../dist/models/embedded/files/resolve.js";
import { policyOf } from "../dist/session/policy-file.js";
import { chooseStrategy } from "../dist/session/session.js";
import { Journal, recordsOf } from "../dist/storage/journal.js";
import { seedFor } from "../dist/support/digest.js";
import { shortHash } from "../dist/support/hash.js";
import { problemKey } from "../dist/training/problem-key.js";
import { settle } from "./support/engine.js";
import { PEERS, startPeer, startThinkfold, taskFor } from "./support/peers/contenders.js";
import { compare, ROUND, show } from "./support/peers/summary.js";
import { usageOf } from "./support/process-tree.js";
import { sum } from "./support/statistics.js";

const { values: flags } = parseArgs({
  options: {
    peer: { type: "string", default: "llama.cpp/build/bin" },
    "its-hub": { type: "string", default: "its-env/bin" },
    optillm: { type: "string", default: "optillm-env/bin" },
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-360M-Instruct:Q4_0" },
    data: { type: "string", default: "multiarith" },
    strategy: { type: "string", multiple: true, default: ["auto", "cons@16"] },
    against: { type: "string", default: "optillm,its_hub,its_hub-beta" },
    limit: { type: "string", default: "100" },
    minutes: { type: "string", default: "Infinity" },
    threads: { type: "string", default: String(usableCores()) },
    "max-tokens": { type: "string", default: "256" },
    temperature: { type: "string", default: "0.7" },
    together: { type: "string", default: "1" },
    out: { type: "string" },
    untimed: { type: "string" },
  },
});

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const numberOf = (flag, least) =>
  Number(flags[flag]) >= least ? Number(flags[flag]) : refuse(`--${flag} must be a number, ${least} or more.`);

const policies = {};
for (const strategy of flags.strategy) {
  try {
    if (!strategy.endsWith(".json")) chooseStrategy(strategy);
    else if (policyOf(strategy)) policies[strategy] = JSON.parse(readFileSync(strategy, "utf8"));
  } catch (error) {
    refuse(error.message);
  }
}

const WARM_UP = "A farm has 12 cows and buys 5 more. How many cows does it have?";
const [limit, minutes] = [numberOf("limit", 1), numberOf("minutes", 0)];
const settings = {
  ...{ model: flags.model, strategies: [...new Set(flags.strategy)], against: [...new Set(flags.against.split(","))] },
  ...{ threads: numberOf("threads", 1), maxTokens: numberOf("max-tokens", 1), temperature: numberOf("temperature", 0) },
  together: Math.floor(numberOf("together", 1)),
  ...(Object.keys(policies).length > 0 && { policies }),
};
const votes = settings.against.filter((name) => PEERS[name]?.isVote);
if (votes.length === 0 || !settings.against.every((name) => Object.hasOwn(PEERS, name))) {
  refuse(`--against takes some of ${Object.keys(PEERS).join(",")}, with one of the first three.`);
}

/** In a seeded order, so that a run that is cut short is still a random sample. `auto` was fitted on none of them. */
async function chooseQuestions() {
  const { name, questions } = await loadDataset(flags.data, {});
  const fitted = new Set(readFileSync(new URL("support/peers/fitted.txt", import.meta.url), "utf8").split(/\s/));
  const byText = new Map(questions.map((row) => [shortHash(problemKey(row.question)), row]));
  const chosen = [...byText]
    .filter(([id]) => !fitted.has(id))
    .map(([id, row]) => ({ ...row, id, format: row.format ?? { type: "number" }, seed: seedFor(0, id) }))
    .sort((a, b) => a.seed - b.seed);
  console.error(
    `${name}: ${byText.size} different questions, less ${byText.size - chosen.length} that auto was fitted on`,
  );
  return { name, questions: chosen.slice(0, limit), untimed: chosen.slice(limit) };
}

async function readRounds(file) {
  const rounds = new Map();
  for await (const { record } of recordsOf(file, ROUND)) {
    if (!isDeepStrictEqual(record.settings, settings)) {
      refuse(`${file} was made with ${JSON.stringify(record.settings)}. Use the same, or choose another --out.`);
    }
    rounds.set(record.id, record);
  }
  return rounds;
}

async function startContenders(questions) {
  const folders = { its_hub: flags["its-hub"], optillm: flags.optillm };
  const programs = settings.against.map((name) => join(folders[PEERS[name].peer], "python"));
  const missing = [join(flags.peer, "llama-server"), ...programs].find((program) => !existsSync(program));
  if (missing) refuse(`There is no ${missing}. The first lines of bench/peers.js say how to get it and name it.`);

  const contenders = [];
  for (const strategy of settings.strategies) contenders.push(await startThinkfold(strategy, settings));
  const promptOf = async (question) => {
    const { messages } = taskFor(question).prompt;
    return { ...question, messages, tokens: await contenders[0].engine.tokenise(messages) };
  };
  const warmUp = { question: WARM_UP, format: questions[0].format };
  const [example, ...prompts] = await Promise.all([warmUp, ...questions].map(promptOf));
  const slotTokens = Math.max(...[example, ...prompts].map(({ tokens }) => tokens.length)) + settings.maxTokens;
  const shared = { ...settings, peer: flags.peer, path: (await resolveModel(flags.model)).path };
  for (const name of settings.against)
    contenders.push(await startPeer(name, { ...shared, folders, slotTokens, example }));
  for (const contender of contenders) await contender.answer([{ ...warmUp, seed: 0 }]);
  return contenders;
}

/** The questions through every contender in turn. Whoever goes first changes with `place`. */
async function playRounds(contenders, together, place) {
  const rounds = together.map(({ id }) => ({ id, batch: together[0].id, settings, results: {} }));
  for (const turn of contenders.keys()) {
    const contender = contenders[(place + turn) % contenders.length];
    const waiting = contenders.filter((other) => other !== contender).flatMap(({ pids }) => pids);
    const idleCpu = () => sum(waiting.map((pid) => usageOf(pid).cpuSeconds));
    await settle();
    const before = idleCpu();
    const { replies, ...spent } = await contender.answer(together);
    const all = { ...spent, idleCpuSeconds: idleCpu() - before };
    const shares = Object.fromEntries(Object.entries(all).map(([name, value]) => [name, value / together.length]));
    for (const [index, { answer, format }] of together.entries()) {
      const reply = replies[index];
      rounds[index].results[contender.name] = { ...reply, ...shares, ...gradeResponse(reply.text, answer, format) };
    }
  }
  return rounds;
}

const { name, questions, untimed } = await chooseQuestions();
if (flags.untimed) {
  const lines = untimed.map(({ id, question, answer }) => `${JSON.stringify({ id, question, answer })}\n`);
  writeFileSync(flags.untimed, lines.join(""));
  process.exit();
}
const file = flags.out ?? join("thinkfold-runs", `peers-${folderName(`${flags.model}-${name}`)}.jsonl`);
const stored = await readRounds(file);
const hasTime = () => performance.now() < 60_000 * minutes;

if (hasTime() && questions.some(({ id }) => !stored.has(id))) {
  mkdirSync(dirname(file), { recursive: true });
  const [journal, contenders] = [new Journal(file), await startContenders(questions)];
  const left = questions.filter(({ id }) => !stored.has(id));
  while (left.length > 0 && hasTime()) {
    const place = Math.floor(stored.size / settings.together);
    for (const round of await playRounds(contenders, left.splice(0, settings.together), place)) {
      journal.append(round);
      stored.set(round.id, round);
      const brief = ([who, { seconds, correct }]) => `${who} ${seconds.toFixed(1)} s ${correct ? "right" : "wrong"}`;
      console.error(`${stored.size} of ${questions.length}: ${Object.entries(round.results).map(brief).join(", ")}`);
    }
  }
  journal.close();
  await Promise.all(contenders.map((contender) => contender.stop()));
}

const rounds = questions.flatMap(({ id }) => stored.get(id) ?? []);
if (rounds.length === 0) refuse(`No question has been answered into ${file}. Allow more --minutes.`);
console.log(`${flags.model}, ${rounds.length} questions of ${name}, ${settings.threads} threads; kept in ${file}`);
console.log("Means for a question, with 95% bootstrap intervals over the questions.\n");
show(compare(rounds, [...settings.strategies.map((strategy) => `thinkfold ${strategy}`), ...settings.against], votes));
