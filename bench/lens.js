// What the lens costs, and whether its fast path is exact.
// node bench/lens [step] [think] [exact] [--model M] [--rounds 5]
import { parseArgs } from "node:util";
import { solve } from "../dist/index.js";
import { bothLenses, lensMeasures, runBranches } from "../test/support/lens.js";
import { openEngine, settle } from "./support/engine.js";
import { mean, spread } from "./support/statistics.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-360M-Instruct" },
    rounds: { type: "string", default: "5" },
  },
});

// Sums settle early, and a settled token takes one whole projection. Stories have flat distributions and weak bounds.
const QUESTIONS = {
  maths:
    "A train has 7 carriages with 48 seats each, and 59 seats are empty. How many people are seated? Explain fully.",
  story: "Write a long story about a lighthouse keeper who finds a strange map in a bottle.",
};
const BRANCHES = 16;
const PREFIX = 50;
const REPLY = 256;

// Plain work gets an engine that has never opened the lens, and so has no callback to slow it.
const plain = await openEngine(flags.model, { device: "cpu" });
const lensed = await openEngine(flags.model, { device: "cpu" });
await lensed.engine.call("openLens", null);
const row = (label, text) => console.log(`${label.padEnd(58)}${text}`);

/** Takes turns, and swaps who goes first. */
async function alternate(rounds, first, second) {
  const pairs = [];
  for (let round = 0; round < rounds; round++) {
    const pair = [];
    for (const side of round % 2 ? [1, 0] : [0, 1]) {
      await settle();
      pair[side] = await [first, second][side](round);
    }
    pairs.push(pair);
  }
  return pairs;
}

/** Every branch is given another first token, so that all 16 are computed at every step. The prompt is read before. */
async function timeSteps(side, tokens, round, measures) {
  await runBranches(side.engine, tokens, [{ seed: 0 }], 1);
  const openings = await Promise.all(
    "The So We To First Let There In Once A It As This On For When"
      .split(" ")
      .map((word) => side.engine.call("tokenise", { parts: [word], isPrompt: false })),
  );
  const starts = openings.map(([token], index) => ({ seed: round * BRANCHES + index, given: [token], measures }));
  const before = await side.stats();
  const started = performance.now();
  await runBranches(side.engine, tokens, starts, PREFIX);
  const milliseconds = (performance.now() - started) / PREFIX;
  const after = await side.stats();
  const each = (kind) => (after.projections?.[kind] - before.projections?.[kind]) / (BRANCHES * PREFIX);
  const lensShare = (after.lensSeconds - before.lensSeconds) / ((milliseconds * PREFIX) / 1000);
  return { milliseconds, lensShare, whole: each("whole"), shortlisted: each("shortlisted") };
}

async function step() {
  for (const [name, content] of Object.entries(QUESTIONS)) {
    const tokens = await plain.tokenise([{ role: "user", content }]);
    const pairs = await alternate(
      Number(flags.rounds),
      (round) => timeSteps(plain, tokens, round),
      (round) => timeSteps(lensed, tokens, round, lensMeasures(false)),
    );
    row(
      `${name}: plain step, ms`,
      spread(
        pairs.map(([without]) => without.milliseconds),
        1,
      ),
    );
    row(
      `${name}: step with the lens / plain step`,
      spread(
        pairs.map(([a, b]) => b.milliseconds / a.milliseconds),
        3,
      ),
    );
    row(
      `${name}: the lens's share of its step`,
      spread(
        pairs.map(([, b]) => b.lensShare),
        3,
      ),
    );
    const projections = ["whole", "shortlisted"].map((kind) => mean(pairs.map(([, b]) => b[kind])).toFixed(2));
    row(`${name}: projections a token, whole + shortlists`, projections.join(" + "));
  }
}

/** The model's end of text is ignored, so that every reply has the same length. */
function neverEnding({ engine }) {
  const call = engine.call.bind(engine);
  engine.call = async (method, argument) => {
    const answer = await call(method, argument);
    return method === "step" ? answer.map((token) => ({ ...token, isEog: false })) : answer;
  };
}

async function think() {
  for (const side of [plain, lensed]) neverEnding(side);
  const time = async ({ model }, strategy, seed, expected) => {
    const { seconds, usage } = await solve(QUESTIONS.story, {
      model,
      strategy,
      seed,
      answerType: "free",
      maxTokens: REPLY,
    });
    if (usage.generatedTokens !== expected) throw new Error(`${strategy} made ${usage.generatedTokens} tokens.`);
    return seconds;
  };
  const pairs = await alternate(
    Math.min(3, Number(flags.rounds)),
    (round) => time(plain, "cons@16", round, BRANCHES * REPLY),
    (round) => time(lensed, "think@16", round, (BRANCHES / 2) * (REPLY + PREFIX)),
  );
  row(
    `cons@16 on replies of ${REPLY} tokens, s`,
    spread(
      pairs.map(([cons]) => cons),
      1,
    ),
  );
  row(
    "think@16 / cons@16",
    spread(
      pairs.map(([cons, deep]) => deep / cons),
      3,
    ),
  );
}

async function exact() {
  let [same, deep, all] = [0, 0, 0];
  for (const content of Object.values(QUESTIONS)) {
    const tokens = await lensed.tokenise([{ role: "user", content }]);
    const { fast, naive } = await bothLenses(lensed.engine, tokens, { samples: BRANCHES, length: 72 });
    same += fast.filter((flag, index) => flag === naive[index]).length;
    deep += naive.filter(Boolean).length;
    all += naive.length;
  }
  row("tokens with the same flag by the fast and the naive lens", `${same} of ${all} (${deep} deep)`);
  if (same < all) process.exitCode = 1;
}

console.log(`${flags.model}, ${BRANCHES} branches, ${plain.info.threads} threads; median (range)`);
for (const part of [step, exact, think]) if (positionals.length === 0 || positionals.includes(part.name)) await part();
