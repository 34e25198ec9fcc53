/** Vega's label transform needs a canvas and hides what does not fit. This uses leader lines instead. */

import type { Bounds } from "vega";
import { boxAround, crosses, distance, type LineSegment, type Position, passesThrough } from "./geometry.js";

export interface LabelToPlace {
  anchor: Position;
  width: number;
  height: number;
}

export interface Obstacles {
  bounds: Bounds;
  /** A label never covers one. */
  markers: readonly Position[];
  /** Lines to avoid. Covering one costs as much as being `weight` pixels further from the anchor. */
  strokes: readonly { segment: LineSegment; weight: number }[];
}

export interface Placement {
  box: Bounds;
  /** From the anchor to the box. Absent where the label is next to its marker. */
  leader?: LineSegment;
}

const MARKER_CLEARANCE = 5.5;
const ADJACENT = 8;
const DISTANCES = [ADJACENT, 17, 26, 37, 50, 66, 85, 108, 135, 170, 215, 270];
const DIRECTIONS = Array.from({ length: 24 }, (_, step) => (step * Math.PI) / 12);
const PASSES = 4;
/** Each costs as much as being this many pixels further from the anchor. */
const PENALTY = { leaderThroughLabel: 160, leadersCross: 35, leaderOverMarker: 40, ambiguous: 55, likeAnInterval: 30 };

/** A place for each label, or undefined where there is none. Labels never overlap each other or a marker. */
export function placeLabels(labels: readonly LabelToPlace[], obstacles: Obstacles): (Placement | undefined)[] {
  const crowding = ({ anchor }: LabelToPlace): number =>
    obstacles.markers.filter((marker) => distance(marker, anchor) < 40).length;
  const queue = labels
    .map((label, index) => ({ index, crowding: crowding(label), candidates: candidatesFor(label, obstacles) }))
    .sort((a, b) => b.crowding - a.crowding);

  const placed: (Placement | undefined)[] = labels.map(() => undefined);
  // Later passes let the first labels make way for the leaders of those that came after them.
  for (let pass = 0; pass < PASSES; pass++) {
    for (const { index, candidates } of queue) {
      const others = placed.filter((other, at): other is Placement => other !== undefined && at !== index);
      let lowest = Number.POSITIVE_INFINITY;
      for (const { placement, cost } of candidates) {
        if (cost >= lowest) break;
        const total = cost + conflictCost(placement, others);
        if (total >= lowest) continue;
        lowest = total;
        placed[index] = placement;
      }
    }
  }
  return placed;
}

/** Every place that is free of markers, cheapest first. */
function candidatesFor(
  label: LabelToPlace,
  { bounds, markers, strokes }: Obstacles,
): { placement: Placement; cost: number }[] {
  const markerBoxes = markers.map((marker) => boxAround(marker, MARKER_CLEARANCE));
  const neighbours = markers.filter((marker) => distance(marker, label.anchor) > 3);
  const neighbourBoxes = neighbours.map((marker) => boxAround(marker, 4));
  const neighbourZones = neighbours.map((marker) => boxAround(marker, 15, 8));
  const covered = neighbours.some((marker) => distance(marker, label.anchor) < 7);
  const candidates = [];
  for (const gap of DISTANCES) {
    for (const angle of DIRECTIONS) {
      const box = boxAt(label, gap, angle);
      if (!bounds.encloses(box) || markerBoxes.some((marker) => marker.intersects(box))) continue;
      // Prefer a label at the same height as its marker.
      let cost = gap + 5 * Math.abs(Math.sin(angle));
      for (const { segment, weight } of strokes) if (passesThrough(segment, box)) cost += weight;
      // A label beside another marker is read as that marker's, whatever its leader says.
      if (neighbourZones.some((zone) => zone.intersects(box))) cost += PENALTY.ambiguous;
      if (gap === ADJACENT) {
        candidates.push({ placement: { box }, cost: cost + (covered ? PENALTY.ambiguous : 0) });
      } else {
        const leader: LineSegment = [label.anchor, leaderEnd(box, label.anchor)];
        if (Math.abs(leader[1].x - leader[0].x) < 5) cost += PENALTY.likeAnInterval;
        for (const marker of neighbourBoxes) if (passesThrough(leader, marker)) cost += PENALTY.leaderOverMarker;
        candidates.push({ placement: { box, leader }, cost });
      }
    }
  }
  return candidates.sort((a, b) => a.cost - b.cost);
}

function boxAt({ anchor, width, height }: LabelToPlace, gap: number, angle: number): Bounds {
  // Off the axes a corner of the box faces the anchor; on them, the middle of a side.
  const lean = (component: number): number => Math.max(-1, Math.min(1, component * 2));
  const centre = {
    x: anchor.x + gap * Math.cos(angle) + (lean(Math.cos(angle)) * width) / 2,
    y: anchor.y + gap * Math.sin(angle) + (lean(Math.sin(angle)) * height) / 2,
  };
  return boxAround(centre, width / 2, height / 2);
}

/** The middle of the side that faces the anchor: a corner could belong to the label above or below. */
function leaderEnd({ x1, y1, x2, y2 }: Bounds, { x, y }: Position): Position {
  return x < x1 || x > x2 ? { x: x < x1 ? x1 : x2, y: (y1 + y2) / 2 } : { x, y: y < y1 ? y1 : y2 };
}

function conflictCost({ box, leader }: Placement, others: readonly Placement[]): number {
  let cost = 0;
  for (const other of others) {
    if (box.intersects(other.box)) return Number.POSITIVE_INFINITY;
    if (leader && passesThrough(leader, other.box)) cost += PENALTY.leaderThroughLabel;
    if (other.leader && passesThrough(other.leader, box)) cost += PENALTY.leaderThroughLabel;
    if (leader && other.leader && crosses(leader, other.leader)) cost += PENALTY.leadersCross;
  }
  return cost;
}
