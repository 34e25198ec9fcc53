/** The user's text enters the spec only as data, never as a field name or an expression. */

import type { Mark, Scale, Spec, Axis as VegaAxis } from "vega";
import type { Axis } from "./axes.js";
import { BOLD_WIDENING, type PlotLayout, TITLE_HEIGHT } from "./layout.js";
import { FAINT, GRID, INK, MARKER_RADIUS, MUTED, PAPER } from "./palette.js";
import type { Plot } from "./plot.js";
import { drawable, FONT, fitText, LABEL_SIZE, LINE_HEIGHT } from "./text.js";

/** Marks whose items each spell out the same Vega channels. */
interface Layer {
  name: string;
  type: "rule" | "rect" | "symbol" | "text";
  /** Whether positions are in the data's units, not in pixels. */
  scaled: boolean;
  items: Record<string, unknown>[];
}

export function vegaSpec(plot: Plot, layout: PlotLayout): Spec {
  const layers = [
    intervals(plot),
    backings(layout),
    leaders(layout),
    dots(plot),
    labels(layout),
    headings(plot, layout),
  ];
  const lines = plot.lines.map((line, index) => ({ ...line, name: `line${index}` }));
  return {
    width: layout.width,
    height: layout.height,
    padding: layout.padding,
    autosize: "none",
    config: { text: { font: FONT }, axis: { labelFont: FONT, titleFont: FONT, aria: false } },
    data: [
      ...lines.map(({ name, through }) => ({ name: `${name}Data`, values: through.map(({ x, y }) => ({ x, y })) })),
      ...layers.map(({ name, items }) => ({ name: `${name}Data`, values: items })),
    ],
    scales: [...scales("x", plot.x), ...scales("y", plot.y)],
    axes: [
      { ...axis("x", plot.x), orient: "bottom", titlePadding: 8, domain: true },
      plot.rows
        ? { ...axis("y", plot.y), orient: "right", grid: false, labelColor: INK }
        : { ...axis("y", plot.y), orient: "left", titleX: -38 },
    ],
    marks: [
      ...lines.map(
        ({ name, colour, width = 1.25, dash = [] }): Mark => ({
          type: "line",
          name,
          aria: false,
          from: { data: `${name}Data` },
          encode: {
            enter: {
              x: { scale: "x", field: "x" },
              y: { scale: "y", field: "y" },
              stroke: { value: colour },
              strokeWidth: { value: width },
              strokeJoin: { value: "round" },
              ...(dash.length > 0 && { strokeDash: { value: dash } }),
            },
          },
        }),
      ),
      ...layers.map(mark),
    ],
  };
}

function scales(name: "x" | "y", { type, domain, ticks }: Axis): Scale[] {
  return [
    { name, type, domain, range: name === "x" ? "width" : "height", nice: false, zero: false },
    {
      name: `${name}Label`,
      type: "ordinal",
      domain: ticks.map((tick) => tick.value),
      range: ticks.map((tick) => tick.label),
    },
  ];
}

function axis(name: "x" | "y", { title, ticks }: Axis): Omit<VegaAxis, "orient"> {
  return {
    scale: name,
    values: ticks.map((tick) => tick.value),
    encode: { labels: { update: { text: { scale: `${name}Label`, field: "value" } } } },
    ...(title && { title }),
    titleColor: MUTED,
    titleFontSize: 12,
    titleFontWeight: "normal",
    labelColor: MUTED,
    labelFontSize: LABEL_SIZE,
    labelPadding: 5,
    grid: true,
    gridColor: GRID,
    domain: false,
    domainColor: FAINT,
    ticks: false,
  };
}

function mark({ name, type, scaled, items }: Layer): Mark {
  const channels = Object.keys(items[0] ?? {}).map((field) => [
    field,
    scaled && /^[xy]2?$/.test(field) ? { field, scale: field[0] } : { field },
  ]);
  const aria = type === "symbol" || name === "headings";
  return { name, type, aria, from: { data: `${name}Data` }, encode: { enter: Object.fromEntries(channels) } };
}

