/** What a cell's confidences are worth. */
import { brierScore, type Coverage, calibrationError, coverageCurve, type Forecast } from "../../stats/calibration.js";
import type { Panel, Row } from "./summary.js";
import type { StrategyMeasurements, Tabulation } from "./tabulation.js";

/** A curve keeps one point in each of this many steps of the share answered. */
const STEPS = 25;

export function calibrationFields(
  column: StrategyMeasurements,
): Pick<Row, "confidenceKind" | "calibrationError" | "brierScore"> {
  const forecasts = [...column.forecasts.values()];
  return {
    confidenceKind: column.confidenceKind ?? null,
    calibrationError: calibrationError(forecasts),
    brierScore: brierScore(forecasts),
  };
}

/** The outcomes that had no confidence, as one. They are answered last, so that a curve ends at the row's accuracy. */
function remainderOf({ forecasts, scores, questions }: StrategyMeasurements): Forecast[] {
  let weight = questions;
  let right = scores.reduce((sum, score) => sum + (score || 0), 0);
  for (const forecast of forecasts.values()) {
    weight -= forecast.weight;
    right -= forecast.weight * forecast.score;
  }
  // The stored weights are rounded.
  return weight > 1e-4 * questions ? [{ confidence: 0, score: Math.min(1, Math.max(0, right / weight)), weight }] : [];
}

/**
 * A stored confidence is rounded to three decimals, so the true one may be up to half a step lower. This is the shortest
 * number that every confidence which rounds to `stored` reaches, and none that rounds to `below` or less.
 */
export function safeThreshold(stored: number, below = Number.NEGATIVE_INFINITY): number {
  const [most, least] = [Math.round(stored * 1e4) - 5, Math.round(below * 1e4) + 5];
  const shortest = [100, 10].map((step) => step * Math.floor(most / step)).find((one) => one >= least);
  return Math.max(0, shortest ?? most) / 1e4;
}

function thinned(curve: readonly Coverage[]): Coverage[] {
  const stepOf = (point: Coverage | undefined): number => Math.floor(STEPS * (point?.answered ?? 0) + 1e-9);
  return curve.filter((point, index) => stepOf(point) > stepOf(curve[index - 1]));
}

export function coverageOf({ cell, columns }: Tabulation): NonNullable<Panel["coverage"]> {
  return cell.strategies.flatMap(({ strategy, shown }, index) => {
    const column = columns[index] as StrategyMeasurements;
    if (!shown || column.forecasts.size === 0) return [];
    const curve = coverageCurve([...column.forecasts.values(), ...remainderOf(column)]).map((point, at, all) => ({
      ...point,
      threshold: safeThreshold(point.threshold, all[at + 1]?.threshold),
    }));
    return { strategy, curve: thinned(curve) };
  });
}
