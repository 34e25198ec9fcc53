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

/** The slope of `overlap` in q. */
function gain(p: number, q: number): number {
  return Math.log(1 + p / q) / (2 * Math.LN2);
}

const BISECTIONS = 6;

/**
 * A lower bound on the divergence when q is known only up to its mass: `shape` is q on the outcomes of `p`,
 * normalised over them, and all other outcomes are merged into one. The search ends early once `g` is decided.
 */
export function divergenceFloor(p: readonly number[], shape: readonly number[], g: number): number {
  const others = Math.max(
    0,
    p.reduce((left, probability) => left - probability, 1),
  );
  // The overlap is concave in q's mass, so each tangent caps it over the range that can hold its peak.
  let [low, high, floor] = [0, 1, 0];
  for (let round = 0; round < BISECTIONS && floor <= g; round++) {
    const mass = round === 0 ? 0.9 : (low + high) / 2;
    let shared = overlap(others, 1 - mass);
    let slope = -gain(others, 1 - mass);
    for (let outcome = 0; outcome < p.length; outcome++) {
      const known = p[outcome] as number;
      const q = mass * (shape[outcome] as number);
      if (known < NEGLIGIBLE || q < NEGLIGIBLE) continue;
      const ownPart = q * gain(known, q);
      shared += ownPart + known * gain(q, known);
      slope += ownPart / mass;
    }
    if (slope > 0) low = mass;
    else high = mass;
    floor = Math.max(floor, 1 - shared - slope * ((slope > 0 ? high : low) - mass));
    if (1 - shared <= g) break;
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
