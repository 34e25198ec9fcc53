/** Made-up evaluations for the report: plausible numbers from a fixed seed, and no real model's. */

import type {
  Family,
  Panel,
  ReportInput,
  Row,
  ShownOutcome,
  ShownQuestion,
  ShownSample,
  Summary,
  Verdict,
} from "../../src/eval/results/summary.js";
import type { Interval } from "../../src/stats/interval.js";
import { uniformAt } from "../../src/support/random.js";

/** The gain is in log odds over one sample, and the cost in samples. */
type Recipe = [strategy: string, family: Family, gain: number, cost: number];

const SAMPLES = 16;
const sweep = (method: string, family: Family, gain: number, budgets = [1, 2, 4, 8, 16]): Recipe[] =>
  budgets.map((n) => [`${method}@${n}`, family, gain * Math.log2(n) ** 0.9, n]);

const SELECTION: Recipe[] = [
  ["single", "baseline", 0, 1],
  ...sweep("cons", "selection", 0.2, [2, 4, 8, 16]),
  ["mean@16", "baseline", 0, 16],
  ["pass@16", "baseline", 1.7, 16],
  ["long@16", "selection", 0.55, 16],
  ["short@16", "selection", 0.62, 13.5],
  ["self-certainty@16", "selection", 0.56, 9.4],
  ["think@16", "selection", 0.58, 9.5],
  ["adaptive@16", "selection", 0.68, 7.2],
];
const EVERYTHING: Recipe[] = [
  ["direct", "baseline", -1.3, 0.03],
  ...SELECTION,
  ...sweep("pass", "baseline", 0.5, [1, 4]),
  ...sweep("beam", "search", 0.26, [2, 4, 16]),
  ["budget@64", "budget", -1.1, 0.24],
  ["budget@128", "budget", -0.6, 0.42],
  ["budget@256", "budget", -0.17, 0.68],
  ["budget@512", "budget", -0.03, 0.93],
  ["self-refine", "correction", -0.1, 3.1],
  ["rci", "correction", 0.05, 2.9],
];

export interface MadeUpRun {
  models: string[];
  datasets: string[];
  recipes?: Recipe[];
  references?: string[];
  /** For each model and dataset. */
  questions?: number;
  /** Added to every question, reply and answer. */
  suffix?: string;
}

export function madeUpRow(changes: Partial<Row> = {}): Row {
  const strategy = changes.strategy ?? "single";
  return {
    model: "small-360m",
    dataset: "arithmetic",
    strategy,
    method: strategy.replace(/@\d+/, ""),
    n: Number(/@(\d+)/.exec(strategy)?.[1] ?? 1),
    family: "baseline",
    reference: false,
    questions: 100,
    accuracy: 0.5,
    low: 0.41,
    high: 0.59,
    tokens: 200,
    chainTokens: 200,
    promptTokens: 85,
    verifierTokens: 0,
    seconds: null,
    secondsEstimated: false,
    cost: null,
    failed: 0,
    cutOff: 0,
    noAnswer: 0,
    change: null,
    ceiling: null,
    equalVote: null,
    ...changes,
  };
}

export function inputOf(summary: Partial<Summary>, questions: ShownQuestion[] = []): ReportInput {
  return {
    summary: { rows: [], means: [], panels: [], verdicts: [], groups: {}, warnings: [], ...summary },
    settings: [],
    shuffles: 1,
    questionCount: questions.length,
    questions: (async function* () {
      yield* questions;
    })(),
  };
}

export function smallInput(): ReportInput {
  return madeUpInput({ models: ["example/small-360m-instruct"], datasets: ["arithmetic"], recipes: SELECTION });
}

export function fullInput(): ReportInput {
  return madeUpInput({ models: ["example/small-360m-instruct"], datasets: ["arithmetic"], references: ["big-70b"] });
}

export function largeInput(): ReportInput {
  return madeUpInput({
    models: [
      "example/small-360m-instruct",
      "example/medium-4b-thinking-2507-GGUF:Q4_K_M",
      "hosted-mini",
      "reasoner-8b",
    ],
    datasets: ["arithmetic", "algebra", "contest-2025", "science", "common-sense", "support-tickets.csv"],
    references: ["big-70b", "hosted-large"],
  });
}

