import { setImmediate as nextTurn } from "node:timers/promises";

/** Starts the items in order, `most` at a time. After an error none is started, and those under way are awaited. */
export async function concurrently<Item>(
  items: readonly Item[],
  most: number,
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
  await Promise.all(Array.from({ length: most }, worker));
  if (errors.length > 0) throw errors[0];
}

export const BATCH_SAMPLES = 24;
export const FEWEST_AT_ONCE = 2;

/** Enough questions to fill a batch, and at least two, so that one's slowest sample does not run alone. */
export function defaultConcurrency(samplesEach: number): number {
  return Math.max(FEWEST_AT_ONCE, Math.min(16, Math.ceil(BATCH_SAMPLES / Math.max(1, samplesEach))));
}
