export interface Position {
  x: number;
  y: number;
}

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export type LineSegment = readonly [Position, Position];

export function boxAround({ x, y }: Position, halfWidth: number, halfHeight = halfWidth): Box {
  return { left: x - halfWidth, top: y - halfHeight, right: x + halfWidth, bottom: y + halfHeight };
}

export function overlaps(a: Box, b: Box): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

export function contains(outer: Box, inner: Box): boolean {
  return (
    inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom
  );
}

export function nearestIn(box: Box, { x, y }: Position): Position {
  return { x: Math.min(box.right, Math.max(box.left, x)), y: Math.min(box.bottom, Math.max(box.top, y)) };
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

export function passesThrough(segment: LineSegment, { left, top, right, bottom }: Box): boolean {
  const from = segment[0];
  const to = segment[1];
  if (Math.max(from.x, to.x) <= left || Math.min(from.x, to.x) >= right) return false;
  if (Math.max(from.y, to.y) <= top || Math.min(from.y, to.y) >= bottom) return false;
  const sides =
    side(segment, left, top) + side(segment, right, top) + side(segment, left, bottom) + side(segment, right, bottom);
  return Math.abs(sides) < 4;
}
