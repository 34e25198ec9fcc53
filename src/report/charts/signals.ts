import type { SignalAuc, SignalKey, Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import { counted } from "../../support/format.js";
import { linearAxis } from "../drawing/axes.js";
import { type MarkerStyle, markerAt } from "../drawing/palette.js";
import type { Chart } from "./chart.js";
import { type ForestRow, forestPlot } from "./forest-plot.js";

const SIGNAL_NAMES: Readonly<Record<SignalKey, string>> = {
  deepThinkingRatio: "Deep-thinking ratio",
  selfCertainty: "Self-certainty",
  shortness: "Length (shorter first)",
  verifier: "Verifier",
};
const SCOPES: Readonly<Record<SignalAuc["over"], { text: string; marker: MarkerStyle }>> = {
  prefix: { text: "on the first tokens", marker: markerAt(1) },
  whole: { text: "on the whole reply", marker: markerAt(0) },
};
const CHANCE = 0.5;

export function signalsChart(summary: Summary): Chart {
  const words = wordsOf(summary);
  const panels = summary.panels.filter((panel) => panel.signals.length > 0);
  const signals = panels.flatMap((panel) => panel.signals);
  const bounds = signals.flatMap(({ auc }) => [auc.low, auc.high]);
  const x = linearAxis("AUC within each question", [CHANCE - 0.1, CHANCE + 0.1, ...bounds], (auc) => auc.toFixed(2));
  return {
    name: "signal-auc",
    title: `How well each signal predicts a ${words.right} answer`,
    caption:
      `The AUC is the chance that a ${words.right} sample outranks a ${words.wrong} one of the same question. A signal whose bar ` +
      "crosses the line at 0.5 may be no better than a coin. Bars are 95% intervals.",
    whenEmpty:
      "Add --strategy think@16 or self-certainty@16 to draw this chart; it needs questions with both " +
      `${words.right} and ${words.wrong} samples.`,
    legend: Object.entries(SCOPES)
      .filter(([over]) => signals.some((signal) => signal.over === over))
      .map(([, entry]) => entry),
    panels: panels.map(({ model, dataset, signals }) => ({
      group: dataset,
      plot: forestPlot({
        title: model,
        subtitle: dataset,
        x,
        neutral: CHANCE,
        sections: Object.entries(SIGNAL_NAMES)
          .map(([key, heading]) => ({
            heading,
            estimates: signals.filter((s) => s.signal === key).map((s) => estimateOf(s, words)),
          }))
          .filter(({ estimates }) => estimates.length > 0),
      }),
    })),
    numbers: panels.flatMap(({ model, dataset, signals }) =>
      signals.map(({ signal, over, auc: { value, low, high }, questions }) => ({
        model,
        dataset,
        signal,
        over,
        auc: value,
        low,
        high,
        questions,
      })),
    ),
  };
}

function estimateOf({ signal, over, auc, questions }: SignalAuc, words: Words): ForestRow {
  return {
    interval: auc,
    marker: SCOPES[over].marker,
    text: auc.value.toFixed(2),
    tooltip: [
      `${SIGNAL_NAMES[signal]}, ${SCOPES[over].text}`,
      `AUC ${auc.value.toFixed(3)} (${auc.low.toFixed(3)} to ${auc.high.toFixed(3)})`,
      `${counted(questions, "question")} with both ${words.right} and ${words.wrong} samples`,
    ],
  };
}
