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

/** Numbers in [0, 1). */
export type Random = () => number;

/** A quick stream for shuffles and resampling, where the order of the draws is fixed anyway. */
export function randomStream(seed: number): Random {
  let state = deriveSeed(seed, 0) % TWO_32;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    return scramble(state) / TWO_32;
  };
}

export function shuffled<Item>(items: readonly Item[], random: Random): Item[] {
  const order = [...items];
  for (let last = order.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    const item = order[last] as Item;
    order[last] = order[other] as Item;
    order[other] = item;
  }
  return order;
}
