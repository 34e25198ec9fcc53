/** What the two charts of score against cost share: the Pareto front, and the marks of the verdict. */

import { isOracle } from "../../eval/results/row-spec.js";
import type { Row, Verdict } from "../../eval/results/summary.js";
import { isSameRow } from "../../eval/results/wording.js";
import type { LegendEntry } from "../drawing/legend.js";
import { FAINT, FOREGROUND, type MarkerStyle, SHAPES } from "../drawing/palette.js";
import type { Dot, Stroke } from "../drawing/plot.js";
import { isPicked } from "../picks.js";
import type { ScoredRow } from "../rows.js";

export const PARETO_LINE: Stroke = { colour: FAINT, width: 2 };
const PICK_RING: MarkerStyle = { colour: FOREGROUND, shape: SHAPES.circle, hollow: true, radius: 8.5 };

export const FRONT_CAPTION =
  "Up and to the left is better. The ring marks the pick. The line joins the Pareto front, in bold: the choices " +
  "that nothing as cheap beats. Bars are 95% intervals.";

export function frontLegend(hasPick: boolean): LegendEntry[] {
  return [{ text: "Pareto front", stroke: PARETO_LINE }, ...(hasPick ? [{ text: "the pick", marker: PICK_RING }] : [])];
}

/** Cheapest first. Rows that tie in both cost and score are all included. */
export function paretoFront(rows: readonly ScoredRow[], costOf: (row: Row) => number): ScoredRow[] {
  const front: ScoredRow[] = [];
  const rivals = rows.filter((row) => !isOracle(row)).sort((a, b) => costOf(a) - costOf(b) || b.accuracy - a.accuracy);
  for (const row of rivals) {
    const best = front.at(-1);
    const ties = row.accuracy === best?.accuracy && costOf(row) === costOf(best);
    if (!best || row.accuracy > best.accuracy || ties) front.push(row);
  }
  return front;
}

/** A row's dot, with a further line in its label where it is the pick or today's, and the ring around the pick. */
export function withVerdictMarks(dot: Dot, row: Row, verdict: Verdict | undefined): Dot[] {
  if (isPicked(row, verdict)) {
    const label = [...(dot.label ?? []), "the pick"];
    return [
      { ...dot, label, bold: true },
      { x: dot.x, y: dot.y, marker: PICK_RING },
    ];
  }
  const isToday = verdict?.against.some((other) => other.roles.includes("today") && isSameRow(other, row));
  return [isToday ? { ...dot, label: [...(dot.label ?? []), "today"], bold: true } : dot];
}
