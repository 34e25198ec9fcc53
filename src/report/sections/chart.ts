import { groupBy } from "../../support/group-by.js";
import type { DrawnChart, DrawnPanel } from "../charts/draw-charts.js";
import type { Drawing } from "../drawing/draw-plot.js";
import { type LegendEntry, SWATCH, swatch } from "../drawing/legend.js";
import { chartText } from "../drawing/text.js";
import { type Html, html } from "../html.js";
import { MAX_SECTION_BYTES, withinBytes } from "./byte-budget.js";

/** With more panels than this, they are folded by group and only the first group starts open. */
const MAX_UNFOLDED_PANELS = 4;

export function chartSection({ name, title, caption, whenEmpty, legend, panels }: DrawnChart): Html {
  if (panels.length === 0) {
    return html`<section id="${name}" class="chart"><h2>${title}</h2><p class="muted">${whenEmpty}</p></section>`;
  }
  const [entries, legendNote] = withinBytes(MAX_SECTION_BYTES.legend, legend.map(legendItem), "legend's entries");
  const [figures, note] = withinBytes(
    MAX_SECTION_BYTES.chart,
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
${body}${note}</section>`;
}

function legendItem(entry: LegendEntry): Html {
  return html`<li><svg width="${SWATCH.width}" height="${SWATCH.height}" aria-hidden="true">${swatch(entry)}</svg>${chartText(entry.text)}</li>`;
}

function figure({ title, wide, narrow }: DrawnPanel): Html {
  const svg = (size: string, { width, height, elements }: Drawing): Html =>
    html`<svg class="${size}" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">${elements}</svg>`;
  return html`<figure tabindex="0" aria-label="${chartText(title)}. The arrow keys step through its points.">${svg("wide", wide)}${svg("narrow", narrow)}</figure>`;
}
