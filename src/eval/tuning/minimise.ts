/**
 * A derivative-free optimiser for a few named parameters. Each has a Gaussian prior, and keeps its mean if the data say
 * nothing.
 */

export interface Prior {
  mean: number;
  spread: number;
}

const FINEST_STEP = 0.004;
const MAX_SWEEPS = 200;

/** The values with the least `loss`, a negative log-likelihood, by a compass search. None passes ±`bound`. */
export function minimise<Name extends string>(
  priors: Record<Name, Prior>,
  loss: (values: Record<Name, number>) => number,
  bound: number,
): Record<Name, number> {
  const names = Object.keys(priors) as Name[];
  const penalty = (values: Record<Name, number>): number =>
    names.reduce((sum, name) => sum + ((values[name] - priors[name].mean) / priors[name].spread) ** 2 / 2, 0);
  let best = Object.fromEntries(names.map((name) => [name, priors[name].mean])) as Record<Name, number>;
  let least = loss(best);
  const tries = (name: Name, change: number): boolean => {
    const values = { ...best, [name]: best[name] + change };
    const total = Math.abs(values[name]) <= bound ? loss(values) + penalty(values) : Number.POSITIVE_INFINITY;
    if (!(total < least)) return false;
    [best, least] = [values, total];
    return true;
  };
  for (let step = 0.256, sweep = 0; step >= FINEST_STEP && sweep < MAX_SWEEPS; sweep++) {
    const moved = names.filter((name) => tries(name, step) || tries(name, -step));
    if (moved.length === 0) step /= 2;
  }
  return Object.fromEntries(names.map((name) => [name, Number(best[name].toFixed(3))])) as Record<Name, number>;
}
