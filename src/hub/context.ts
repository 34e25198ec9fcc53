import type { ProgressEvent } from "../runtime/events.js";

/** Counted in bytes. The stage "wait" means that another process holds the lock; it counts 0 of 0. */
export type FileProgress = Extract<ProgressEvent, { type: "fetch" | "download" | "convert" }>;

/** What every step of one download or conversion shares. */
export interface FetchContext {
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  report(event: FileProgress): void;
}

/** For `withLock`: tells the user that another process is fetching or converting the same model. */
export function lockWatch({ signal, report }: FetchContext): { signal: AbortSignal | undefined; onWait(): void } {
  return { signal, onWait: () => report({ type: "convert", stage: "wait", done: 0, total: 0 }) };
}
