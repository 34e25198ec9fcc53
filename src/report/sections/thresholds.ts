import type { Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import { type Html, html } from "../html.js";
import { isPicked, leadingVerdicts } from "../picks.js";
import { mainCurves, type RowCurve, type Threshold, thresholdsOf } from "../thresholds.js";
import { MAX_SECTION_BYTES, withinBytes } from "./byte-budget.js";
import { figuresTable, fold, rateHtml } from "./figures-table.js";

/** A table keeps its first line, and then one for each of this many steps of the share answered. */
const STEPS = 10;
const KINDS = { share: "the share of the vote", estimated: "an estimated chance", calibrated: "a calibrated chance" };

function linesOf({ row, curve }: RowCurve): Threshold[] {
  const stepOf = (one: Threshold | undefined): number => (one ? Math.floor(STEPS * one.answered.value + 1e-9) : -1);
  return thresholdsOf(curve, row.questions).filter((one, index, all) => stepOf(one) > stepOf(all[index - 1]));
}

function thresholdTable(curve: RowCurve, words: Words, isOpen: boolean): Html {
  const { model, dataset, strategy, confidenceKind } = curve.row;
  const lines = linesOf(curve).map(({ threshold, answered, right }) => ({
    name: html`<code>confidence &gt;= ${threshold}</code>`,
    cells: [rateHtml(answered), rateHtml(right)],
  }));
  const columns = [{ heading: "Questions answered" }, { heading: `${words.title} on those` }];
  const table = figuresTable("Rule", columns, lines);
  return fold(`${dataset}: ${model}, ${strategy}`, KINDS[confidenceKind ?? "share"], isOpen, table);
}

export function thresholdsSection(summary: Summary): Html | false {
  const verdicts = leadingVerdicts(summary);
  const isPick = ({ row }: RowCurve): number => Number(verdicts.some((verdict) => isPicked(row, verdict)));
  const curves = summary.panels.flatMap((panel) => mainCurves(panel, summary)).sort((a, b) => isPick(b) - isPick(a));
  const tables = curves.map((curve, index) => thresholdTable(curve, wordsOf(summary), index === 0));
  const elsewhere = "accuracy-vs-share-answered.csv has them all.";
  const [shown, note] = withinBytes(MAX_SECTION_BYTES.list, tables, "tables", elsewhere);
  return (
    tables.length > 0 &&
    html`<section id="thresholds"><h2>Confidence thresholds</h2>
<p class="muted">Take an answer when the result of <code>solve()</code> meets a rule, and pass the rest to a person. Small
figures are 95% intervals and counts; a count is a mean over the shuffles, so it may be a fraction. A rule that is chosen
here will do a little worse on new questions.</p>${shown}${note}</section>`
  );
}
