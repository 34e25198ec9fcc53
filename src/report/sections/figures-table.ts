/** The markup that the page's tables share. On a phone each row wraps under its name, so that no number is cut off. */

import type { Rate } from "../../eval/results/summary.js";
import { outOf, percent, percentRange } from "../../support/format.js";
import { type Content, type Html, html } from "../html.js";

export interface TableColumn {
  heading: string;
  /** Shown only on request. */
  isExtra?: boolean;
}

export interface TableLine {
  name: Content;
  cells: Content[];
  isPick?: boolean;
}

export function figuresTable(first: string, columns: readonly TableColumn[], lines: readonly TableLine[]): Html {
  const classes = columns.map(({ isExtra }) => isExtra && html` class="extra"`);
  const rows = lines.map(
    ({ name, cells, isPick }) =>
      html`<tr${isPick && html` class="pick"`}><th scope="row">${name}</th>${cells.map(
        (cell, index) => html`<td${classes[index]} data-label="${columns[index]?.heading}">${cell || "–"}</td>`,
      )}</tr>\n`,
  );
  return html`<div class="scroller" tabindex="0" role="group" aria-label="Table by ${first.toLowerCase()}"><table class="figures">
<thead><tr><th scope="col">${first}</th>${columns.map(({ heading }, index) => html`<th scope="col"${classes[index]}>${heading}</th>`)}</tr></thead>
<tbody>${rows}</tbody></table></div>`;
}

export function rateHtml(rate: Rate): Html {
  return html`${percent(rate.value)} <small>${percentRange(rate)}</small> <small>${outOf(rate)}</small>`;
}

export function fold(summary: Content, note: Content, isOpen: boolean, body: Content): Html {
  return html`<details class="fold"${isOpen && html` open`}>
<summary>${summary} <span class="muted">${note}</span></summary>${body}</details>`;
}