export function madeUpInput(run: MadeUpRun): ReportInput {
  const { models, datasets, recipes = EVERYTHING, references = [], questions = 100, suffix = "" } = run;
  let draws = 0;
  const noise = (size: number): number => (uniformAt(7, draws++) - 0.5) * 2 * size;
  const rows: Row[] = [];
  const panels: Panel[] = [];
  for (const [d, dataset] of datasets.entries()) {
    for (const [m, model] of models.entries()) {
      const skill = 0.1 + 0.45 * m - 0.3 * d;
      const length = 290 * (1 + 0.35 * m + 0.1 * d);
      const single = logistic(skill);
      for (const [strategy, family, gain, cost] of recipes) {
        const accuracy = logistic(skill + gain + (gain === 0 ? 0 : noise(0.06)));
        const { low, high } = around(accuracy);
        const cap = family === "budget" ? madeUpRow({ strategy }).n : Number.POSITIVE_INFINITY;
        const tokens = Math.min(length * cost, cap * 0.96);
        const failed = strategy === "rci" ? Math.ceil(questions / 10) : 0;
        rows.push(
          madeUpRow({
            model,
            dataset,
            strategy,
            family,
            questions: questions - failed,
            accuracy,
            low,
            high,
            tokens,
            verifierTokens: family === "search" ? tokens * 1.4 : 0,
            seconds: tokens / 140,
            secondsEstimated: family === "selection",
            cost: models.length > 1 ? tokens * 6e-7 : null,
            failed,
            cutOff: strategy === "long@16" ? 0.081 : 0.02 + noise(0.015),
            noAnswer: 0.015 + noise(0.01),
            change: strategy === "single" ? null : spread(accuracy - single, 0.05 + noise(0.01)),
            ceiling: family === "selection" ? logistic(skill + 0.42 * Math.log2(Number(strategy.split("@")[1]))) : null,
            equalVote: /^(think|self-certainty)/.test(strategy)
              ? { n: 9, accuracy: accuracy - 0.004, change: spread(0.004, 0.03) }
              : null,
          }),
        );
      }
      panels.push({
        model,
        dataset,
        baseline: "single",
        unconstrained: recipes.some(([, family]) => family === "budget")
          ? { accuracy: around(single), tokens: length }
          : null,
        coverage: ["cons@16", "adaptive@16"].map((strategy, lag) => ({
          strategy,
          curve: [0.3, 0.6, 1].map((answered) => ({
            threshold: 1.2 - answered,
            answered,
            accuracy: logistic(skill + 2.5 - 2 * answered - 0.2 * lag),
          })),
        })),
        signals: [
          { signal: "deepThinkingRatio", over: "prefix", auc: spread(0.5 + noise(0.03), 0.04), questions: 71 },
          { signal: "deepThinkingRatio", over: "whole", auc: spread(0.54 + noise(0.03), 0.04), questions: 71 },
          { signal: "selfCertainty", over: "prefix", auc: spread(0.56 + noise(0.03), 0.04), questions: 71 },
          { signal: "selfCertainty", over: "whole", auc: spread(0.67 + noise(0.04), 0.04), questions: 71 },
          { signal: "shortness", over: "whole", auc: spread(0.61 + noise(0.04), 0.045), questions: 71 },
        ],
      });
    }
    for (const [r, model] of references.entries()) {
      const { value: accuracy, low, high } = around(logistic(0.55 + 0.9 * r - 0.3 * d));
      rows.push(madeUpRow({ model, dataset, strategy: "greedy", reference: true, accuracy, low, high }));
    }
  }
  return {
    summary: {
      rows,
      means: datasets.length > 1 ? meansOf(rows, datasets.length) : [],
      panels,
      verdicts: panels.map(verdictOf),
      groups: Object.fromEntries(
        models.slice(0, 4).map((model, m) => [model, ["open", "reasoning", "closed", "reasoning"][m] ?? ""]),
      ),
      warnings: [`8.1% of the samples that long@16 kept were cut off. Raise --max-tokens.${suffix}`],
    },
    settings: [
      ["Models", models.join(", ")],
      ["Sampling", "temperature 0.7, top-p 0.95, at most 512 tokens"],
      ["Seed", `1${suffix}`],
    ],
    shuffles: 1,
    questionCount: questions * panels.length,
    questions: (async function* () {
      for (let index = 0; index < questions; index++) {
        for (const panel of panels) yield madeUpQuestion(panel, index, recipes, suffix);
      }
    })(),
  };
}

