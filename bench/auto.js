// auto's figures on recorded pools, each from the real command, and whether its targets are met.
// node bench/auto --data FOLDER [--out FOLDER] [--only qwen3,others,blanks,tune]
// The data are the folders qwen3-probes, best-of-infinity, gpt4omini-gsm8k and smollm2-multiarith; for
// blanks, those of bench/confidence.
// A rival "at equal tokens" is the best mix of two of its sizes that spends what auto does.
// Two choices rested on the Qwen3 traces: auto forces no interim answers, and tune's calibration has no narrower prior.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { configOf } from "../dist/eval/plan/sweep.js";
import { bootstrap, intervalOf } from "../dist/stats/bootstrap.js";
import { randomStream } from "../dist/support/random.js";
import { poolsIn } from "./support/recordings.js";
import { mean, sum } from "./support/statistics.js";
import { row, target } from "./support/targets.js";

const { values: flags } = parseArgs({
  options: {
    data: { type: "string" },
    out: { type: "string" },
    only: { type: "string", default: "qwen3,others,blanks,tune" },
  },
});
if (flags.data === undefined) throw new Error("Give --data, the folder of the recorded pools.");
const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const folder = flags.out ?? mkdtempSync(join(tmpdir(), "thinkfold-bench-"));
mkdirSync(folder, { recursive: true });

const filesIn = (name, pattern) =>
  readdirSync(join(flags.data, name), { recursive: true })
    .filter((file) => pattern.test(file))
    .sort()
    .map((file) => join(flags.data, name, file));

const QWEN3 = filesIn("qwen3-probes", /aime24\.json$/);
/** `size` is the largest vote. Many questions need few shuffles. */
const OTHERS = [
  { name: "best-of-infinity-aime24", pools: filesIn("best-of-infinity", /aime2024/), size: 64, shuffles: 100 },
  { name: "best-of-infinity-math500", pools: filesIn("best-of-infinity", /math500/), size: 64, shuffles: 20 },
  { name: "gpt4omini-gsm8k", pools: filesIn("gpt4omini-gsm8k", /\.jsonl$/), size: 40, shuffles: 20 },
  { name: "smollm2-multiarith", pools: filesIn("smollm2-multiarith", /\.jsonl$/), size: 8, shuffles: 100 },
];

function thinkfold(...command) {
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", "pipe"], maxBuffer: 1e8 };
  return JSON.parse(execFileSync(process.execPath, [CLI, ...command, "--json"], options));
}

const linesOf = (file) => readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);

/** For each pool, each strategy's row with its score on every question. */
function replay(name, pools, strategies, shuffles, baseline) {
  const out = join(folder, name);
  const specs = strategies.flatMap((spec) => ["--strategy", spec]);
  const { rows } = thinkfold(
    "replay",
    ...pools,
    ...specs,
    "--baseline",
    baseline,
    "--shuffles",
    shuffles,
    "--out",
    out,
  );
  const measured = new Map(linesOf(join(out, "measurements.jsonl")).map((one) => [`${one.key} ${one.id}`, one]));
  return linesOf(join(out, "evaluations.jsonl"))
    .at(-1)
    .cells.map(({ key, model, dataset, ids, strategies: listed }) => ({
      model,
      rows: listed.map(({ strategy }, column) => ({
        ...rows.find((one) => one.model === model && one.dataset === dataset && one.strategy === strategy),
        scores: ids.map((id) => measured.get(`${key} ${id}`).outcomes[column].score),
      })),
    }));
}

const named = ({ rows }, spec) => rows.find(({ strategy }) => strategy === spec);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const signed = (value, digits) => `${value < 0 ? "" : "+"}${value.toFixed(digits)}`;
const range = ({ value, low, high }, scale = 100, digits = 2) =>
  `${signed(scale * value, digits)} (${signed(scale * low, digits)} to ${signed(scale * high, digits)})`;

/** The pools of a set hold the same questions in the same order, so a question is resampled with all its models. */
function gain(cells, spec, rivalOf) {
  const each = cells.map((cell) => rivalOf(cell).scores.map((score, at) => named(cell, spec).scores[at] - score));
  const byQuestion = each[0].map((_, at) => mean(each.map((differences) => differences[at])));
  return intervalOf(bootstrap(byQuestion, randomStream(0)));
}

function against(cells, spec, full) {
  const average = (of, figure) => mean(cells.map((cell) => named(cell, of)[figure]));
  const [tokens, chain] = ["tokens", "chainTokens"].map((figure) => average(spec, figure) / average(full, figure));
  const change = gain(cells, spec, (cell) => named(cell, full));
  const text = `${percent(average(spec, "accuracy"))}, ${range(change)} points, ${percent(tokens)} of the tokens, ${chain.toFixed(2)} times the chain`;
  return { change, tokens, chain, text };
}

/** The best that a method's settings give within these tokens, if a coin may choose between two of them. */
function atEqualTokens(cell, specs, tokens) {
  const settings = cell.rows.filter(({ strategy }) => specs.test(strategy));
  const mixes = settings
    .filter((low) => low.tokens <= tokens)
    .flatMap((low) =>
      [low, ...settings.filter((high) => high.tokens > tokens)].map((high) => {
        const share = high === low ? 0 : (tokens - low.tokens) / (high.tokens - low.tokens);
        return { scores: low.scores.map((score, at) => score + share * (high.scores[at] - score)) };
      }),
    );
  return mixes.reduce((best, mix) => (mean(mix.scores) > mean(best.scores) ? mix : best));
}

