import { DARK_COLOURS } from "./drawing/palette.js";

const DARK_CHART_STYLES = DARK_COLOURS.map(
  ([light, dark]) => `svg [fill="${light}"] { fill: ${dark}; } svg [stroke="${light}"] { stroke: ${dark}; }`,
).join("\n");

const MATRIX_SHADES = [1, 2, 3]
  .flatMap((shade) =>
    Object.entries({ hit: "good", miss: "bad" }).map(
      ([kind, colour]) =>
        `.${kind}${shade} { background: color-mix(in srgb, var(--${colour}) ${14 * shade}%, transparent); }`,
    ),
  )
  .join("\n");

/** Each row becomes its name and the cells that are not zero, each with its column's name. */
const matrixAsList = (matrix: string): string => `
${matrix}, ${matrix} :is(caption, tbody) { display: block; }
${matrix} :is(thead, .none) { display: none; }
${matrix} tbody tr { display: flex; flex-wrap: wrap; gap: 0.2rem; padding: 0.3rem 0; border-top: 1px solid var(--rule); }
${matrix} tbody th { flex-basis: 100%; padding: 0; }
${matrix} td { padding: 0.1rem 0.45rem; border-radius: 4px; white-space: normal; }
${matrix} td::before { content: attr(data-label) ": "; }`;