export function madeUpQuestion(
  { model, dataset }: { model: string; dataset: string },
  index: number,
  recipes = SELECTION,
  suffix = "",
): ShownQuestion {
  const [boxes, each] = [3 + (index % 7), 12 + index];
  const gold = boxes * each - 5;
  const samples = Array.from({ length: SAMPLES }, (_, at): ShownSample => {
    const slip = uniformAt(index, at) < 0.15 + (index % 4) * 0.25 ? 0 : 5 * (1 + (at % 2));
    return {
      text: `There are ${boxes} boxes of ${each}, so ${boxes} × ${each} = ${gold + 5 + slip} pears.\nFive are sold.\nThe answer is ${gold + slip}.${suffix}`,
      answer: `${gold + slip}${suffix}`,
      score: slip === 0 ? 1 : 0,
      tokens: 180 + Math.round(200 * uniformAt(index + 1, at)),
      cutOff: at === 11,
      scores: { deepThinkingRatio: 0.1 + uniformAt(index + 2, at) / 10 },
    };
  });
  const outcomes = recipes.map(([strategy, family]): ShownOutcome => {
    const none = { strategy, answer: null, score: 0, tokens: 0, tally: [], kept: [], dropped: [] };
    if (strategy === "rci" && index % 10 === 0) return { ...none, failure: `The server did not answer.${suffix}` };
    if (family === "correction") {
      const steps = [{ name: `critique${suffix}`, text: `Five were sold, not bought.${suffix}`, tokens: 9 }];
      const round = { method: strategy, round: 1, steps, before: `${gold + 10}${suffix}`, after: `${gold}` };
      const text = `On review, ${gold}.${suffix}`;
      return { ...none, answer: `${gold}`, score: 1, tokens: 850, text, rounds: [{ ...round, ending: "revised" }] };
    }
    const used = [...samples.keys()].slice(0, family === "budget" ? 1 : madeUpRow({ strategy }).n);
    const dropped = /^(think|short|long|self-certainty)@/.test(strategy) ? used.filter((at) => at % 4 > 1) : [];
    const kept = used.filter((at) => !dropped.includes(at));
    const votes = kept.map((at) => samples[at]?.answer ?? "");
    const tally = [...new Set(votes)]
      .map((answer) => ({ answer, count: votes.filter((vote) => vote === answer).length }))
      .sort((a, b) => b.count - a.count);
    const answer = tally[0]?.answer ?? null;
    return {
      strategy,
      answer,
      score: Number(answer === `${gold}${suffix}`),
      tokens: 280 * kept.length,
      tally,
      kept,
      dropped,
    };
  });
  const question = `A grocer has ${boxes} boxes of ${each} pears and sells 5 pears. How many are left?${suffix}`;
  return { model, dataset, id: `q${index}`, question, answer: `${gold}${suffix}`, samples, outcomes };
}

function verdictOf({ model, dataset }: Panel, index: number): Verdict {
  const isSettled = index % 3 !== 1;
  return {
    ...{ model, dataset, pick: "adaptive@16", winner: isSettled ? "adaptive@16" : null },
    ...{ costMeasure: "tokens", against: [], deploy: null },
    sentences: [
      "Use adaptive@16: it is as good as the best, for 55% fewer tokens.",
      isSettled
        ? "Its interval rules out a loss of more than 2 points against cons@16."
        : "About 400 questions would tell.",
      "Cost is measured in generated tokens.",
    ],
  };
}

function meansOf(rows: Row[], datasets: number): Row[] {
  return rows.slice(0, rows.length / datasets).map((first) => {
    const same = rows.filter((row) => row.model === first.model && row.strategy === first.strategy);
    const mean = (key: "accuracy" | "tokens"): number => same.reduce((sum, row) => sum + (row[key] ?? 0), 0) / datasets;
    const { value: accuracy, low, high } = spread(mean("accuracy"), 0.038);
    return { ...first, dataset: "mean", accuracy, low, high, tokens: mean("tokens") };
  });
}

function logistic(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

function spread(value: number, half: number): Interval {
  return { value, low: value - half, high: value + half };
}

function around(accuracy: number): Interval {
  return spread(accuracy, 1.96 * Math.sqrt((accuracy * (1 - accuracy)) / 100));
}
