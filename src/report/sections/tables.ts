import { isOracle } from "../../eval/results/row-spec.js";
import type { OverallVerdict, Row, Summary } from "../../eval/results/summary.js";
import { FLAGGED_ABOVE, fullName, isSamePlace, isSameRow, stageTexts } from "../../eval/results/wording.js";
import { amount, counted, percent, percentRange } from "../../support/format.js";
import { type ResultCell, type ResultColumn, resultColumns } from "../columns.js";
import { estimateMark, signedPoints, signedRange } from "../format.js";
import { type Html, html } from "../html.js";
import { isPicked, overallFor } from "../picks.js";
import { largestVote, type RowSet, rowSets } from "../rows.js";
import { MAX_SECTION_BYTES, withinBytes } from "./byte-budget.js";
import { figuresTable, fold, rateHtml } from "./figures-table.js";

/** With more rows than this, only the first table starts open. */
const MAX_OPEN_ROWS = 50;

const GENERAL_NOTES =
  "Tokens and seconds are means per question, and small figures are 95% intervals. Change is the paired difference " +
  "in points, coloured where its interval leaves out zero. ≈ marks an " +
  "estimate: seconds worked out from the tokens, or counts that a server or a recording did not give.";
const FLAG_NOTE = `⚠ marks a rate above ${100 * FLAGGED_ABOVE}%, or failed questions, which are left out of the scores.`;

interface Listing {
  heading: string;
  /** What each change is measured from. */
  base: string | undefined;
  rows: Row[];
  /** The largest plain vote among them. */
  vote?: Row | undefined;
  nameOf(row: Row): string;
  tagsOf(row: Row): (string | false)[];
}

export function tablesSection(summary: Summary): Html {
  const rows = [...summary.rows, ...summary.means];
  const columns = resultColumns(summary).filter(({ page }) => page);
  const notes = columns.flatMap(({ note, cell }) => (note && rows.some((row) => cell(row)) ? note : []));
  const overall = (summary.overallVerdicts ?? []).map((verdict) => ({ listing: rankingOf(verdict), isMain: true }));
  const byModel = rowSets(summary).flatMap((set) => {
    const isMain = set.isMean || !overallFor(summary, set.dataset);
    const listing = listingOf(set, summary);
    // A model's only row is in the table of all the models already.
    return isMain || listing.rows.length > 1 ? { listing, isMain } : [];
  });
  const tables = [...overall, ...byModel].map(({ listing, isMain }, index) =>
    table(listing, columns, index === 0 || (isMain && rows.length <= MAX_OPEN_ROWS)),
  );
  const [shown, leftOut] = withinBytes(MAX_SECTION_BYTES.tables, tables, "tables", "rows.csv has every row.");
  return html`<section id="results"><h2>Results</h2>
<label class="switch"><input type="checkbox" id="all-columns" autocomplete="off"> Show all columns</label>${shown}
${leftOut}<p class="muted small">${GENERAL_NOTES} <span class="extra">${[FLAG_NOTE, ...notes].join(" ")}</span></p></section>`;
}

function rankingOf(verdict: OverallVerdict): Listing {
  const { dataset, ranking, today } = verdict;
  return {
    heading: `${dataset}: all models, the cheapest first`,
    base: today ? fullName(today) : undefined,
    rows: ranking,
    nameOf: fullName,
    tagsOf: (row) => [isPicked(row, verdict) && "pick", today !== null && isSameRow(row, today) && "today"],
  };
}

function listingOf(set: RowSet, { panels, verdicts, match }: Summary): Listing {
  const [panel, verdict] = set.isMean
    ? []
    : [panels.find((one) => isSamePlace(one, set)), verdicts.find((one) => isSamePlace(one, set))];
  return {
    heading: `${set.heading}: ${set.model}`,
    base: panels[0]?.baseline,
    rows: [...set.rows, ...set.partial, ...set.references],
    vote: largestVote(set.rows),
    nameOf: (row) => (row.reference ? `${row.model}, ${row.strategy}` : row.strategy),
    tagsOf: (row) =>
      row.reference
        ? ["reference"]
        : [
            isPicked(row, verdict) && "pick",
            row.strategy === panel?.baseline && "baseline",
            match !== undefined && isSameRow(row, match) && "what you do today",
            isOracle(row) && "ceiling",
            row.onlyOn ? `only ${counted(row.onlyOn.length, "dataset")}` : false,
          ],
  };
}

function table(listing: Listing, all: readonly ResultColumn[], isOpen: boolean): Html {
  const { heading, base, rows, vote, nameOf, tagsOf } = listing;
  const columns = all.filter(({ alwaysShown, cell }) => alwaysShown || rows.some((row) => cell(row)));
  const isPriced = rows.some((row) => row.cost !== null && !row.reference);
  const headings = columns.map(({ page = "", decides }) => ({
    heading: page,
    isExtra: !(decides === "always" || (decides === "without prices" && !isPriced)),
  }));
  const lines = rows.map((row) => {
    const tags = tagsOf(row).filter((tag) => tag !== false);
    const stages = row.stages && html`<small class="stages">Answered ${stageTexts(row).join(", then ")}</small>`;
    return {
      name: [nameOf(row), tags.map((tag) => html` <span class="tag">${tag}</span>`), stages],
      cells: columns.map(({ cell }) => cell(row, vote)).map((cell) => cell && cellHtml(cell)),
      isPick: tags.includes("pick"),
    };
  });
  const questions = Math.max(...rows.map((row) => row.questions + row.failed));
  const note = `${counted(questions, "question")}${base ? `, change from ${base}` : ""}`;
  return fold(heading, note, isOpen, figuresTable("Strategy", headings, lines));
}

function cellHtml(cell: ResultCell): Html {
  switch (cell.kind) {
    case "number": {
      const text = estimateMark(cell.estimated) + cell.text;
      return html`${cell.flagged ? html`<mark>⚠ ${text}</mark>` : text}${cell.detail && html` <small>${cell.detail}</small>`}`;
    }
    case "accuracy":
      return html`<b>${percent(cell.interval.value)}</b> <small>${percentRange(cell.interval)}</small>`;
    case "change": {
      const { value, low, high } = cell.interval;
      return html`<span class="${low > 0 ? "good" : high < 0 ? "bad" : ""}">${signedPoints(value)}</span> <small>${signedRange(cell.interval)}</small>`;
    }
    case "rate":
      return rateHtml(cell.rate);
    case "vote": {
      const lead = cellHtml({ kind: "change", interval: cell.vote.change });
      return html`${percent(cell.vote.accuracy)} <small>cons@${amount(cell.vote.n)}</small>${lead}${!cell.isEqual && html` <mark>⚠ not equal</mark>`}`;
    }
  }
}
