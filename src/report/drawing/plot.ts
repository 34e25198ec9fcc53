import type { Axis } from "./axes.js";
import type { Position, Segment } from "./geometry.js";
import type { Marker } from "./palette.js";

/** One panel of a chart, in the units of its data, ready to be drawn at any width. */
export interface Plot {
  title: string;
  subtitle: string;
  /** What the panel cannot show, in sentences under its title. */
  notes?: string[];
  x: Axis;
  y: Axis;
  /** Makes it a list of rows: the y axis is in pixels from the top, and its labels stand at the right. */
  rows?: { height: number; headings: { y: number; text: string }[] };
  lines: Line[];
  dots: Dot[];
}

export interface Stroke {
  colour: string;
  width?: number;
  dash?: number[];
}

export interface Line extends Stroke {
  through: Position[];
}

export interface Dot extends Position {
  /** Without one, the dot only anchors its label. */
  marker?: Marker;
  interval?: Segment;
  /** Lines of text. */
  label?: string[];
  bold?: boolean;
  /** The lines of its tooltip; the first is the heading. */
  tip?: string[];
}

export function horizontalLine(x: Axis, y: number, stroke: Stroke): Line {
  return { ...stroke, through: x.domain.map((end) => ({ x: end, y })) };
}

export function verticalLine(y: Axis, x: number, stroke: Stroke): Line {
  return { ...stroke, through: y.domain.map((end) => ({ x, y: end })) };
}
