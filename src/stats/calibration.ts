/** How far a confidence can be trusted. Confidences and scores run from 0 to 1. */

export interface Forecast {
  confidence: number;
  score: number;
  /** Default: 1. The shuffles of one question should share a weight of 1. */
  weight?: number;
}

/** What an app gets by taking only the answers whose confidence is at least `threshold`. */
export interface Coverage {
  threshold: number;
  /** The share of the questions that it answers. */
  answered: number;
  /** On those. */
  accuracy: number;
}

const BINS = 10;

function weightedSum(forecasts: readonly Forecast[], value: (forecast: Forecast) => number): number {
  return forecasts.reduce((sum, forecast) => sum + (forecast.weight ?? 1) * value(forecast), 0);
}

const weightOf = (forecasts: readonly Forecast[]): number => weightedSum(forecasts, () => 1);

/**
 * The expected calibration error: the gap between mean confidence and mean score in each of ten bins of equal width,
 * [0, 0.1) to [0.9, 1], averaged by the bins' weights. Chance alone lifts it on few questions. Null without forecasts.
 */
export function calibrationError(forecasts: readonly Forecast[]): number | null {
  const total = weightOf(forecasts);
  if (total === 0) return null;
  const gaps = Array<number>(BINS).fill(0);
  for (const { confidence, score, weight = 1 } of forecasts) {
    // Rounding must not drop a confidence that lies on an edge into the bin below.
    const bin = Math.min(BINS - 1, Math.floor(confidence * BINS + 1e-9));
    gaps[bin] = (gaps[bin] as number) + weight * (confidence - score);
  }
  return gaps.reduce((sum, gap) => sum + Math.abs(gap), 0) / total;
}

/** The mean of (confidence − score)². Null without forecasts. */
export function brierScore(forecasts: readonly Forecast[]): number | null {
  const total = weightOf(forecasts);
  return total === 0 ? null : weightedSum(forecasts, ({ confidence, score }) => (confidence - score) ** 2) / total;
}

/** One point for each distinct confidence, the surest first. No threshold can part equal confidences. */
export function coverageCurve(forecasts: readonly Forecast[]): Coverage[] {
  const sorted = forecasts.filter(({ weight }) => weight !== 0).sort((a, b) => b.confidence - a.confidence);
  const total = weightOf(sorted);
  let taken = 0;
  let right = 0;
  return sorted.flatMap(({ confidence, score, weight = 1 }, index) => {
    taken += weight;
    right += weight * score;
    if (sorted[index + 1]?.confidence === confidence) return [];
    return { threshold: confidence, answered: taken / total, accuracy: right / taken };
  });
}
