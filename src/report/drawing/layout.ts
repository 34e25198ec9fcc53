import { fractionAlong } from "./axes.js";
import type { LineSegment, Position } from "./geometry.js";
import { INK, textShade } from "./palette.js";
import { type Placement, placeLabels } from "./place-labels.js";
import type { Plot } from "./plot.js";
import { fitText, LABEL_SIZE, LINE_HEIGHT, textWidth, wrapText } from "./text.js";

export interface PlacedLabel extends Placement {
  lines: string[];
  bold: boolean;
  colour: string;
}

/** Where a plot's parts go at one width, in pixels from the corner of its plotting area. */
export interface PlotLayout {
  width: number;
  height: number;
  padding: { left: number; top: number; right: number; bottom: number };
  notes: string[];
  labels: PlacedLabel[];
}

export const TITLE_HEIGHT = 42;
export const BOLD_WIDENING = 1.1;
/** Past this, labels would hide the data. */
const MAX_LABELS = 60;
const MAX_LABEL_WIDTH = 190;
/** In square pixels of plot for each line of a label. Far more than it covers, since points crowd into one corner. */
const AREA_PER_LINE = 7000;

export function layOut(plot: Plot, outerWidth: number): PlotLayout {
  const [left, right] = plot.rows ? [4, 46] : [52, 8];
  const width = outerWidth - left - right;
  const wanted = plot.dots.filter((dot) => dot.label).length;
  const labelLines = plot.dots.reduce((sum, dot) => sum + (dot.label?.length ?? 0), 0);
  const roomForLabels = (Math.min(labelLines, MAX_LABELS) * AREA_PER_LINE) / width;
  const height = plot.rows?.height ?? Math.round(Math.max(330, width * 0.52, roomForLabels));

  const labels = labelsOf(plot, width, height);
  const notes = [
    ...(plot.notes ?? []),
    ...(labels.length < wanted
      ? [`No room for ${wanted - labels.length} of the labels; the CSV names every point.`]
      : []),
  ].flatMap((note) => wrapText(note, LABEL_SIZE, outerWidth - 8));
  const top = TITLE_HEIGHT + notes.length * LINE_HEIGHT + (notes.length > 0 ? 4 : 0);
  return { width, height, padding: { left, top, right, bottom: 44 }, notes, labels };
}

function labelsOf(plot: Plot, width: number, height: number): PlacedLabel[] {
  const toPixels = ({ x, y }: Position): Position => ({
    x: fractionAlong(plot.x, x) * width,
    y: (1 - fractionAlong(plot.y, y)) * height,
  });
  const stroke = (from: Position, to: Position, weight: number): { segment: LineSegment; weight: number } => ({
    segment: [toPixels(from), toPixels(to)],
    weight,
  });

  const labels = plot.dots
    .filter((dot) => dot.label)
    .sort((a, b) => Number(b.bold ?? false) - Number(a.bold ?? false))
    .slice(0, MAX_LABELS)
    .map(({ label = [], bold = false, ...dot }) => {
      const size = LABEL_SIZE * (bold ? BOLD_WIDENING : 1);
      const lines = label.map((line) => fitText(line, size, MAX_LABEL_WIDTH));
      const widest = Math.max(...lines.map((line) => textWidth(line, size)));
      // Blocks of several lines need a margin, or two of them read as one.
      const margin = lines.length > 1 ? 8 : 1;
      const colour = textShade(dot.marker?.colour ?? INK);
      return {
        anchor: toPixels(dot),
        width: widest + 5,
        height: lines.length * LINE_HEIGHT + margin,
        lines,
        bold,
        colour,
      };
    });
  // Among dozens of intervals, a label that avoided them all would end up far from its point.
  const intervalWeight = labels.length > 14 ? 6 : 22;
  const placements = placeLabels(labels, {
    bounds: { left: 1, top: 0, right: width + 6, bottom: height - 1 },
    markers: plot.dots.filter((dot) => dot.marker).map(toPixels),
    strokes: [
      ...plot.lines.flatMap(({ through }) => through.slice(1).map((to, at) => stroke(through[at] ?? to, to, 28))),
      ...plot.dots.flatMap(({ interval }) => (interval ? [stroke(...interval, intervalWeight)] : [])),
    ],
  });
  return labels.flatMap(({ lines, bold, colour }, index) => {
    const placement = placements[index];
    return placement ? [{ ...placement, lines, bold, colour }] : [];
  });
}
