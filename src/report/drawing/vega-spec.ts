/** The user's text enters the spec only as data, never as a field name or an expression. */

import type { Config, Mark, Scale, Spec, Axis as VegaAxis } from "vega";
import type { Axis } from "./axes.js";
import type { LineSegment } from "./geometry.js";
import type { PlacedText, PlotLayout } from "./layout.js";
import { BACKGROUND, FAINT, FOREGROUND, GRID, MARKER_RADIUS, MUTED } from "./palette.js";
import type { Plot } from "./plot.js";
import { chartText, FONT, LABEL_SIZE, LINE_HEIGHT } from "./text.js";

/** One Vega mark. The fields of its items are named after Vega's encoding channels. */
interface Layer {
  name: string;
  type: "line" | "rule" | "rect" | "symbol" | "text";
  /** Positions are in the data's units unless this is set. */
  inPixels?: boolean;
  items: object[];
}

const CONFIG: Config = {
  text: { font: FONT, lineHeight: LINE_HEIGHT },
  line: { strokeJoin: "round" },
  axis: {
    ...{ aria: false, ticks: false, domain: false, domainColor: FAINT, grid: true, gridColor: GRID },
    ...{ labelFont: FONT, labelColor: MUTED, labelFontSize: LABEL_SIZE, labelPadding: 5 },
    ...{ titleFont: FONT, titleColor: MUTED, titleFontSize: 12, titleFontWeight: "normal" },
  },
  axisBottom: { titlePadding: 8, domain: true },
  axisLeft: { titleX: -38 },
  axisRight: { grid: false, labelColor: FOREGROUND },
};

export function vegaSpec(plot: Plot, layout: PlotLayout): Spec {
  const { width, height, padding } = layout;
  const layers = layersOf(plot, layout);
  return {
    ...{ width, height, padding, autosize: "none", config: CONFIG },
    data: layers.map(({ name, items }) => ({ name: `${name}Data`, values: items })),
    scales: [...scales("x", plot.x), ...scales("y", plot.y)],
    axes: [axis("x", plot.x, "bottom"), axis("y", plot.y, plot.rows ? "right" : "left")],
    marks: layers.map(mark),
  };
}

/** The scale of positions, and one from each tick to its label. */
function scales(name: "x" | "y", { type, domain, ticks }: Axis): Scale[] {
  const [values, labels] = [ticks.map(({ value }) => value), ticks.map(({ label }) => label)];
  return [
    { name, type, domain, range: name === "x" ? "width" : "height", zero: false },
    { name: `${name}Label`, type: "ordinal", domain: values, range: labels },
  ];
}

function axis(scale: "x" | "y", { title, ticks }: Axis, orient: VegaAxis["orient"]): VegaAxis {
  const text = { scale: `${scale}Label`, field: "value" };
  const values = ticks.map(({ value }) => value);
  return { scale, orient, title: title || undefined, values, encode: { labels: { update: { text } } } };
}

function mark({ name, type, inPixels, items }: Layer): Mark {
  const channels = Object.keys(items[0] ?? {}).map((field) => [
    field,
    !inPixels && /^[xy]2?$/.test(field) ? { field, scale: field[0] } : { field },
  ]);
  const aria = type === "symbol" || name === "headings";
  return { name, type, aria, from: { data: `${name}Data` }, encode: { enter: Object.fromEntries(channels) } };
}

/** From the bottom to the top. */
function layersOf({ lines, dots, rows }: Plot, { labels, headings }: PlotLayout): Layer[] {
  const rule = ([from, to]: LineSegment): object => ({ x: from.x, y: from.y, x2: to.x, y2: to.y });
  // Where dozens of intervals overlap, faint ones leave the points and labels readable.
  const style = rows ? { strokeWidth: 2, opacity: 0.7 } : { strokeWidth: 1.5, opacity: dots.length > 12 ? 0.3 : 0.5 };
  const intervals = dots.flatMap(({ interval, marker }) =>
    interval && marker ? { ...rule(interval), stroke: marker.colour, ...style } : [],
  );
  // A line behind a label could pass for a minus sign. An outline would hide it too, but needs `paint-order`, which
  // LibreOffice ignores.
  const backdrops = [...labels, ...headings].map(({ box }) => ({
    x: box.x1,
    y: box.y1 + 2,
    x2: box.x2,
    y2: box.y2 - 1,
    fill: BACKGROUND,
    opacity: 0.85,
  }));
  const leaders = labels.flatMap(({ leader }) => (leader ? { ...rule(leader), stroke: MUTED, strokeWidth: 0.6 } : []));
  const symbols = dots.flatMap(({ x, y, marker, tooltip }) => {
    if (!marker) return [];
    const { colour, shape, hollow, radius = MARKER_RADIUS } = marker;
    const paint = hollow ? { fill: "none", stroke: colour } : { fill: colour, stroke: BACKGROUND };
    // Vega writes the description as an aria-label, which the page's tooltip reads.
    const description = tooltip?.map(chartText).join("\n");
    return { x, y, shape, size: (2 * radius) ** 2, ...paint, strokeWidth: 1.5, description };
  });
  return [
    ...lines.map(({ through, colour, width = 1.25, dash }, index): Layer => {
      const items = through.map(({ x, y }) => ({ x, y, stroke: colour, strokeWidth: width, strokeDash: dash }));
      return { name: `line${index}`, type: "line", items };
    }),
    { name: "intervals", type: "rule", items: intervals },
    { name: "backdrops", type: "rect", inPixels: true, items: backdrops },
    { name: "leaders", type: "rule", inPixels: true, items: leaders },
    { name: "dots", type: "symbol", items: symbols },
    { name: "labels", type: "text", inPixels: true, items: labels.map((label) => textItem(label, "center")) },
    { name: "headings", type: "text", inPixels: true, items: headings.map((heading) => textItem(heading, "left")) },
  ];
}

function textItem({ box, lines, size, bold, colour }: PlacedText, align: "left" | "center"): object {
  const x = align === "left" ? box.x1 : (box.x1 + box.x2) / 2;
  const y = (box.y1 + box.y2 - lines.length * LINE_HEIGHT) / 2 + LABEL_SIZE - 0.5;
  return { x, y, text: lines, align, fontSize: size, fontWeight: bold ? "bold" : null, fill: colour };
}
