import type { Interval } from "../../stats/interval.js";
import type { Axis } from "../drawing/axes.js";
import { GRID, type MarkerStyle, MUTED } from "../drawing/palette.js";
import { type Dot, horizontalLine, type Plot, verticalLine } from "../drawing/plot.js";

export interface ForestRow {
  interval: Interval;
  marker: MarkerStyle;
  /** The formatted value, for the right margin. */
  text: string;
  tooltip: string[];
}

export interface Forest {
  title: string;
  subtitle: string;
  x: Axis;
  /** The value that means no effect. */
  neutral: number;
  sections: { heading: string; estimates: ForestRow[] }[];
}

const HEADING_HEIGHT = 18;
const ROW_HEIGHT = 15;

/** One interval a row, so that none hides another and long names fit a phone. */
export function forestPlot({ title, subtitle, x, neutral, sections }: Forest): Plot {
  const headings = [];
  const ticks = [];
  const dots: Dot[] = [];
  const dividers = [];
  let top = 0;
  for (const { heading, estimates } of sections) {
    dividers.push(horizontalLine(x, top, { colour: GRID }));
    headings.push({ y: top + HEADING_HEIGHT / 2 + 1, text: heading });
    top += HEADING_HEIGHT;
    for (const { interval, marker, text, tooltip } of estimates) {
      const y = top + ROW_HEIGHT / 2;
      ticks.push({ value: y, label: text });
      dots.push({
        x: interval.value,
        y,
        interval: [
          { x: interval.low, y },
          { x: interval.high, y },
        ],
        marker,
        tooltip,
      });
      top += ROW_HEIGHT;
    }
    top += 4;
  }
  const height = top + 2;
  const y: Axis = { title: "", type: "linear", domain: [height, 0], ticks };
  return {
    title,
    subtitle,
    x,
    y,
    rows: { height, headings },
    lines: [...dividers, verticalLine(y, neutral, { colour: MUTED })],
    dots,
  };
}
