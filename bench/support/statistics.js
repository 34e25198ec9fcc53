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

/** Half the width of a mean's 95% interval, by the normal approximation. */
export function margin(values) {
  const centre = mean(values);
  return 1.96 * Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1) / values.length);
}

/** A mean of one value a question, in points, with its 95% interval. */
export function points(values) {
  return `${(100 * mean(values)).toFixed(1)} ± ${(100 * margin(values)).toFixed(1)}`;
}
