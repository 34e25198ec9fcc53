import type { Axis } from "./axes.js";
import type { LineSegment, Position } from "./geometry.js";
import type { MarkerStyle } from "./palette.js";

/** One panel of a chart, in the units of its data, ready to be drawn at any width. */
export interface Plot {
  title: string;
  subtitle: string;
  /** What the panel cannot show, in sentences under its title. */
  notes?: string[];
  x: Axis;
  y: Axis;
  /** For a forest plot: the y axis is then in pixels from the top, with its labels at the right. */
  rows?: { height: number; headings: { y: number; text: string }[] };
  lines: PlotLine[];
  dots: Dot[];
}

export interface Stroke {
  colour: string;
  width?: number;
  dash?: number[];
}

export interface PlotLine extends Stroke {
  through: Position[];
}

export interface Dot extends Position {
  /** Without a marker, only the label is drawn. */
  marker?: MarkerStyle;
  interval?: LineSegment;
  /** Lines of text. */
  label?: string[];
  bold?: boolean;
  /** The lines of its tooltip; the first is the heading. */
  tooltip?: string[];
}

export function horizontalLine(x: Axis, y: number, stroke: Stroke): PlotLine {
  return { ...stroke, through: x.domain.map((end) => ({ x: end, y })) };
}

export function verticalLine(y: Axis, x: number, stroke: Stroke): PlotLine {
  return { ...stroke, through: y.domain.map((end) => ({ x, y: end })) };
}
