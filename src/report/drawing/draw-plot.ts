import { parse, View } from "vega";
import { Html, html } from "../html.js";
import { layOut } from "./layout.js";
import type { Plot } from "./plot.js";
import { vegaSpec } from "./vega-spec.js";

/** SVG elements with no `<svg>` around them, so that a page or an SVG file can place them. */
export interface Drawing {
  width: number;
  height: number;
  elements: Html;
}

export async function drawPlot(plot: Plot, width: number): Promise<Drawing> {
  const layout = layOut(plot, width);
  const view = new View(parse(vegaSpec(plot, layout)), { renderer: "none" });
  const svg = await view.toSVG().finally(() => view.finalize());
  const elements = svg
    .slice(svg.indexOf(">") + 1, svg.lastIndexOf("</svg>"))
    // Positions come with 15 decimals. Vega escapes quotes and brackets in text, so this touches only tags.
    .replace(/<[^>]+>/g, (tag) => tag.replace(/ (?:transform|d|x2|y2)="[^"]*"/g, roundNumbers));
  return {
    width,
    height: layout.height + layout.padding.top + layout.padding.bottom,
    // Puts each marker's white outline behind its fill. A viewer that ignores this shows slightly smaller markers.
    elements: html`<g paint-order="stroke">${new Html(elements)}</g>`,
  };
}

function roundNumbers(attribute: string): string {
  return attribute.replace(/\d+\.\d{3,}(?:e-\d+)?/g, (number) => String(Number(Number(number).toFixed(2))));
}
