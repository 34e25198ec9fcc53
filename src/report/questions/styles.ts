export const QUESTION_STYLES = `
.filters { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: 0.6rem; margin-top: 0.8rem; }
.filters label { display: grid; grid-template-columns: minmax(0, 1fr); color: var(--muted); font-size: 0.82rem; }
.filters label > * { color: var(--foreground); font-size: 1rem; }
.question { border-top: 1px solid var(--rule); font-size: 0.92rem; }
.question summary { display: flex; align-items: baseline; gap: 0 0.7rem; padding: 0.45rem 0; }
.question summary::before { content: "▸"; color: var(--muted); }
.question[open] > summary::before, .sample[open] > summary::before, .round[open] > summary::before { content: "▾"; }
.question summary:hover { background: var(--surface); }
.question > div { margin-bottom: 0.8rem; padding: 0.3rem 0.8rem; border-radius: 8px; background: var(--surface); }
.question summary > .muted { font-size: 0.8rem; }
.badge { flex: none; white-space: nowrap; }
summary > .badge { min-width: 4.2rem; }
.clipped, .place { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.clipped { flex: 1; min-width: 2rem; }
.place { max-width: 40%; }
.prompt { white-space: pre-wrap; }
.chip { display: inline-block; margin-right: 0.9rem; font-size: 0.82rem; }
.tally { display: grid; grid-template-columns: fit-content(60%) max-content minmax(2rem, 14rem); align-items: center; gap: 0 0.7rem; }
.bar { height: 0.6rem; border-radius: 2px; background: var(--accent); }
.round + .round, .sample { border-top: 1px solid var(--rule); }
.question .round > summary { padding: 0 0 0.25rem; }
.sample > summary { padding: 0.25rem 0; }
.sample .tag { min-width: 4.2rem; text-align: center; }
.sample.kept .tag { border-color: var(--accent); color: var(--accent); }
.sample.dropped .clipped { text-decoration: line-through; }
.sample:not(.kept) .clipped { color: var(--muted); }
#question-more { margin-top: 0.6rem; }

@media (max-width: 560px) {
  .question summary { flex-wrap: wrap; gap: 0 0.4rem; }
  .sample > summary > .muted { order: 1; flex-basis: 100%; }
  .place, .sample > summary > .muted { padding-left: 0.9rem; }
  .place { flex-basis: 100%; max-width: none; }
  .question dl { grid-template-columns: minmax(0, 1fr); gap: 0; }
  .question dd { margin-bottom: 0.4rem; }
}
`;
