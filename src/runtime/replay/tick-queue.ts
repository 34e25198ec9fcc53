export interface Timed {
  tick: number;
  /** Breaks ties. */
  order: number;
}

const before = (a: Timed, b: Timed): boolean => a.tick < b.tick || (a.tick === b.tick && a.order < b.order);

/** A binary heap, earliest first. */
export class TickQueue<Item extends Timed> {
  private readonly items: Item[] = [];

  get first(): Item | undefined {
    return this.items[0];
  }

  add(item: Item): void {
    const { items } = this;
    let place = items.length;
    for (; place > 0 && before(item, items[(place - 1) >> 1] as Item); place = (place - 1) >> 1) {
      items[place] = items[(place - 1) >> 1] as Item;
    }
    items[place] = item;
  }

  removeFirst(): void {
    const { items } = this;
    const last = items.pop();
    if (last === undefined || items.length === 0) return;
    let place = 0;
    for (let child = 1; child < items.length; child = 2 * place + 1) {
      if (child + 1 < items.length && before(items[child + 1] as Item, items[child] as Item)) child++;
      if (!before(items[child] as Item, last)) break;
      items[place] = items[child] as Item;
      place = child;
    }
    items[place] = last;
  }
}
