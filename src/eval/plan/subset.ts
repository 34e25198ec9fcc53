import { seedFor } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";

export interface Shard {
  /** From 1. */
  index: number;
  of: number;
}

export function parseShard(text: string): Shard {
  const [, index = 0, of = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text.trim())?.map(Number) ?? [];
  if (index >= 1 && index <= of) return { index, of };
  throw new InputError("bad-option", `A shard is I/N with I from 1 to N, such as 1/4, not ${quote(text)}.`);
}

/** A seeded random subset in the data's order. A higher limit only adds questions, to every shard too. */
export function subsetOf<Item extends string | { id: string }>(
  items: readonly Item[],
  { seed, limit, shard }: { seed: number; limit?: number | undefined; shard?: Shard | undefined },
): Item[] {
  if (limit === undefined && shard === undefined) return [...items];
  const drawn = items
    .map((item) => ({ item, rank: seedFor(seed, "subset", typeof item === "string" ? item : item.id) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, limit)
    .filter((_, place) => shard === undefined || place % shard.of === shard.index - 1);
  const chosen = new Set(drawn.map(({ item }) => item));
  return items.filter((item) => chosen.has(item));
}
