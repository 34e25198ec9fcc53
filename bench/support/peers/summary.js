// The table and the verdict of bench/peers.js.
import * as z from "zod/mini";
import { columns } from "../../../dist/cli/format.js";
import { bootstrap, intervalOf } from "../../../dist/stats/bootstrap.js";
import { groupBy } from "../../../dist/support/group-by.js";
import { randomStream } from "../../../dist/support/random.js";
import { mean, sum } from "../statistics.js";
import { row, target } from "../targets.js";

/** One question as it is stored, with a result for each contender. Those that ran together have one `batch`. */
export const ROUND = z.object({ id: z.string(), batch: z.string(), settings: z.any(), results: z.any() });

/** A bootstrap of fewer is far too sure of itself. */
const MIN_QUESTIONS = 20;

/** One seed, so that every figure resamples the same questions and they can be paired. */
const estimate = (values, kind) => bootstrap(values, randomStream(0), kind);

function ratioOf(above, below) {
  const [a, b] = [estimate(above), estimate(below)];
  return intervalOf({ value: a.value / b.value, resampled: a.resampled.map((one, draw) => one / b.resampled[draw]) });
}

/** The full votes draw from one distribution and differ in accuracy by chance alone, so the best is the fastest. */
export function compare(rounds, names, votes) {
  const all = (name, field) => rounds.map(({ results }) => Number(results[name][field]));
  const [best] = votes.toSorted((a, b) => sum(all(a, "seconds")) - sum(all(b, "seconds")));
  // Questions that ran together have one timing between them.
  const batches = [...groupBy(rounds, ({ batch }) => batch).values()];
  const timesOf = (name) => batches.map((batch) => sum(batch.map(({ results }) => results[name].seconds)));
  const leadOver = (name, others) =>
    intervalOf(
      estimate(
        rounds.map(({ results }) => results[name].correct - mean(others.map((one) => +results[one].correct))),
        others.length === 1 ? "change" : "mean-change",
      ),
    );
  const rows = names.map((name) => ({
    name,
    accuracy: intervalOf(estimate(all(name, "correct"), "share")),
    lead: leadOver(name, [best]),
    leadOverVotes: leadOver(name, votes),
    time: ratioOf(timesOf(name), timesOf(best)),
    ...Object.fromEntries(["samples", "generated", "read", "seconds"].map((field) => [field, mean(all(name, field))])),
  }));
  const total = (field) => sum(names.flatMap((name) => all(name, field)));
  return {
    questions: rounds.length,
    timings: batches.length,
    best,
    votes,
    rows,
    idleShare: total("idleCpuSeconds") / total("seconds"),
  };
}

const showing = (show) => (one) => `${show(one.value)} (${show(one.low)} to ${show(one.high)})`;
const percent = showing((share) => (100 * share).toFixed(1));
const points = showing((share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}`);
const times = showing((ratio) => ratio.toFixed(2));

/** The target is the first row's. */
export function show({ questions, timings, best, votes, rows, idleShare }) {
  const header = ["", "Accuracy, %", `Points against ${best}`, "Samples", "Generated", "Read", "Seconds", "Time ratio"];
  const lines = rows.map(({ name, accuracy, lead, samples, generated, read, seconds, time }) => [
    ...[name, percent(accuracy), name === best ? "" : points(lead), samples.toFixed(1)],
    ...[generated.toFixed(0), read.toFixed(0), seconds.toFixed(2), name === best ? "" : times(time)],
  ]);
  console.log(`${columns([header, ...lines])}\n`);
  const [{ name, lead, leadOverVotes, time }] = rows;
  row("processor time of those waiting, % of a core", (100 * idleShare).toFixed(1));
  console.log(`\n${name}:`);
  if (votes.length > 1) row("points against the mean of the peers' votes", points(leadOverVotes));
  const judge = (label, value, limit, isMet, { low, high, value: found }, count) => {
    const isSettled = count >= MIN_QUESTIONS && isMet(low) === isMet(high);
    const doubt = isSettled ? "" : " (these questions do not settle it)";
    target(label, value, limit + doubt, isMet(found));
  };
  judge(`points against ${best}`, points(lead), "at least 0", (value) => value >= 0, lead, questions);
  judge(`time against ${best}`, times(time), "at most a third", (value) => value <= 1 / 3, time, timings);
}
