/** Summaries of made-up measurements, by the path that a run's take. */
import { summarise } from "../../src/eval/results/summarise.js";
import { Tabulation } from "../../src/eval/results/tabulation.js";

export interface MadeUpCell {
  model?: string;
  dataset?: string;
  /** Each live strategy's scores by question; NaN is a failure. All but `draft` and `greedy` are corrections. */
  scores: Record<string, number[]>;
  /** By strategy. A sample has 100. */
  tokens?: Record<string, number>;
  /** A plain vote's mark over 1, 2, 3 … samples of a question. */
  votes?: (question: number) => number[];
}

export function summaryOfCells(cells: MadeUpCell[], baseline = "draft") {
  const tables = cells.map(({ model = "small", dataset = "sums", scores, tokens = {}, votes }) => {
    const strategies = Object.keys(scores).map((strategy) => {
      const selective = strategy !== "draft" && strategy !== "greedy";
      const family = selective ? "correction" : "baseline";
      return { strategy, method: strategy, n: 1, family, shown: true, oracle: false, selective };
    });
    const ids = Object.values(scores)[0].map((_, question) => String(question).padStart(4, "0"));
    const table = new Tabulation({ model, dataset, reference: false, strategies, ids });
    for (const [question, id] of ids.entries()) {
      const outcomes = strategies.map(({ strategy, selective }) => {
        const score = scores[strategy][question];
        const spent = tokens[strategy] ?? (selective ? 300 : 100);
        const bill = { tokens: spent, chainTokens: spent, promptTokens: 2 * spent, verifierTokens: 0 };
        const rest = { seconds: spent / 50, replayed: false, samples: 1, cutOff: 0, noAnswer: 0 };
        return Number.isNaN(score) ? { failure: "The server was down." } : { score, ...bill, ...rest };
      });
      const curve = votes?.(question) ?? [];
      table.add({ id, outcomes, votes: curve, marks: curve, sampleTokens: 100, auc: {}, warnings: [] });
    }
    return table;
  });
  return summarise({ baseline, margin: 2, shuffles: 1, warnings: [] }, tables, ["run"]);
}

/** `runs([1, 2], [0, 1])` is 1, 1, 0. */
export const runs = (...parts: [score: number, times: number][]): number[] =>
  parts.flatMap(([score, times]) => Array(times).fill(score));

/**
 * Cells of `{ model, dataset, prices, rows }`, where a row is `{ strategy, scores, tokens }` and whatever else its
 * outcomes should hold. With `golds`, a row has `answers` in place of scores.
 */
export function summaryOfRows(cells, evaluation = {}): Summary {
  const tables = cells.map(({ model = "m", dataset = "d", prices, rows, golds, firstId = 0, warnings = [] }) => {
    const strategies = rows.map(({ strategy, shown = true, oracle = false, stageNames }) => {
      const [method, n = 1] = strategy.split("@");
      return { strategy, method, n: Number(n), family: "selection", shown, oracle, selective: false, stageNames };
    });
    const ids = (golds ?? rows[0].scores).map((_, question) => String(firstId + question).padStart(4, "0"));
    const table = new Tabulation({ model, dataset, prices, reference: false, strategies, ids });
    for (const [question, id] of ids.entries()) {
      const outcomes = rows.map(({ scores, answers, tokens = 100, ...rest }) => {
        const answer = answers?.[question];
        const score = scores?.[question] ?? Number(answer === golds[question]);
        const bill = { tokens, chainTokens: tokens, promptTokens: 0, verifierTokens: 0, seconds: null };
        const usual = { ...bill, replayed: false, samples: 1, cutOff: 0, noAnswer: 0 };
        if (Number.isNaN(score)) return { failure: "The server was down." };
        return { ...usual, ...rest, score, shown: answers && { answer, score } };
      });
      const pool = { votes: [], marks: [], sampleTokens: 0, auc: {} };
      table.add({ id, answer: golds?.[question], outcomes, warnings, ...pool });
    }
    return table;
  });
  return summarise({ baseline: "single", margin: 2, shuffles: 1, warnings: [], ...evaluation }, tables, ["run"]);
}
