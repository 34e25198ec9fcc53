/** A mean over questions with its 95% interval. */
export interface Interval {
  value: number;
  low: number;
  high: number;
}
