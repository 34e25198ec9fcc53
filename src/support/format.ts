/** Numbers as people read them, in the terminal, in messages and on pages. The same in every locale. */

interface Range {
  low: number;
  high: number;
}

/** What rounds to zero has no sign. */
function fixed(value: number, digits: number): string {
  return value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
}

export function whole(value: number): string {
  // Adding 0 turns -0 into 0.
  return (Math.round(value) + 0).toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The counts behind a rate. Partial scores make them fractions. */
export function outOf({ count, of }: { count: number; of: number }): string {
  return [count, of].map((value) => value.toLocaleString("en-US", { maximumFractionDigits: 1 })).join(" of ");
}

/** Mean seconds and prices, which span many orders of magnitude. */
export function amount(value: number): string {
  return value >= 100 ? whole(value) : value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

/** A sum to be paid, which keeps its cents. */
export function formatCost(cost: number): string {
  return cost < 1 ? amount(cost) : cost.toLocaleString("en-US", { maximumFractionDigits: 2 });
}

export function formatBytes(bytes: number): string {
  if (bytes >= 1e9) return `${fixed(bytes / 1e9, 1)} GB`;
  if (bytes >= 1e6) return `${fixed(bytes / 1e6, bytes < 1e7 ? 1 : 0)} MB`;
  return bytes >= 1e3 ? `${Math.round(bytes / 1e3)} kB` : `${bytes} bytes`;
}

export function percent(share: number, digits = 1): string {
  return `${fixed(100 * share, digits)}%`;
}

export function percentRange({ low, high }: Range, digits = 1): string {
  return `${fixed(100 * low, digits)} to ${fixed(100 * high, digits)}`;
}

export function signed(value: number, digits: number): string {
  const text = fixed(value, digits);
  return Number(text) > 0 ? `+${text}` : text;
}

/** A difference of shares in points, with its sign. */
export function points(difference: number, digits = 1): string {
  return signed(100 * difference, digits);
}

export function pointsRange({ low, high }: Range): string {
  return `${points(low)} to ${points(high)}`;
}
