export const QUESTION_STYLES = `
.filters { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 13rem), 1fr)); gap: 0.6rem; margin-top: 0.8rem; }
.filters label { display: grid; grid-template-columns: minmax(0, 1fr); color: var(--muted); font-size: 0.82rem; }
.filters label > * { color: var(--foreground); font-size: 1rem; }
#question-more { margin-top: 0.6rem; }

.question { border-top: 1px solid var(--rule); font-size: 0.92rem; }
.question summary { display: flex; align-items: baseline; gap: 0 0.7rem; padding: 0.25rem 0; }
.question > summary { padding: 0.45rem 0; }
.question summary::before { content: "▸"; color: var(--muted); }
#question-list [open] > summary::before { content: "▾"; }
.question summary:hover { background: var(--surface); }
.question > div { margin-bottom: 0.8rem; padding: 0.3rem 0.8rem; border-radius: 8px; background: var(--surface); }
.badge { flex: none; white-space: nowrap; }
summary > .badge { min-width: 4.6rem; }
.gist { flex: 1 1 0; min-width: 8rem; }
.phrases { display: inline-flex; flex-wrap: wrap; gap: 0 0.8rem; font-size: 0.8rem; }
.place { justify-content: end; max-width: 35%; }
.prompt { white-space: pre-wrap; }
.chip { display: inline-block; margin-right: 0.9rem; font-size: 0.82rem; }
.why { margin: 0; padding-left: 1.1rem; }
.stage { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 0.6rem; }

.tally, .chances { display: grid; grid-template-columns: fit-content(60%) max-content minmax(1.5rem, 14rem); align-items: center; gap: 0 0.7rem; }
.figure { font-variant-numeric: tabular-nums; white-space: nowrap; }
.bar { height: 0.6rem; border-radius: 2px; background: var(--muted); }
.bar.right { background: var(--good); }

.round + .round, .sample, .samples > .rest { border-top: 1px solid var(--rule); }
.question .round > summary { padding-top: 0; }
.sample .tag { min-width: 4.2rem; text-align: center; }
.sample.kept .tag { border-color: var(--accent); color: var(--accent); }
.sample.dropped .gist { text-decoration: line-through; }
.sample:not(.kept) .gist { color: var(--muted); }
.cut::after { content: " ✂"; color: var(--bad); }

@media (max-width: 560px) {
  .question summary { flex-wrap: wrap; gap: 0 0.4rem; }
  .question summary > .phrases { order: 1; flex-basis: 100%; justify-content: start; max-width: none; padding-left: 0.9rem; }
  .question dl { grid-template-columns: minmax(0, 1fr); gap: 0; }
  .question dd { margin-bottom: 0.4rem; }
}
`;