export const REPORT_STYLES = `
nav { display: flex; flex-wrap: wrap; gap: 0 1.1rem; margin: 0.4rem 0 1.3rem; }
small, .small { font-size: 0.82rem; }
small { color: var(--muted); }
.good { color: var(--good); font-weight: 600; }
.bad { color: var(--bad); font-weight: 600; }
.left-out, #warnings ul { max-width: none; padding: 0.6rem 0.9rem; border-radius: 8px; background: var(--warning-tint); }
#warnings ul { margin: 0; padding-left: 1.9rem; }
.tag {
  padding: 0 0.45em; border: 1px solid var(--rule); border-radius: 1em;
  color: var(--muted); font-size: 0.72rem; font-weight: 400; white-space: nowrap;
}
.fold { border-bottom: 1px solid var(--rule); }
.fold > summary { padding: 0.5rem 0; font-weight: 600; }
.fold > summary .muted { margin-left: 0.4em; font-weight: 400; }
dl { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: 0.35rem 1.2rem; margin: 0.6rem 0; }
dt { color: var(--muted); }
dd { margin: 0; white-space: pre-wrap; }

.verdicts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 24rem), 1fr)); gap: 0.8rem; }
.verdict { padding: 0.6rem 1rem; border-radius: 8px; background: var(--surface); }
.verdict.decided { background: var(--accent-tint); }
.verdict h3 { margin: 0; font-size: 1.15rem; line-height: 1.35; }
.verdict p { font-size: 0.92rem; }
.verdict p.muted { margin-bottom: 0.1rem; font-size: 0.82rem; }
.verdict pre { margin-top: 0; padding: 0.35rem 0.6rem; border-radius: 6px; background: var(--background); user-select: all; }
.verdict pre span { display: inline-block; }
.comparisons { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 17rem), 1fr)); gap: 0.5rem; margin: 0.6rem 0; }
.against { padding: 0.4rem 0.7rem; border-radius: 6px; background: var(--background); }
.against p { margin: 0; }
.saving::first-letter { text-transform: uppercase; }
.fold > .verdicts { margin-bottom: 0.8rem; }
.fold .fold { margin-left: 1rem; }
.fold .fold:last-child { border-bottom: 0; }

.switch { display: inline-flex; align-items: center; gap: 0.4rem; font-size: 0.9rem; cursor: pointer; }
#results:not(:has(#all-columns:checked)) .extra { display: none; }
.scroller { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 0.86rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 0.45rem; border-top: 1px solid var(--rule); text-align: right; vertical-align: baseline; }
td { white-space: nowrap; }
td small { display: inline-block; min-width: 13ch; font-size: 0.74rem; text-align: left; }
#results:has(#all-columns:checked) tr > * { padding-inline: 0.3rem; }
#results:has(#all-columns:checked) td small { display: block; min-width: 0; line-height: 1.1; text-align: right; }
thead :is(th, td) { border-top: 0; color: var(--muted); font-size: 0.78rem; overflow-wrap: normal; vertical-align: bottom; }
tr > :first-child { position: sticky; left: 0; min-width: 9.5rem; background: var(--background); text-align: left; }
tbody th { font-weight: 500; }
tr.pick, tr.pick > * { background: var(--accent-tint); }
tr.pick .tag { border-color: var(--accent); color: var(--accent); }
.stages { display: block; font-weight: 400; }
mark { padding: 0.1em 0.3em; border-radius: 4px; background: var(--warning-tint); color: var(--bad); }
:is(#thresholds, #breakdowns) .figures { max-width: 52rem; }
:is(#thresholds, #breakdowns) .figures tr > * { text-align: left; }

.matrix { width: auto; margin-bottom: 0.8rem; }
.matrix caption { min-width: 18rem; color: var(--muted); font-size: 0.82rem; text-align: left; }
.matrix tr > * { min-width: 2.2rem; border: 0; text-align: center; }
.matrix tr > :first-child { position: static; min-width: 2.2rem; text-align: left; }
.matrix thead th { overflow-wrap: anywhere; }
.matrix .none { color: var(--muted); }
${MATRIX_SHADES}
${matrixAsList(".matrix.list")}

.legend { display: flex; flex-wrap: wrap; gap: 0.1rem 1rem; margin: 0.6rem 0; padding: 0; font-size: 0.85rem; }
.legend li { display: flex; align-items: center; gap: 0.3rem; }
.legend svg { flex: none; }
.panels { display: flex; flex-wrap: wrap; gap: 12px 20px; padding: 0.3rem 0; }
figure { max-width: 100%; margin: 0; }
figure svg { display: block; max-width: 100%; height: auto; }
figure .narrow { display: none; }
.dots .active { stroke: var(--foreground); stroke-width: 4px; }
#tooltip {
  position: absolute; z-index: 1; width: max-content; max-width: min(24rem, 100vw - 32px); padding: 0.1rem 0.7rem;
  border: 1px solid var(--rule); border-radius: 8px; background: var(--surface); box-shadow: 0 4px 16px #0003;
  font-size: 0.8rem; white-space: pre-line; pointer-events: none;
}
#tooltip p::first-line { font-weight: 700; }

@media (max-width: 560px) {
  figure { width: min(100%, 420px); }
  figure .wide { display: none; }
  figure .narrow { display: block; width: 100%; }
  tr > :first-child { min-width: 7.5rem; }
  .figures, .figures :is(thead, tbody) { display: block; }
  .figures tr { display: flex; flex-wrap: wrap; }
  .figures tbody tr { border-top: 1px solid var(--rule); }
  .figures tr > * { flex: 1 1 0; padding: 0.1rem 0.25rem 0.25rem; border: 0; text-align: left; }
  .figures tr > :first-child { position: static; flex-basis: 100%; padding-block: 0.25rem 0; }
  .figures thead tr > :first-child { display: none; }
  .figures td small { display: block; min-width: 0; line-height: 1.2; white-space: normal; overflow-wrap: normal; }
  #results:has(#all-columns:checked) thead { display: none; }
  #results:has(#all-columns:checked) td { flex: 0 0 33.3%; white-space: normal; }
  #results:has(#all-columns:checked) td small { text-align: left; }
  #results:has(#all-columns:checked) td::before { content: attr(data-label); display: block; color: var(--muted); font-size: 0.72rem; }
  ${matrixAsList(".matrix.list-on-phone")}
}
@media (prefers-color-scheme: dark) {
${DARK_CHART_STYLES}
}
`;
