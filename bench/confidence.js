// Fits auto's untuned confidence, and checks its thresholds on each family of recordings with that family left out.
// node bench/confidence --data FOLDER
// The data are those of bench/auto, and the folders beyond-maths, qwen25math-rm and llama1b-prm.
import { parseArgs } from "node:util";
import { minimise } from "../dist/eval/tuning/minimise.js";
import { replayPolicy } from "../dist/eval/tuning/replay-policy.js";
import { bootstrap, intervalOf } from "../dist/stats/bootstrap.js";
import { brierScore } from "../dist/stats/calibration.js";
import { shareInterval } from "../dist/stats/score-interval.js";
import { probabilityOf, untunedProbability } from "../dist/strategies/auto/confidence.js";
import { DEFAULT_POLICY } from "../dist/strategies/auto/policy.js";
import { groupBy } from "../dist/support/group-by.js";
import { randomStream } from "../dist/support/random.js";
import { poolsIn } from "./support/recordings.js";
import { mean, sum } from "./support/statistics.js";
import { row, target } from "./support/targets.js";

const { values: flags } = parseArgs({
  options: { data: { type: "string" }, caution: { type: "string", default: "2" } },
});
if (flags.data === undefined) throw new Error("Give --data, the folder of the recorded pools.");

/** How many right answers a wrong one outweighs in the fit. 1 is a plain logistic regression. */
const CAUTION = Number(flags.caution);
const THRESHOLDS = [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95];
const POOL_THRESHOLDS = [0.5, 0.75];
const TOLERANCE = 0.05;
/** The fit is at the first. */
const EFFORTS = [DEFAULT_POLICY.effort, 0.25, 1];
/** A smaller pool counts in proportion. */
const FULL_POOL = 30;

/** Each pool's answers at each effort, by question. A pool's runs weigh 1 in all, those with no confidence included. */
async function replayed() {
  const pools = [];
  for await (const { questions, ...pool } of poolsIn(flags.data)) {
    const answers = new Map();
    for (const effort of EFFORTS) {
      const played = await replayPolicy({ ...DEFAULT_POLICY, effort }, questions, {});
      const answersOf = ({ answers, shuffles }) =>
        answers.map((one) => ({ ...one, weight: 1 / shuffles / played.length }));
      answers.set(effort, played.map(answersOf));
    }
    pools.push({ ...pool, answers, weight: Math.min(1, questions.length / FULL_POOL) });
  }
  const families = [...groupBy(pools, ({ family }) => family).values()];
  return families.map((same) =>
    same.map((pool) => ({ ...pool, weight: pool.weight / sum(same.map(({ weight }) => weight)) })),
  );
}

const answersIn = (pools, effort) =>
  pools.flatMap((pool) =>
    pool.answers
      .get(effort)
      .flat()
      .map((one) => ({ ...one, weight: one.weight * pool.weight })),
  );

/** Every family weighs the same. */
function fitTo(families) {
  const alike = groupBy(answersIn(families.flat(), EFFORTS[0]), ({ score, features }) =>
    [score, features.lead.toFixed(3), features.share.toFixed(3)].join(),
  );
  const answers = [...alike.values()].map((same) => ({ ...same[0], weight: sum(same.map(({ weight }) => weight)) }));
  const loss = (values) => {
    const by = { ...DEFAULT_POLICY.confidence, ...values };
    const lossOf = ({ score, features, weight }) => {
      const probability = probabilityOf(features, by);
      return -weight * (score * Math.log(probability) + CAUTION * (1 - score) * Math.log(1 - probability));
    };
    return sum(answers.map(lossOf));
  };
  const flat = { mean: 0, spread: 100 };
  const fitted = Object.entries(minimise({ base: flat, lead: flat, share: flat }, loss, 20));
  return {
    ...DEFAULT_POLICY.confidence,
    ...Object.fromEntries(fitted.map(([name, value]) => [name, Number(value.toFixed(2))])),
  };
}

/** The share of the runs that reach a threshold, and their accuracy. Undefined where none does. */
function above(threshold, answers, confidenceOf) {
  const taken = answers.filter((one) => confidenceOf(one) >= threshold);
  const answered = sum(taken.map(({ weight }) => weight));
  return taken.length === 0
    ? undefined
    : { answered, accuracy: sum(taken.map(({ weight, score }) => weight * score)) / answered };
}

/** Resamples whole questions, and spans a score interval too, as few of them may be wrong. */
function accuracyAbove(threshold, questions, confidenceOf) {
  const each = questions.flatMap((answers) => above(threshold, answers, confidenceOf) ?? []);
  if (each.length === 0) return "none";
  const resample = (value) => bootstrap(each.map(value), randomStream(0));
  const [right, taken] = [resample((one) => one.answered * one.accuracy), resample((one) => one.answered)];
  const value = right.value / taken.value;
  const resampled = right.resampled.map((part, draw) => part / taken.resampled[draw]);
  const interval = intervalOf({ value, resampled, spans: shareInterval(value, each.length) });
  return `${ranged(interval)} on ${percent(taken.value * each.length)}`;
}

