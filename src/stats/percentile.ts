/** By linear interpolation; `share` runs from 0 to 1. */
export function percentile(values: ArrayLike<number>, share: number): number {
  return percentilesOf(values)(share);
}

/** Sorts once, for any number of shares. */
export function percentilesOf(values: ArrayLike<number>): (share: number) => number {
  const sorted = Float64Array.from(values).sort();
  return (share) => {
    // Rounding must not lift a threshold off the very value that it falls on.
    const place = Math.round((sorted.length - 1) * share * 1e9) / 1e9;
    const below = sorted[Math.floor(place)] as number;
    return below + (place % 1) * ((sorted[Math.ceil(place)] as number) - below);
  };
}
