/** The page of `ask --html`: every sample's fate, its deep tokens, and how its layers settled. */

import { earlyLayers } from "../../models/embedded/engine/lens/divergence.js";
import { type History, TRACE, type TracedCandidate } from "../../runtime/live/history.js";
import type { Result } from "../../runtime/result.js";
import { DOWNLOAD_STYLES } from "../downloads/buttons.js";
import { DOWNLOAD_SCRIPT } from "../downloads/script.js";
import { type Html, html } from "../html.js";
import { pageShell } from "../shell.js";
import { fateOf, fateTable } from "./fates.js";
import { colourScale, type HeatMapSettings, heatMap } from "./heat-map.js";

/** Measuring every layer costs several times a token's own work, so it stops here unless a prefix is longer. */
export const MAPPED_TOKENS = 128;
const MAX_SAMPLES_SHOWN = 64;

export interface ExplanationInput {
  question: string;
  result: Result;
  key(answer: string): string;
  lens: { g: number; rho: number; everyLayerUntil: number };
  prefix: number | undefined;
}

const STYLES = `
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.7rem; border-bottom: 1px solid var(--rule); text-align: left; white-space: nowrap; }
td:last-child { max-width: 24rem; overflow: hidden; text-overflow: ellipsis; }
pre { padding: 0.6rem 0.8rem; border-radius: 6px; background: var(--surface); }
mark { background: none; color: var(--bad); font-weight: 700; text-decoration: underline; }
ins { color: var(--muted); font-style: italic; text-decoration: none; }
.map { display: block; }
.map text { fill: var(--muted); font: 11px ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
.map text.deep { fill: var(--bad); font-weight: 700; }
.map g:hover > .column { stroke: var(--foreground); }
.prefix { stroke: var(--foreground); }
`;

function markedText({ tokens, appended }: History): Html {
  const addedAfter = (count: number): Html[] =>
    appended.filter(({ after }) => after === count).map(({ text }) => html`<ins>${text}</ins>`);
  const pieces = tokens.map(({ text, signals }, index) => [
    addedAfter(index),
    signals.deep ? html`<mark>${text}</mark>` : text,
  ]);
  return html`<pre>${pieces}${addedAfter(tokens.length)}</pre>`;
}

export function explanationPage({ question, result, key, lens, prefix }: ExplanationInput): Html {
  const { header, rows } = fateTable(result, key);
  const settings: HeatMapSettings = { cutOffLayer: (layers) => earlyLayers(lens.rho, layers) + 1, prefix, g: lens.g };
  const samples = result.candidates.slice(0, MAX_SAMPLES_SHOWN).map((candidate: TracedCandidate, index) => {
    const history = candidate[TRACE];
    return html`<h3>Sample ${index + 1}: ${fateOf(candidate, result, key)}</h3>
${history && [markedText(history), heatMap(index + 1, history.tokens, settings)]}`;
  });
  const leftOut = result.candidates.length - samples.length;
  const body = html`<h1>How the answer was chosen</h1>
<pre>${question}</pre>
<p>Answer: <strong>${result.answer ?? "none"}</strong></p>
<p class="muted">${result.strategy}, seed ${result.seed}, ${result.usage.generatedTokens} tokens generated</p>
${result.warnings.map((warning) => html`<p>${warning}</p>`)}
<div class="scroll" tabindex="0"><table><tr>${header.map((name) => html`<th>${name}</th>`)}</tr>
${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</table></div>
<h2>Samples</h2>
<p>Each map shows how far every layer's prediction is from the last layer's, as Jensen-Shannon divergence in bits, for
the first ${lens.everyLayerUntil} tokens. A token is <mark>deep</mark> when no layer below the dashed line comes within
${lens.g} bits. <ins>Italic text</ins> was put in, not generated, and ∎ is a token with no text, such as the end.</p>
${colourScale()}
${samples}
${leftOut > 0 && html`<p class="muted">${leftOut} more samples are in the table only.</p>`}`;
  return pageShell({
    title: "thinkfold: how the answer was chosen",
    body,
    styles: STYLES + DOWNLOAD_STYLES,
    script: DOWNLOAD_SCRIPT,
  });
}
