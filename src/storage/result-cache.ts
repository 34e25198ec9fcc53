import * as z from "zod/mini";
import { digest } from "../support/digest.js";
import { Journal, recordsOf } from "./journal.js";

const entry = z.object({ key: z.string(), value: z.unknown() });

/** Remembers costly work under a key, on disk when it has a file. */
export class ResultCache {
  private readonly known = new Map<string, unknown>();
  private readonly pending = new Map<string, Promise<unknown>>();

  constructor(private readonly journal?: Journal) {}

  static async open(path: string): Promise<ResultCache> {
    const cache = new ResultCache(new Journal(path));
    for await (const { record } of recordsOf(path, entry)) cache.known.set(record.key, record.value);
    return cache;
  }

  recall<Schema extends z.ZodMiniType>(parts: unknown[], schema: Schema): z.infer<Schema> | undefined {
    return schema.safeParse(this.known.get(digest(parts))).data;
  }

  holdsAny(schema: z.ZodMiniType): boolean {
    return [...this.known.values()].some((value) => schema.safeParse(value).success);
  }

  /** The next `once` does the work again, and its line then replaces this one. */
  forget(parts: unknown[]): void {
    this.known.delete(digest(parts));
  }

  /** Work that fails is not remembered, and so is tried again. */
  async once<Schema extends z.ZodMiniType>(
    parts: unknown[],
    schema: Schema,
    work: () => Promise<z.infer<Schema>>,
  ): Promise<z.infer<Schema>> {
    const remembered = this.recall(parts, schema);
    if (remembered !== undefined) return remembered;
    const key = digest(parts);
    const store = async (): Promise<unknown> => {
      const value = await work();
      this.journal?.append({ key, value });
      this.known.set(key, value);
      return value;
    };
    const result = this.pending.get(key) ?? store().finally(() => this.pending.delete(key));
    this.pending.set(key, result);
    return (await result) as z.infer<Schema>;
  }

  close(): void {
    this.journal?.close();
  }
}
