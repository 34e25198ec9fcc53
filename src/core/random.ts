/** Randomness by hashing, not by state, so that a draw never depends on what other branches did first. */

function scramble(value: number): number {
  let x = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
  return (x ^ (x >>> 15)) >>> 0;
}

const TWO_32 = 2 ** 32;
const TWO_53 = 2 ** 53;

/** A 53-bit seed that depends on both whole numbers and on their order. */
export function deriveSeed(seed: number, index: number): number {
  let high = 0x9e3779b9;
  let low = 0x85ebca6b;
  for (const word of [seed % TWO_32, Math.floor(seed / TWO_32), index % TWO_32, Math.floor(index / TWO_32)]) {
    low = scramble(low ^ word) ^ high;
    high = scramble(high + low);
  }
  return (high >>> 11) * TWO_32 + scramble(low ^ high);
}

/** The number in [0, 1) that the branch with this seed draws at this position. */
export function uniformAt(seed: number, position: number): number {
  // Forks derive their seeds from the indices 0 and up, so draws take the negative ones.
  return deriveSeed(seed, -1 - position) / TWO_53;
}