/** The chance that a right answer has a higher confidence than a wrong one, with ties as half. */
function aucOf(answers, confidenceOf) {
  let [wins, right, wrong] = [0, 0, 0];
  for (const [, same] of [...groupBy(answers, (one) => confidenceOf(one).toFixed(6))].sort(([a], [b]) => a - b)) {
    const [good, bad] = [(score) => score, (score) => 1 - score].map((part) =>
      sum(same.map(({ weight, score }) => weight * part(score))),
    );
    wins += good * (wrong + bad / 2);
    right += good;
    wrong += bad;
  }
  return wins / (right * wrong);
}

const percent = (share) => (100 * share).toFixed(0);
const ranged = ({ value, low, high }) => `${percent(value)} (${percent(low)} to ${percent(high)})`;
const brierOf = (answers, confidenceOf) =>
  brierScore(answers.map((one) => ({ ...one, confidence: confidenceOf(one) })));
const cells = (...values) => console.log(`| ${values.join(" | ")} |`);

const families = await replayed();
const tests = families.map((pools) => {
  const others = families.filter((other) => other !== pools);
  const by = fitTo(others);
  const constant = above(0, answersIn(others.flat(), EFFORTS[0]), () => 1).accuracy;
  return { pools, constant, confidenceOf: ({ features }, choices) => untunedProbability(features, choices, by) };
});

const fitted = fitTo(families);
const shown = ({ base, lead, share }) => `base ${base}, lead ${lead}, share ${share}`;
const isShipped = Object.entries(fitted).every(
  ([name, value]) => Math.abs(value - DEFAULT_POLICY.confidence[name]) < 0.015,
);
target("Fitted to all the families", shown(fitted), `the shipped ${shown(DEFAULT_POLICY.confidence)}`, isShipped);

for (const effort of EFFORTS) {
  console.log(`\nEffort ${effort}, each family left out in turn: % right, the mean over the families that answer`);
  for (const threshold of THRESHOLDS) {
    const reached = tests.flatMap(
      ({ pools, confidenceOf }) => above(threshold, answersIn(pools, effort), confidenceOf) ?? [],
    );
    const label = `  At least ${threshold}`;
    if (reached.length === 0) {
      row(label, "no answer reaches it");
      continue;
    }
    const accuracies = reached.map(({ accuracy }) => accuracy);
    const interval = intervalOf(bootstrap(accuracies, randomStream(0)));
    const answered = sum(reached.map((one) => one.answered)) / tests.length;
    const text = `${ranged(interval)}, the lowest ${percent(Math.min(...accuracies))}, in ${reached.length} families, ${percent(answered)}% answered`;
    target(label, text, `at least ${percent(threshold - TOLERANCE)}`, interval.value >= threshold - TOLERANCE);
  }
}

console.log("\nEach pool, its family left out: % right (95% interval) on % answered");
cells(
  "Family",
  "Pool",
  "Questions",
  ...POOL_THRESHOLDS.map((threshold) => `At least ${threshold}`),
  "AUC",
  "Brier score",
);
for (const { pools, confidenceOf } of tests) {
  for (const { family, name, choices, answers } of pools) {
    const questions = answers.get(EFFORTS[0]);
    const show = (label, of) => {
      const accuracies = POOL_THRESHOLDS.map((threshold) => accuracyAbove(threshold, questions, of));
      cells(
        family,
        label,
        questions.length,
        ...accuracies,
        aucOf(questions.flat(), of).toFixed(2),
        brierOf(questions.flat(), of).toFixed(3),
      );
    };
    show(name, confidenceOf);
    if (choices) show(`${name}, with --choices`, (one) => confidenceOf(one, choices));
  }
}

console.log("\nMeans over the families, each left out");
const rivals = {
  "The estimate": ({ confidenceOf }) => confidenceOf,
  "The vote's share":
    () =>
    ({ voteShare }) =>
      voteShare,
  "A constant":
    ({ constant }) =>
    () =>
      constant,
};
for (const [name, forecaster] of Object.entries(rivals)) {
  const overall = (figure) =>
    mean(
      tests.map((test) =>
        sum(test.pools.map(({ weight, answers }) => weight * figure(answers.get(EFFORTS[0]).flat(), forecaster(test)))),
      ),
    );
  row(`  ${name}`, `AUC ${overall(aucOf).toFixed(3)}, Brier score ${overall(brierOf).toFixed(3)}`);
}
