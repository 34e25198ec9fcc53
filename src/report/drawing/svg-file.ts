import { Html, html } from "../html.js";
import type { Drawing } from "./draw-plot.js";
import { type LegendEntry, SWATCH, swatch } from "./legend.js";
import { BACKGROUND, FOREGROUND, MUTED } from "./palette.js";
import { FONT, fitText, textWidth, wrapText } from "./text.js";

export interface SvgFileParts {
  title: string;
  caption: string;
  legend: readonly LegendEntry[];
  /** Each group starts on a new row. */
  groups: readonly (readonly Drawing[])[];
}

const MARGIN = 20;
const GAP = 20;
const TEXT_SIZE = 12;
const TEXT_LINE = 17;

/** A whole chart, with its title, caption and legend. A white background keeps it legible on a dark page. */
export function svgFile({ title, caption, legend, groups }: SvgFileParts): string {
  const drawings = groups.flat();
  const columns = Math.min(2, drawings.length);
  const panelWidth = drawings[0]?.width ?? 0;
  const innerWidth = columns * (panelWidth + GAP) - GAP;
  const left = MARGIN + 4;

  let y = MARGIN + 14;
  const parts = [
    html`<text x="${left}" y="${y}" font-size="17" font-weight="bold" fill="${FOREGROUND}">${title}</text>`,
  ];
  y += 4;
  for (const line of wrapText(caption, TEXT_SIZE, innerWidth - 8)) {
    y += TEXT_LINE;
    parts.push(html`<text x="${left}" y="${y}" fill="${MUTED}">${line}</text>`);
  }

  y += 10;
  let x = 0;
  for (const entry of legend) {
    const text = fitText(entry.text, TEXT_SIZE, innerWidth / 2);
    const width = SWATCH.width + 5 + Math.ceil(textWidth(text, TEXT_SIZE));
    if (x + width > innerWidth - 8) [x, y] = [0, y + TEXT_LINE + 3];
    const label = html`<text x="${SWATCH.width + 5}" y="12" fill="${FOREGROUND}">${text}</text>`;
    parts.push(html`<g transform="translate(${left + x},${y})">${swatch(entry)}${label}</g>`);
    x += width + 16;
  }

  y += SWATCH.height + 14;
  for (const group of groups) {
    for (let first = 0; first < group.length; first += columns) {
      const row = group.slice(first, first + columns);
      for (const [column, { elements }] of row.entries()) {
        parts.push(
          html`<g transform="translate(${MARGIN + column * (panelWidth + GAP)},${y})">${withNativeTooltips(elements)}</g>`,
        );
      }
      y += Math.max(...row.map((drawing) => drawing.height)) + GAP;
    }
  }

  const width = innerWidth + 2 * MARGIN;
  return html`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${y}" viewBox="0 0 ${width} ${y}" font-family="${FONT}" font-size="${TEXT_SIZE}" aria-label="${title}">
<rect width="${width}" height="${y}" rx="8" fill="${BACKGROUND}"/>
${parts.map((part) => html`${part}\n`)}</svg>
`.markup;
}

/** A file has no script, so its tooltips are the browser's own. */
function withNativeTooltips({ markup }: Html): Html {
  return new Html(
    markup.replace(/<path aria-label="([^"]*)"([^>]*)\/>/g, '<path$2 pointer-events="all"><title>$1</title></path>'),
  );
}
