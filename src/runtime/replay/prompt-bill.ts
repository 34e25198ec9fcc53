/** What a server would bill for the prompt of each request of a replayed run. */

import type { ModelUsage } from "../usage.js";

/** How a recording's server spared a prompt that several samples share. */
export interface PromptSharing {
  /** The most samples that one request can ask for, with `n`. */
  samplesPerRequest?: number | undefined;
  /** Of the prompt's tokens: those that its first request read from the cache, and each later one. */
  cachedFirst?: number | undefined;
  cachedLater?: number | undefined;
  /** Those that were written to the cache, for the later requests' sake. */
  written?: number | undefined;
}

export class PromptBill {
  /** It rests on what the recording did not count, such as a request with `n`. */
  isEstimate = false;
  private requests = 0;
  /** The latest request with `n`: when it left, and how many more samples it can hold. */
  private open = { at: -1, room: 0 };

  constructor(
    private readonly usage: ModelUsage,
    private readonly promptTokens: number,
    private readonly sharing: PromptSharing = {},
  ) {}

  /** For a sample that has `written` tokens so far. Fresh ones that start `together` at one tick may share a request. */
  add(written: number, together: boolean, now: number): void {
    const { samplesPerRequest = 1, cachedFirst = 0, cachedLater = 0, written: cacheWrite = 0 } = this.sharing;
    if (together && written === 0) {
      if (this.open.at === now && this.open.room > 0) {
        this.open.room--;
        this.isEstimate = true;
        return;
      }
      this.open = { at: now, room: samplesPerRequest - 1 };
    }
    const { usage } = this;
    this.requests++;
    usage.promptTokens += this.promptTokens + written;
    usage.cachedTokens += this.requests === 1 ? cachedFirst : cachedLater;
    if (this.requests === 2) usage.cacheWriteTokens += cacheWrite;
  }
}
