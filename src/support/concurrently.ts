import { setImmediate as nextTurn } from "node:timers/promises";

/** Starts the items in order, `limit` at a time. After an error none is started, and those under way are awaited. */
export async function concurrently<Item>(
  items: readonly Item[],
  limit: number,
  signal: AbortSignal | undefined,
  work: (item: Item, index: number) => Promise<void>,
): Promise<void> {
  const errors: unknown[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < items.length && errors.length === 0) {
      const index = next++;
      try {
        signal?.throwIfAborted();
        await work(items[index] as Item, index);
      } catch (error) {
        errors.push(error);
      }
      // Work that is all in memory would otherwise keep signals and timers waiting.
      await nextTurn();
    }
  };
  await Promise.all(Array.from({ length: limit }, worker));
  if (errors.length > 0) throw errors[0];
}
