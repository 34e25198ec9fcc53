const MAX_CHARACTERS = 2 ** 25;

/**
 * The output items that this process wrote last, by their ids. The AI SDK sends no earlier reply back, only
 * an `item_reference` to it. An id is random, so only the client that got it can name it.
 */
export class RecentItems {
  /** As JSON, the least recently used first. */
  private readonly items = new Map<string, string>();
  private characters = 0;

  constructor(private readonly maxCharacters = MAX_CHARACTERS) {}

  keep(item: { id: string }): void {
    const text = JSON.stringify(item);
    this.items.set(item.id, text);
    this.characters += text.length;
    for (const [id, oldest] of this.items) {
      if (this.characters <= this.maxCharacters) break;
      this.items.delete(id);
      this.characters -= oldest.length;
    }
  }

  /** As JSON. */
  find(id: string): string | undefined {
    const text = this.items.get(id);
    if (text === undefined) return undefined;
    this.items.delete(id);
    this.items.set(id, text);
    return text;
  }
}
