/** Jensen-Shannon divergence in bits, its cheap bounds, and the rule that makes a token deep. */

/** All the outcomes below this, in a vocabulary of a million, add less than 1e-6 bits. */
const NEGLIGIBLE = 1e-14;

/** What one outcome takes off the greatest divergence, 1 bit. Merging two outcomes never lowers the sum. */
function overlap(p: number, q: number): number {
  if (p < NEGLIGIBLE || q < NEGLIGIBLE) return 0;
  return (p * Math.log(1 + q / p) + q * Math.log(1 + p / q)) / (2 * Math.LN2);
}

export function jensenShannon(p: ArrayLike<number>, q: ArrayLike<number>): number {
  let shared = 0;
  for (let token = 0; token < p.length; token++) shared += overlap(p[token] as number, q[token] as number);
  return Math.max(0, 1 - shared);
}

/** The range in which the divergence lies, given the probabilities of only some outcomes. */
export function divergenceRange(p: readonly number[], q: readonly number[]): { low: number; high: number } {
  const rest = (known: readonly number[]): number => known.reduce((left, probability) => left - probability, 1);
  const high = jensenShannon(p, q);
  return { low: high - overlap(rest(p), rest(q)), high };
}

/**
 * A lower bound on the divergence when `ceilings` only overstates q on p's likeliest outcomes, as a softmax over
 * part of the vocabulary does. Each leading set is merged into one outcome and the rest into another.
 */
export function divergenceFloor(p: readonly number[], ceilings: readonly number[]): number {
  let floor = 0;
  let mass = 0;
  let ceiling = 0;
  for (const [rank, probability] of p.entries()) {
    mass += probability;
    ceiling += ceilings[rank] as number;
    if (ceiling < mass) floor = Math.max(floor, 1 - overlap(mass, ceiling) - overlap(1 - mass, 1 - ceiling));
  }
  return floor;
}

/** How many layers must all stay above g for a token to be deep: those below ceil(rho · layers). */
export function earlyLayers(rho: number, layers: number): number {
  // In floating point 0.55 · 100 is a hair over 55.
  return Math.max(0, Math.ceil(rho * layers - 1e-9) - 1);
}

/** `divergence` has one entry a layer. A rise after the first crossing does not undo the settling. */
export function isDeep(divergence: readonly number[], g: number, rho: number): boolean {
  return divergence.slice(0, earlyLayers(rho, divergence.length)).every((bits) => bits > g);
}
