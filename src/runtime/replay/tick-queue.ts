import TinyQueue from "tinyqueue";

export interface Timed {
  tick: number;
  /** Breaks ties. */
  order: number;
}

/** Earliest first. */
export class TickQueue<Item extends Timed> {
  private readonly heap = new TinyQueue<Item>([], (a, b) => a.tick - b.tick || a.order - b.order);

  get first(): Item | undefined {
    return this.heap.peek();
  }

  add(item: Item): void {
    this.heap.push(item);
  }

  removeFirst(): void {
    this.heap.pop();
  }
}
