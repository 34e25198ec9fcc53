import { DARK_COLOURS } from "./drawing/palette.js";

const DARK_CHART_STYLES = DARK_COLOURS.map(
  ([light, dark]) => `svg [fill="${light}"] { fill: ${dark}; } svg [stroke="${light}"] { stroke: ${dark}; }`,
).join("\n");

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
.fold > summary .muted { margin-left: 0.4em; font-weight: 400; white-space: nowrap; }
dl { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: 0.35rem 1.2rem; margin: 0.6rem 0; }
dt { color: var(--muted); }
dd { margin: 0; white-space: pre-wrap; }

.verdicts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 24rem), 1fr)); gap: 0.8rem; }
.verdict { padding: 0.6rem 1rem; border-radius: 8px; background: var(--surface); }
.verdict.decided { background: var(--accent-tint); }
.verdict h3 { margin: 0; font-size: 1.15rem; line-height: 1.35; }
.verdict p { font-size: 0.92rem; }

.scroller { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 0.86rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 0.45rem; border-top: 1px solid var(--rule); text-align: right; vertical-align: baseline; }
td { white-space: nowrap; }
td small { display: inline-block; min-width: 12ch; font-size: 0.74rem; text-align: left; }
.crowded tr > * { padding-inline: 0.3rem; }
.crowded td small { min-width: 0; line-height: 1.1; text-align: right; }
.crowded td:nth-child(-n + 3) small { display: block; min-width: 0; line-height: 1.1; text-align: right; }
thead th { border-top: 0; color: var(--muted); font-size: 0.78rem; overflow-wrap: normal; vertical-align: bottom; }
tr > :first-child { position: sticky; left: 0; min-width: 9.5rem; background: var(--background); text-align: left; }
tbody th { font-weight: 500; }
tr.pick > * { background: var(--accent-tint); }
tr.pick .tag { border-color: var(--accent); color: var(--accent); }
mark { padding: 0.1em 0.3em; border-radius: 4px; background: var(--warning-tint); color: var(--bad); }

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
  td:nth-child(-n + 3) small { display: block; min-width: 0; text-align: right; }
}
@media (prefers-color-scheme: dark) {
${DARK_CHART_STYLES}
}
`;
