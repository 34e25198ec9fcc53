import { gzipSync } from "node:zlib";
import { type Html, html } from "../html.js";

/** The text of a chart's files. The page makes the PNG from the SVG. */
export interface ChartFiles {
  svg: string;
  csv: string;
}

export const DOWNLOAD_STYLES = `
.downloads { display: flex; flex-wrap: wrap; align-items: center; gap: 0.4rem; margin: 0.4rem 0; color: var(--muted); font-size: 0.82rem; }
.downloads button { min-height: 2rem; color: var(--accent); cursor: pointer; }
.downloads button:hover { background: var(--accent-tint); }
`;

/** The page carries the files, as it may be sent on without its folder. Packed, they add about a tenth to a chart. */
export function downloadButtons(name: string, title: string, { svg, csv }: ChartFiles): Html {
  const packed = (text: string): string => gzipSync(text).toString("base64");
  const buttons = ["SVG", "PNG", "CSV"].map(
    (type) => html`<button type="button" value="${type.toLowerCase()}">${type}</button>`,
  );
  return html`<div class="downloads" role="group" aria-label="Download: ${title}" data-name="${name}" data-svg="${packed(svg)}" data-csv="${packed(csv)}" hidden>Download${buttons}<span role="status"></span></div>`;
}
