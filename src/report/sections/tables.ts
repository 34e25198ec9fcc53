import { isOracle } from "../../eval/results/row-spec.js";
import type { Row, Summary } from "../../eval/results/summary.js";
import { FLAGGED_ABOVE } from "../../eval/results/wording.js";
import { amount, counted, outOf, percent, percentRange, whole } from "../../support/format.js";
import { RESULT_COLUMNS, type ResultCell } from "../columns.js";
import { estimateMark, signedPoints, signedRange } from "../format.js";
import { type Html, html } from "../html.js";
import { largestVote, type RowSet, rowSets } from "../rows.js";
import { MAX_SECTION_BYTES, withinBytes } from "./byte-budget.js";

/** With more rows than this, only the first table starts open. */
const MAX_OPEN_ROWS = 50;
/** With more columns, intervals go under their values, so that the flags at the right stay in view. */
const MAX_COLUMNS_WITH_INLINE_INTERVALS = 10;

const GENERAL_NOTES =
  "Tokens, seconds and cost are means per question, and small figures are 95% intervals. Change is the paired " +
  "difference from the baseline in points, coloured where its interval leaves out zero. ≈ marks an estimate: " +
  "seconds worked out from the tokens, or counts that a server or a recording did not give. " +
  `⚠ marks a rate above ${100 * FLAGGED_ABOVE}%, or failed questions, which are not counted as wrong.`;

export function tablesSection(summary: Summary): Html {
  const rows = [...summary.rows, ...summary.means];
  const notes = RESULT_COLUMNS.flatMap(({ note, cell }) => (note && rows.some((row) => cell(row)) ? note : []));
  const allOpen = rows.length <= MAX_OPEN_ROWS;
  const tables = rowSets(summary).map((set, index) => table(set, summary, allOpen || index === 0));
  const [shown, leftOut] = withinBytes(MAX_SECTION_BYTES.tables, tables, "tables", "rows.csv has every row.");
  return html`<section id="results"><h2>Results</h2>${shown}
${leftOut}<p class="muted small">${[GENERAL_NOTES, ...notes].join(" ")}</p></section>`;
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
  const columns = RESULT_COLUMNS.filter(
    ({ page, alwaysShown, cell }) => page && (alwaysShown || rows.some((row) => cell(row))),
  );
  const questions = Math.max(...[...set.rows, ...set.partial].map((row) => row.questions + row.failed));
  const lines = rows.map((row) => {
    const tags = tagsOf(row).filter((tag) => tag !== false);
    const cells = columns.map(({ cell }) => cell(row, vote));
    const name = row.reference ? `${row.model}, ${row.strategy}` : row.strategy;
    return html`<tr${tags.includes("pick") && html` class="pick"`}><th scope="row">${name}${tags.map(
      (tag) => html` <span class="tag">${tag}</span>`,
    )}</th>${cells.map((cell) => html`<td>${cell ? cellHtml(cell) : "–"}</td>`)}</tr>\n`;
  });
  return html`<details class="fold"${open && html` open`}>
<summary>${set.heading}: ${set.model} <span class="muted">${counted(questions, "question")}</span></summary>
<div class="scroller" tabindex="0" role="group" aria-label="Table of ${whole(rows.length)} rows"><table${columns.length > MAX_COLUMNS_WITH_INLINE_INTERVALS && html` class="crowded"`}>
<thead><tr><th scope="col">Strategy</th>${columns.map(({ page }) => html`<th scope="col">${page}</th>`)}</tr></thead>
<tbody>${lines}</tbody></table></div></details>`;
}

function cellHtml(cell: ResultCell): Html {
  switch (cell.kind) {
    case "number": {
      const text = estimateMark(cell.estimated) + cell.text;
      return html`${cell.flagged ? html`<mark>⚠ ${text}</mark>` : text}${cell.detail && html`<br><small>${cell.detail}</small>`}`;
    }
    case "accuracy":
      return html`<b>${percent(cell.interval.value)}</b> <small>${percentRange(cell.interval)}</small>`;
    case "change": {
      const { value, low, high } = cell.interval;
      return html`<span class="${low > 0 ? "good" : high < 0 ? "bad" : ""}">${signedPoints(value)}</span> <small>${signedRange(cell.interval)}</small>`;
    }
    case "rate":
      return html`${percent(cell.rate.value)}<br><small>${percentRange(cell.rate)}<br>${outOf(cell.rate)}</small>`;
    case "vote": {
      const lead = cellHtml({ kind: "change", interval: cell.vote.change });
      return html`${percent(cell.vote.accuracy)} <small>cons@${amount(cell.vote.n)}</small><br>${lead}${!cell.isEqual && html`<br><mark>⚠ not equal</mark>`}`;
    }
  }
}