function qwen3() {
  const others = [
    "auto:effort=0.25",
    "auto:effort=0.35",
    "auto:effort=0.75",
    "adaptive@64",
    "cons@1",
    "cons@8",
    "cons@16",
  ];
  const cells = replay("qwen3-probes", QWEN3, ["auto", ...others, "cons@64"], "100", "cons@64");
  console.log("Qwen3 on AIME24, against cons@64");
  for (const spec of ["auto", ...others, "cons@64"]) row(`  ${spec}`, against(cells, spec, "cons@64").text);
  for (const cell of cells) row(`  auto on ${cell.model}`, against([cell], "auto", "cons@64").text);
  const { change, tokens, chain } = against(cells, "auto", "cons@64");
  target("  Points", range(change), "at least -0.3", change.value >= -0.003);
  target("  Tokens", percent(tokens), "at most 18%", tokens <= 0.18);
  target("  Chain", chain.toFixed(2), "at most 3", chain <= 3);
}

function other({ name, pools, size, shuffles }) {
  const upTo = (method, sizes) => sizes.filter((n) => n < size).map((n) => `${method}@${n}`);
  const full = `cons@${size}`;
  const votes = [...upTo("cons", [1, 3, 4, 6, 8, 12, 16]), full];
  const eager = [0.87, 0.93].map((threshold) => `adaptive@${size}:threshold=${threshold}`);
  const adaptives = [...upTo("adaptive", [1, 4, 6, 8, 16]), `adaptive@${size}`, ...eager];
  const cells = replay(name, pools, ["auto", ...votes, ...adaptives], String(shuffles), full);
  console.log(name);
  for (const spec of ["auto", `adaptive@${size}`]) row(`  ${spec} against ${full}`, against(cells, spec, full).text);
  const rivals = { cons: /^cons@/, adaptive: /^adaptive@\d+$/, "adaptive at any threshold": /^adaptive@/ };
  for (const [rival, specs] of Object.entries(rivals)) {
    const over = (some) => gain(some, "auto", (cell) => atEqualTokens(cell, specs, named(cell, "auto").tokens));
    const all = over(cells);
    if (rival.includes(" ")) row(`  Over ${rival}`, range(all));
    else target(`  Points over ${rival} at equal tokens`, range(all), "at least 0", all.value >= 0);
    for (const cell of cells.filter((one) => over([one]).value < 0))
      row(`    Below it: ${cell.model}`, range(over([cell])));
  }
}

/** What giving up on a first wave with no answer loses, against a vote of the whole pool. */
async function blanks() {
  console.log("Runs that auto gave up, and the points that a full vote wins there");
  for await (const { name, questions } of poolsIn(flags.data)) {
    const [givenUp, lost] = [[], []];
    for (const { replayer, marks } of questions) {
      const contenders = ["auto", `cons@${Math.min(64, replayer.samples.length)}`].map((spec) => configOf(spec, false));
      const scores = [];
      for (const order of replayer.orders) {
        if ((await replayer.run(contenders[0], order)).outcome.answer !== null) continue;
        const { outcome } = await replayer.run(contenders[1], order);
        await marks.learn([outcome]);
        scores.push(marks.of(outcome));
      }
      givenUp.push(scores.length / replayer.orders.length);
      lost.push(sum(scores) / replayer.orders.length);
    }
    if (mean(givenUp) > 0)
      row(`  ${name}`, `${percent(mean(givenUp))}, ${range(intervalOf(bootstrap(lost, randomStream(0))))}`);
  }
}

function tuned({ name, pools }) {
  const { heldOut } = thinkfold("tune", ...pools, "--out", join(folder, `${name}.policy.json`));
  const { error, brier, constant, voteShare } = heldOut.calibration;
  const { untuned } = heldOut.rivals;
  console.log(`${name}, tuned and held out`);
  row("  Points over a plain vote at equal tokens", range(heldOut.gain));
  row(
    "  Points over the default policy",
    `${range(untuned.gain)}, at ${percent(heldOut.tokens / untuned.tokens)} of its tokens`,
  );
  target("  Calibration error", error.toFixed(3), "at most 0.05", error <= 0.05);
  for (const [label, rival] of Object.entries({ "a constant": constant, "the vote share": voteShare })) {
    const limit = `below ${rival.brier.toFixed(3)}, and it is by ${range(rival.gain, 1, 3)}`;
    target(`  Brier score against ${label}`, brier.toFixed(3), limit, brier < rival.brier);
  }
}

try {
  const parts = flags.only.split(",");
  if (parts.includes("qwen3")) qwen3();
  if (parts.includes("others")) for (const set of OTHERS) other(set);
  if (parts.includes("blanks")) await blanks();
  if (parts.includes("tune")) for (const set of [{ name: "qwen3-probes", pools: QWEN3 }, ...OTHERS]) tuned(set);
} finally {
  if (flags.out === undefined) rmSync(folder, { recursive: true });
}
