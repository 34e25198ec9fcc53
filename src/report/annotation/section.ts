import { whole } from "../../support/format.js";
import { ANNOTATION_CHART } from "../../training/curves.js";
import { estimateMark } from "../format.js";
import { type Html, html } from "../html.js";
import { MAX_SECTION_BYTES, withinBytes } from "../sections/byte-budget.js";
import type { Comparison } from "./comparisons.js";
import { curveName, headingOf, METRIC_NAMES, paragraphsOf, scoreText, spreadText } from "./wording.js";

function table(comparison: Comparison): Html {
  const { backbone, metric, unit, series } = comparison;
  const hasTokens = unit === "tokens";
  const headings = [
    METRIC_NAMES[metric],
    "Lowest to highest seed",
    "Seeds",
    "Labels",
    ...(hasTokens ? ["Tokens"] : []),
  ];
  const lines = series.flatMap((one) =>
    one.points.map((point) => {
      const counts = [
        whole(point.seeds),
        whole(point.labels),
        ...(hasTokens ? [estimateMark(point.estimated) + whole(point.tokens)] : []),
      ];
      const cells = [scoreText(point.score, comparison), spreadText(point, comparison) ?? "–", ...counts];
      return html`<tr><th scope="row">${curveName(one)}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>\n`;
    }),
  );
  return html`<details class="fold" open><summary>${backbone}, ${headingOf(comparison)}</summary>
${paragraphsOf(comparison).map((text) => html`<p>${text}</p>`)}
<div class="scroller" tabindex="0" role="group" aria-label="Table of ${whole(lines.length)} rows"><table>
<thead><tr><th scope="col">Labeller and selection</th>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
<tbody>${lines}</tbody></table></div></details>`;
}

export function labelsSection(comparisons: readonly Comparison[]): Html | false {
  if (comparisons.length === 0) return false;
  const elsewhere = `${ANNOTATION_CHART}.csv has every point.`;
  const [tables, note] = withinBytes(MAX_SECTION_BYTES.chart, comparisons.map(table), "tables", elsewhere);
  return html`<section id="labels"><h2>What the labels cost</h2>${tables}${note}</section>`;
}