function intervals({ dots, rows }: Plot): Layer {
  // Where dozens overlap, faint intervals leave the points and labels readable.
  const look = rows ? { strokeWidth: 2, opacity: 0.7 } : { strokeWidth: 1.5, opacity: dots.length > 12 ? 0.3 : 0.5 };
  const items = dots.flatMap(({ interval, marker }) => {
    if (!interval || !marker) return [];
    const [from, to] = interval;
    return [{ x: from.x, y: from.y, x2: to.x, y2: to.y, stroke: marker.colour, ...look }];
  });
  return { name: "intervals", type: "rule", scaled: true, items };
}

/** A line through a block of figures could hide a minus sign, or pass for one. */
function backings({ labels }: PlotLayout): Layer {
  const items = labels
    .filter(({ lines }) => lines.length > 1)
    .map(({ box }) => ({ x: box.left, y: box.top + 3, x2: box.right, y2: box.bottom - 3, fill: PAPER, opacity: 0.85 }));
  return { name: "backings", type: "rect", scaled: false, items };
}

function leaders({ labels }: PlotLayout): Layer {
  const items = labels.flatMap(({ leader }) => {
    if (!leader) return [];
    const [from, to] = leader;
    return [{ x: from.x, y: from.y, x2: to.x, y2: to.y, stroke: MUTED, strokeWidth: 0.6 }];
  });
  return { name: "leaders", type: "rule", scaled: false, items };
}

function dots(plot: Plot): Layer {
  const items = plot.dots.flatMap(({ x, y, marker, tip }) => {
    if (!marker) return [];
    const { colour, shape, hollow, radius = MARKER_RADIUS } = marker;
    const paint = hollow ? { fill: "none", stroke: colour } : { fill: colour, stroke: PAPER };
    // Vega writes the description as an aria-label, which the page's tooltip reads.
    const description = tip?.map(drawable).join("\n");
    return [{ x, y, shape, size: (2 * radius) ** 2, ...paint, strokeWidth: 1.5, description }];
  });
  return { name: "dots", type: "symbol", scaled: true, items };
}

function labels(layout: PlotLayout): Layer {
  const items = layout.labels.map(({ box, lines, bold, colour }) => ({
    x: (box.left + box.right) / 2,
    y: (box.top + box.bottom - lines.length * LINE_HEIGHT) / 2 + LABEL_SIZE - 0.5,
    text: lines,
    align: "center",
    fontSize: LABEL_SIZE,
    fontWeight: bold ? "bold" : "normal",
    lineHeight: LINE_HEIGHT,
    fill: colour,
    // Painted under the letters, this clears the lines behind them.
    stroke: PAPER,
    strokeWidth: 3,
    strokeJoin: "round",
  }));
  return { name: "labels", type: "text", scaled: false, items };
}

function headings(plot: Plot, { width, padding, notes }: PlotLayout): Layer {
  const room = width + padding.left + padding.right - 8;
  const heading = (text: string, y: number, fontSize: number, fill: string, bold = false): Record<string, unknown> => ({
    x: 4 - padding.left,
    y,
    text: fitText(text, fontSize * (bold ? BOLD_WIDENING : 1), room),
    fontSize,
    fontWeight: bold ? "bold" : "normal",
    fill,
    stroke: PAPER,
    strokeWidth: 4,
    strokeJoin: "round",
  });
  const items = [
    heading(plot.title, 16 - padding.top, 13, INK, true),
    heading(plot.subtitle, 32 - padding.top, 12, MUTED),
    ...notes.map((note, line) => heading(note, TITLE_HEIGHT + 5 + line * LINE_HEIGHT - padding.top, LABEL_SIZE, MUTED)),
    ...(plot.rows?.headings ?? []).map(({ text, y }) => heading(text, y, 12, INK)),
  ];
  return { name: "headings", type: "text", scaled: false, items };
}
