import { Bounds, scale } from "vega";
import { boxAround, type LineSegment, type Position } from "./geometry.js";
import { FOREGROUND, MUTED, textShade } from "./palette.js";
import { type Placement, placeLabels } from "./place-labels.js";
import type { Plot } from "./plot.js";
import { fitText, LABEL_SIZE, LINE_HEIGHT, textWidth, wrapText } from "./text.js";

export interface PlacedText extends Placement {
  lines: string[];
  size: number;
  bold: boolean;
  colour: string;
}

/** Where a plot's parts go at one width, in pixels from the top left corner of its plotting area. */
export interface PlotLayout {
  width: number;
  height: number;
  padding: { left: number; top: number; right: number; bottom: number };
  labels: PlacedText[];
  /** The title, the subtitle, the notes, and the headings of a forest plot's rows. */
  headings: PlacedText[];
}

const TITLE_HEIGHT = 42;
const BOLD_WIDENING = 1.1;
/** Past this, labels would hide the data. */
const MAX_LABELS = 60;
const MAX_LABEL_WIDTH = 190;
/** Square pixels of plot for each line of a label. Far more than a line covers, as points crowd into one corner. */
const AREA_PER_LINE = 7000;

export function layOut(plot: Plot, outerWidth: number): PlotLayout {
  // A tick's label can be centred on the very end of the x axis, so each side has space for half of one.
  const [left, right] = plot.rows ? [12, 46] : [52, 16];
  const width = outerWidth - left - right;
  const labelLines = plot.dots.reduce((sum, dot) => sum + (dot.label?.length ?? 0), 0);
  const heightForLabels = (Math.min(labelLines, MAX_LABELS) * AREA_PER_LINE) / width;
  const height = plot.rows?.height ?? Math.round(Math.max(330, width * 0.52, heightForLabels));

  const labels = labelsOf(plot, width, height);
  const missing = plot.dots.filter((dot) => dot.label).length - labels.length;
  const notes = [
    ...(plot.notes ?? []),
    ...(missing > 0 ? [`No room for ${missing} of the labels; the CSV names every point.`] : []),
  ].flatMap((note) => wrapText(note, LABEL_SIZE, outerWidth - 8));
  const top = TITLE_HEIGHT + notes.length * LINE_HEIGHT + (notes.length > 0 ? 4 : 0);

  const heading = (text: string, y: number, size: number, colour: string, bold = false): PlacedText => {
    const measured = measure([text], size, bold, outerWidth - 8);
    const box = boxAround({ x: 4 - left + measured.width / 2, y }, measured.width / 2, LINE_HEIGHT / 2);
    return { ...measured, box, colour };
  };
  const headings = [
    heading(plot.title, 12 - top, 13, FOREGROUND, true),
    heading(plot.subtitle, 28 - top, 12, MUTED),
    ...notes.map((note, line) => heading(note, TITLE_HEIGHT + 1 + line * LINE_HEIGHT - top, LABEL_SIZE, MUTED)),
    ...(plot.rows?.headings ?? []).map(({ text, y }) => heading(text, y, 12, FOREGROUND)),
  ];
  return { width, height, padding: { left, top, right, bottom: 44 }, labels, headings };
}

/** Shortens the lines to `maxWidth`, and gives the width of the widest. */
function measure(text: readonly string[], size: number, bold: boolean, maxWidth: number) {
  const widened = size * (bold ? BOLD_WIDENING : 1);
  const lines = text.map((line) => fitText(line, widened, maxWidth));
  return { lines, size, bold, width: Math.max(...lines.map((line) => textWidth(line, widened))) };
}

function labelsOf(plot: Plot, width: number, height: number): PlacedText[] {
  const xScale = scale(plot.x.type)().domain(plot.x.domain).range([0, width]);
  const yScale = scale(plot.y.type)().domain(plot.y.domain).range([height, 0]);
  const toPixels = ({ x, y }: Position): Position => ({ x: xScale(x), y: yScale(y) });
  const stroke = (from: Position, to: Position, weight: number): { segment: LineSegment; weight: number } => ({
    segment: [toPixels(from), toPixels(to)],
    weight,
  });

  const labels = plot.dots
    .filter((dot) => dot.label)
    .sort((a, b) => Number(b.bold ?? false) - Number(a.bold ?? false))
    .slice(0, MAX_LABELS)
    .map(({ label = [], bold = false, ...dot }) => {
      const text = measure(label, LABEL_SIZE, bold, MAX_LABEL_WIDTH);
      // Blocks of several lines need a margin, or two of them read as one.
      const height = label.length * LINE_HEIGHT + (label.length > 1 ? 8 : 1);
      const colour = textShade(dot.marker?.colour ?? FOREGROUND);
      return { ...text, colour, anchor: toPixels(dot), width: text.width + 5, height };
    });
  // Among dozens of intervals, a label that avoided them all would end up far from its point.
  const intervalWeight = labels.length > 14 ? 6 : 22;
  const placements = placeLabels(labels, {
    bounds: new Bounds().set(1, 0, width + 14, height - 1),
    markers: plot.dots.filter((dot) => dot.marker).map(toPixels),
    strokes: [
      ...plot.lines.flatMap(({ through }) => through.slice(1).map((to, at) => stroke(through[at] ?? to, to, 28))),
      ...plot.dots.flatMap(({ interval }) => (interval ? [stroke(...interval, intervalWeight)] : [])),
    ],
  });
  return labels.flatMap((label, index) => (placements[index] ? { ...label, ...placements[index] } : []));
}
