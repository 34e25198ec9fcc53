import { isOracle } from "../../eval/results/row-spec.js";
import type { Row, Summary } from "../../eval/results/summary.js";
import { counted, whole } from "../../support/format.js";
import { extent } from "../drawing/axes.js";
import { type Html, html } from "../html.js";
import { largestVote, type RowSet, rowSets } from "../rows.js";
import { Allowance, SECTION_BYTES } from "./allowance.js";
import { COLUMNS, columnNotes } from "./columns.js";

/** With more rows than this, only the first table starts open. */
const MAX_OPEN_ROWS = 50;
/** With more columns, intervals go under their values, so that the flags at the right stay in view. */
const MAX_ROOMY_COLUMNS = 10;

export function tablesSection(summary: Summary): Html {
  const allowance = new Allowance(SECTION_BYTES.tables);
  const allOpen = summary.rows.length + summary.means.length <= MAX_OPEN_ROWS;
  const tables = rowSets(summary).map((set, index) => allowance.take(table(set, summary, allOpen || index === 0)));
  return html`<section id="results"><h2>Results</h2>${tables}
${allowance.note("tables", "rows.csv has every row.")}<p class="muted small">${columnNotes([...summary.rows, ...summary.means])}</p></section>`;
}

function table(set: RowSet, { panels, verdicts }: Summary, open: boolean): Html {
  const isOwn = ({ model, dataset }: { model: string; dataset: string }): boolean =>
    !set.isMean && model === set.model && dataset === set.dataset;
  const baseline = panels.find(isOwn)?.baseline;
  const winner = verdicts.find(isOwn)?.winner;
  const tagsOf = (row: Row): (string | false)[] =>
    row.reference
      ? ["reference"]
      : [
          row.strategy === winner && "pick",
          row.strategy === baseline && "baseline",
          isOracle(row) && "ceiling",
          row.onlyOn ? `only ${counted(row.onlyOn.length, "dataset")}` : false,
        ];

  const rows = [...set.rows, ...set.partial, ...set.references];
  const vote = largestVote(set.rows);
  const columns = COLUMNS.filter(({ optional, cell }) => !optional || rows.some((row) => cell(row, vote) !== null));
  const [, questions] = extent([...set.rows, ...set.partial].map((row) => row.questions + row.failed));
  const lines = rows.map((row) => {
    const tags = tagsOf(row).filter((tag) => tag !== false);
    const name = row.reference ? `${row.model}, ${row.strategy}` : row.strategy;
    return html`<tr${tags.includes("pick") && html` class="pick"`}><th scope="row">${name}${tags.map(
      (tag) => html` <span class="tag">${tag}</span>`,
    )}</th>${columns.map(({ cell }) => html`<td>${cell(row, vote) ?? "–"}</td>`)}</tr>\n`;
  });
  return html`<details class="fold"${open && html` open`}>
<summary>${set.heading}: ${set.model} <span class="muted">${counted(questions, "question")}</span></summary>
<div class="scroller" tabindex="0" role="group" aria-label="Table of ${whole(rows.length)} rows"><table${columns.length > MAX_ROOMY_COLUMNS && html` class="crowded"`}>
<thead><tr><th scope="col">Strategy</th>${columns.map(({ heading }) => html`<th scope="col">${heading}</th>`)}</tr></thead>
<tbody>${lines}</tbody></table></div></details>`;
}
