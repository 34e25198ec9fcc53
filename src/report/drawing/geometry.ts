import { Bounds } from "vega";

export interface Position {
  x: number;
  y: number;
}

export type LineSegment = readonly [Position, Position];

export function boxAround({ x, y }: Position, halfWidth: number, halfHeight = halfWidth): Bounds {
  return new Bounds().set(x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight);
}

export function distance(a: Position, b: Position): number {
  return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);
}

/** Which side of the segment's line the point is on: -1, 0 or 1. */
function side([from, to]: LineSegment, x: number, y: number): number {
  return Math.sign((to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x));
}

export function crosses(a: LineSegment, b: LineSegment): boolean {
  return side(a, b[0].x, b[0].y) * side(a, b[1].x, b[1].y) < 0 && side(b, a[0].x, a[0].y) * side(b, a[1].x, a[1].y) < 0;
}

export function passesThrough(segment: LineSegment, { x1, y1, x2, y2 }: Bounds): boolean {
  const from = segment[0];
  const to = segment[1];
  if (Math.max(from.x, to.x) <= x1 || Math.min(from.x, to.x) >= x2) return false;
  if (Math.max(from.y, to.y) <= y1 || Math.min(from.y, to.y) >= y2) return false;
  const sides = side(segment, x1, y1) + side(segment, x2, y1) + side(segment, x1, y2) + side(segment, x2, y2);
  return Math.abs(sides) < 4;
}
