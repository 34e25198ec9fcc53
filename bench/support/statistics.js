export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median, then the range. */
export function spread(values, digits) {
  const show = (value) => value.toFixed(digits);
  return `${show(median(values))} (${show(Math.min(...values))} to ${show(Math.max(...values))})`;
}

/** A mean of one value a question, in points, with its 95% interval by the normal approximation. */
export function points(values) {
  const centre = mean(values);
  const error = Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1) / values.length);
  return `${(100 * centre).toFixed(1)} ± ${(196 * error).toFixed(1)}`;
}
