/** Lines up the items of several samples' lists, so that each item can have a vote of its own. */
import { groupBy } from "../../support/group-by.js";
import { isObject, type JsonObject, memberOf } from "../../support/json-value.js";
import type { Field } from "./field.js";

export interface Matching {
  /** The field that each item is. */
  item: Field;
  isOrdered: boolean;
  /** The property that tells the items apart. */
  key?: string | undefined;
}

/** An item with no exact match is compared with this many others on each side, so that long lists stay quick. */
const MAX_DISTANCE = 16;

/** Each value within an item, with its path. A string tells more of which item it is than a number does. */
function featuresOf(field: Field, value: unknown, path = ""): [feature: string, weight: number][] {
  const variant = field.variantOf(value);
  if (!variant || !isObject(value)) {
    return field.rule === "ignore" ? [] : [[`${path}=${field.key(value)}`, typeof value === "string" ? 2 : 1]];
  }
  return Object.entries(value).flatMap(([name, part]) =>
    featuresOf(field.part(variant, name), part, `${path}.${name}`),
  );
}

/** Pairs of an item and a candidate, by their indices, the most alike first. A feature that many rivals have counts less. */
function pairsOf(field: Field, items: readonly unknown[], candidates: readonly unknown[]): [number, number][] {
  const features = candidates.map((candidate) => new Map(featuresOf(field, candidate)));
  const holders = groupBy(
    features.flatMap((own) => [...own.keys()]),
    String,
  );
  const pairs = items.flatMap((item, index) => {
    const own = featuresOf(field, item).flatMap(([feature, weight]) => {
      const count = holders.get(feature)?.length;
      return count ? [{ feature, share: weight / count }] : [];
    });
    const from = Math.max(0, index - MAX_DISTANCE);
    return features.slice(from, index + MAX_DISTANCE + 1).map((theirs, offset) => {
      const similarity = own.reduce((sum, { feature, share }) => (theirs.has(feature) ? sum + share : sum), 0);
      return { index, candidate: from + offset, similarity };
    });
  });
  pairs.sort(
    (a, b) => b.similarity - a.similarity || Math.abs(a.index - a.candidate) - Math.abs(b.index - b.candidate),
  );
  return pairs.map(({ index, candidate }) => [index, candidate]);
}

const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

class Slots {
  /** The first item of each slot. */
  private readonly representatives: unknown[] = [];
  /** The slots that have held an item of each identity. */
  private readonly known = new Map<string, number[]>();
  /** The slots of each list so far, in the order of its items' identities. */
  private readonly lists = new Map<string, number[]>();

  constructor(private readonly matching: Matching) {}

  /** Lists of the same items get the same slots, whatever came between them. */
  place(items: readonly unknown[]): number[] {
    const identities = items.map((item, index) => this.identityOf(item, index));
    const order = [...items.keys()].sort((a, b) => compareText(identities[a] as string, identities[b] as string));
    const name = JSON.stringify(identities.toSorted());
    const slots = this.lists.has(name) ? [] : this.assignSlots(items, identities);
    const sorted = this.lists.get(name) ?? order.map((index) => slots[index] as number);
    this.lists.set(name, sorted);
    for (const [rank, index] of order.entries()) slots[index] = sorted[rank] as number;
    return slots;
  }

  private assignSlots(items: readonly unknown[], identities: readonly string[]): number[] {
    const taken = new Set<number>();
    const slots: (number | undefined)[] = [];
    const take = (index: number, slot: number | undefined): void => {
      if (slot === undefined || slots[index] !== undefined || taken.has(slot)) return;
      slots[index] = slot;
      taken.add(slot);
    };
    for (const [identity, indices] of groupBy([...items.keys()], (index) => identities[index] as string)) {
      const open = this.known.get(identity)?.filter((slot) => !taken.has(slot)) ?? [];
      for (const [nth, index] of indices.entries()) take(index, open[nth]);
    }
    const left = [...items.keys()].filter((index) => slots[index] === undefined && this.mayDiffer(items[index]));
    const free = [...this.representatives.keys()].filter(
      (slot) => !taken.has(slot) && this.mayDiffer(this.representatives[slot]),
    );
    const unplaced = left.map((index) => items[index]);
    const candidates = left.length === 0 ? [] : free.map((slot) => this.representatives[slot]);
    for (const [index, candidate] of pairsOf(this.matching.item, unplaced, candidates))
      take(left[index] as number, free[candidate]);
    return items.map((item, index) => {
      const slot = slots[index] ?? this.representatives.push(item) - 1;
      const held = this.known.get(identities[index] as string) ?? [];
      if (!held.includes(slot)) held.push(slot);
      this.known.set(identities[index] as string, held);
      return slot;
    });
  }

  /** Whether it may be matched with an item that is only like it. */
  private mayDiffer(value: unknown): boolean {
    const { item, isOrdered, key } = this.matching;
    return !isOrdered && key === undefined && item.variantOf(value) !== undefined;
  }

  private identityOf(value: unknown, index: number): string {
    const { item, isOrdered, key } = this.matching;
    const variant = item.variantOf(value);
    if (isOrdered) return variant ? String(index) : `${index} ${item.keyWithin(value)}`;
    if (key === undefined || !variant || !isObject(value)) return item.keyWithin(value);
    return item.part(variant, key).key(memberOf(value as JsonObject, key));
  }
}

/** For each list, the slot of each of its items. Items in one slot are versions of the same thing. */
export function matchItems(lists: readonly (readonly unknown[])[], matching: Matching): number[][] {
  const slots = new Slots(matching);
  const placed: number[][] = [];
  // The longest go first, so that a list that lacks an item leaves that item's slot empty.
  const order = [...lists.entries()].sort(([, a], [, b]) => b.length - a.length);
  for (const [index, items] of order) placed[index] = slots.place(items);
  return placed;
}
