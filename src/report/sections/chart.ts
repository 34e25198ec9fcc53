import { groupBy } from "../../support/group-by.js";
import type { DrawnChart, DrawnPanel } from "../charts/draw-charts.js";
import { downloadButtons } from "../downloads/buttons.js";
import { chartFiles } from "../downloads/chart-files.js";
import type { Drawing } from "../drawing/draw-plot.js";
import { type LegendEntry, SWATCH, swatch } from "../drawing/legend.js";
import { chartText } from "../drawing/text.js";
import { type Html, html } from "../html.js";
import { MAX_SECTION_BYTES, withinBytes } from "./byte-budget.js";

/** With more panels than this, they are folded by group and only the first group starts open. */
const MAX_UNFOLDED_PANELS = 4;

export function chartSection(chart: DrawnChart): Html {
  const { name, title, caption, whenEmpty, legend, panels } = chart;
  if (panels.length === 0) {
    return html`<section id="${name}" class="chart"><h2>${title}</h2><p class="muted">${whenEmpty}</p></section>`;
  }
  const [entries, legendNote] = withinBytes(MAX_SECTION_BYTES.legend, legend.map(legendItem), "legend's entries");
  const downloads = downloadsOf(chart);
  const [figures, note] = withinBytes(
    MAX_SECTION_BYTES.chart - downloads.bytes,
    panels.map(figure),
    "panels",
    `${name}.svg has them all.`,
  );
  const shown = panels.map(({ group }, index) => ({ group, figure: figures[index] })).filter((panel) => panel.figure);
  const grid = (members: typeof shown): Html => html`<div class="panels">${members.map((each) => each.figure)}</div>`;
  const groups = [...groupBy(shown, (panel) => panel.group)];
  const body =
    shown.length <= MAX_UNFOLDED_PANELS || groups.length === 1
      ? grid(shown)
      : groups.map(
          ([group, members], index) =>
            html`<details class="fold"${index === 0 && html` open`}><summary>${chartText(group)}</summary>${grid(members)}</details>`,
        );
  return html`<section id="${name}" class="chart"><h2>${title}</h2><p class="muted">${caption}</p>
<ul class="legend">${entries}</ul>${legendNote}
${body}${note}${downloads}</section>`;
}

/** They come out of the chart's share of the page, and may take half of it. */
function downloadsOf(chart: DrawnChart): Html {
  const buttons = downloadButtons(chart.name, chart.title, chartFiles(chart));
  if (buttons.bytes <= MAX_SECTION_BYTES.chart / 2) return buttons;
  return html`<p class="left-out">This chart is too large to download from the page. Its SVG and CSV are in the folder beside it.</p>`;
}

function legendItem(entry: LegendEntry): Html {
  return html`<li><svg width="${SWATCH.width}" height="${SWATCH.height}" aria-hidden="true">${swatch(entry)}</svg>${chartText(entry.text)}</li>`;
}

function figure({ title, wide, narrow }: DrawnPanel): Html {
  const svg = (size: string, { width, height, elements }: Drawing): Html =>
    html`<svg class="${size}" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">${elements}</svg>`;
  return html`<figure tabindex="0" aria-label="${chartText(title)}. The arrow keys step through its points.">${svg("wide", wide)}${svg("narrow", narrow)}</figure>`;
}
