// tune --match on recorded pools with gold answers, beside a plain threshold and BARGAIN at the same tolerance.
// Each draw certifies on some of the questions, with their gold answers hidden, and is tested on the rest.
//   python3 -m venv bargain-env && bargain-env/bin/pip install bargain
// node bench/cascade POOL... --match MODEL [--first MODEL] [--bargain bargain-env/bin] [--questions 500]
//                    [--tolerance 0.05] [--risk 0.1] [--draws 1000] [--gold]
// --first is the one cheap model that a pair has. --gold lets tune see the certifying questions' gold answers.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { splitOf } from "../dist/eval/matching/certify.js";
import { matchEvidence } from "../dist/eval/matching/match.js";
import { searchCascade, stagesBefore } from "../dist/eval/matching/search.js";
import { answeringStage, stopsOf } from "../dist/eval/matching/trial.js";
import { bareNames } from "../dist/session/named-model.js";
import { percentile } from "../dist/stats/percentile.js";
import { shareInterval } from "../dist/stats/score-interval.js";
import { randomStream, shuffled } from "../dist/support/random.js";
import { startWorker } from "./support/python-worker.js";
import { mean, sum } from "./support/statistics.js";

const { values: flags, positionals: pools } = parseArgs({
  allowPositionals: true,
  options: {
    match: { type: "string" },
    first: { type: "string" },
    bargain: { type: "string" },
    questions: { type: "string", default: "500" },
    tolerance: { type: "string", default: "0.05" },
    risk: { type: "string", default: "0.1" },
    draws: { type: "string", default: "1000" },
    gold: { type: "boolean" },
  },
});
if (pools.length < 2 || !flags.match || (flags.bargain && !flags.first)) {
  console.error("Give two pools or more, and --match. --bargain needs --first.");
  process.exit(2);
}
const [size, draws, tolerance, risk] = ["questions", "draws", "tolerance", "risk"].map((name) => Number(flags[name]));

const graded = await matchEvidence(pools, { match: flags.match }, bareNames({}));
const { reference, others } = flags.gold
  ? graded
  : await matchEvidence(pools, { match: flags.match, ignoreGold: true }, bareNames({}));
const everyQuestion = [...reference.answers.keys()];
const first = others.find(({ model }) => model === flags.first);
const withMarks = (stage) => [graded.reference, ...graded.others].find(({ model }) => model === stage.model);
const costOn = ({ answers }, questions) => sum(questions.map((question) => answers[question].cost));

/** Each gives a policy from the certifying questions, having run the models in `ran` on them. */
const tuned = (stages) => ({
  ran: [...stages, reference],
  choose(questions, random) {
    const cheaper = stagesBefore(reference, stages);
    const split = splitOf(questions, cheaper, false, random);
    return searchCascade(cheaper, reference, split, { tolerance, risk }).certified;
  },
});

/** The lowest threshold at which the certifying questions themselves are within the tolerance. */
const plain = () => ({
  ran: [first, reference],
  choose(questions) {
    const stages = [first, reference];
    const losses = stopsOf(stages, questions).flatMap(([stop]) => (stop.isLoss ? stop.score : []));
    const refused = losses.sort((a, b) => b - a)[Math.floor(tolerance * questions.length)] ?? 0;
    return { stages, thresholds: [refused * (1 + Number.EPSILON)] };
  },
});

function tested({ stages, thresholds } = { stages: [reference], thresholds: [] }, questions) {
  const answers = stopsOf(stages, questions).map((stops, index) => {
    const stage = answeringStage(stops, thresholds);
    const [own, theirs] = [stages[stage], reference].map((one) => withMarks(one).answers[questions[index]].mark);
    return { ...stops[stage], change: own - theirs };
  });
  const of = (name) => sum(answers.map((answer) => Number(answer[name])));
  return { paid: of("cost"), losses: of("isLoss") / questions.length, change: of("change") / questions.length, stages };
}

function draw({ ran, choose }, seed) {
  const random = randomStream(seed);
  const rest = shuffled(everyQuestion, random);
  const certifying = rest.splice(0, size);
  const { paid, ...found } = tested(choose(certifying, random), rest);
  // Drawn with replacement, the questions are independent, and the true rate is that of all of them.
  const independent = certifying.map(() => Math.floor(random() * everyQuestion.length));
  return {
    ...found,
    cost: paid / costOn(reference, rest),
    batch: (paid + sum(ran.map((stage) => costOn(stage, certifying)))) / costOn(reference, everyQuestion),
    trueLosses: tested(choose(independent, random), everyQuestion).losses,
  };
}

/** It answers one fixed batch, here all of the questions, and certifies that batch alone. */
async function bargainDraws() {
  const script = new URL("support/bargain_worker.py", import.meta.url);
  const worker = startWorker(join(flags.bargain, "python"), script, "bargain");
  const cheap = first.answers.map(({ key, sureness }) => [String(key), sureness.probability]);
  const job = { cheap, strong: reference.answers.map(({ key }) => String(key)), target: 1 - tolerance, delta: risk };
  const all = [];
  for (let seed = 0; seed < draws; seed++) {
    const { asked } = await worker.run({ ...job, seed });
    const kept = everyQuestion.filter((question) => !asked[question]);
    const { losses, change } = tested({ stages: [first, reference], thresholds: [0] }, kept);
    const paid = costOn(first, everyQuestion) + costOn(reference, everyQuestion) - costOn(reference, kept);
    const share = kept.length / everyQuestion.length;
    const found = { losses: share * losses || 0, change: share * change || 0 };
    all.push({ ...found, batch: paid / costOn(reference, everyQuestion), trueLosses: found.losses });
  }
  worker.stop();
  return all;
}

function show(name, all) {
  const spread = (field) => {
    const values = all.flatMap((one) => (one[field] === undefined ? [] : 100 * one[field]));
    const [middle, low, high] = [mean(values), percentile(values, 0.025), percentile(values, 0.975)];
    return values.length === 0 ? "" : `${middle.toFixed(1)} (${low.toFixed(1)} to ${high.toFixed(1)})`;
  };
  const broken = (field) => {
    const share = mean(all.map((one) => Number(one[field] > tolerance)));
    const { low, high } = shareInterval(share, all.length);
    return `${(100 * share).toFixed(1)} (${(100 * low).toFixed(1)} to ${(100 * high).toFixed(1)})`;
  };
  const cells = [
    spread("cost"),
    spread("batch"),
    spread("change"),
    spread("losses"),
    broken("trueLosses"),
    broken("losses"),
  ];
  console.log(`| ${[name, ...cells].join(" | ")} |`);
  const chains = all.flatMap(({ stages }) => stages?.map(({ model }) => model).join(", ") ?? []);
  return [...new Set(chains)].map((chain) => `${chain}: ${chains.filter((other) => other === chain).length}`);
}

console.log(`${draws} draws of ${size} of ${everyQuestion.length} questions; tolerance ${tolerance}, risk ${risk}.`);
console.log("In percent: means, with the middle 95% of the draws; shares of the draws, with 95% intervals.\n");
console.log(
  "| Method | Cost of the rest | Cost of all, certifying included | Points | Losses | Draws that break it | On the rest |",
);
const drawsOf = (method) => Array.from({ length: draws }, (_, seed) => draw(method, seed));
if (first) show("tune, the pair", drawsOf(tuned([first])));
if (first) show("A plain threshold", drawsOf(plain()));
if (flags.bargain) show("BARGAIN", await bargainDraws());
if (others.length > 1) console.log(`\nChosen: ${show("tune, all models", drawsOf(tuned(others))).join("; ")}`);
