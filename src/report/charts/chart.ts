import type { CsvRow } from "../csv.js";
import type { LegendEntry } from "../drawing/legend.js";
import type { Plot } from "../drawing/plot.js";

/** A panel, and the heading under which the page folds it away when there are many. */
export interface ChartPanel {
  group: string;
  plot: Plot;
}

export interface Chart {
  /** The name of its files, and the id of its section in the page. */
  name: string;
  title: string;
  /** Says how to read the chart. */
  caption: string;
  /** Shown in its place when it has no panels: what to add to the run. */
  whenEmpty: string;
  legend: LegendEntry[];
  panels: ChartPanel[];
  numbers: CsvRow[];
}
