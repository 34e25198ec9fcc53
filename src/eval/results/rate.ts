import { shareInterval } from "../../stats/score-interval.js";
import type { Rate } from "./summary.js";

export function rateOf(count: number, of: number): Rate | null {
  return of === 0 ? null : { ...shareInterval(count / of, of), count, of };
}
