/** A question's dealings with its verifier: every token that the verifier reads or writes passes through here. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Run } from "../branch.js";
import { Account, type Limits, limitReached } from "../limits/account.js";
import type { Connection } from "../model.js";
import type { Prices } from "../usage.js";
import type { VerifierContext } from "../verifier.js";
import { GRANT_POLL_MS } from "./clock.js";

type ConsultSettings = Parameters<VerifierContext["consult"]>[1];

/** Runs `work` on another model, within the same limits. */
export type RunWithin = (
  connection: Connection,
  settings: ConsultSettings & { prices: Prices; signal: AbortSignal },
  work: (run: Run) => Promise<void>,
) => Promise<unknown>;

export class RunVerifierContext implements VerifierContext {
  readonly warnings = new Set<string>();
  readonly requestIds: string[] = [];
  readonly usage = { verifierTokens: 0, estimated: false };
  /** The cap on cost kept the verifier from reading. */
  limited = false;
  private readonly over = new AbortController();
  private readonly usualPrices: Prices;

  constructor(
    private readonly limits: Limits,
    prices: Prices,
    private readonly runWithin: RunWithin,
    readonly upstreamHeaders: VerifierContext["upstreamHeaders"] = undefined,
  ) {
    const { verifier, generated } = prices;
    // The cache's prices go with the prompt's.
    this.usualPrices = verifier === undefined ? prices : { prompt: verifier, generated };
  }

  get signal(): AbortSignal {
    return this.over.signal;
  }

  async read<Value>(
    mostTokens: number,
    prices: Prices | undefined,
    work: () => Promise<{ value: Value; tokens: number; estimated?: boolean }>,
  ): Promise<Value> {
    const read = { promptTokens: 0 };
    const account = new Account(this.limits, prices ?? this.usualPrices, read);
    for (;;) {
      const grant = account.grantReading(mostTokens);
      if (grant === "wait") {
        await sleep(GRANT_POLL_MS, undefined, { signal: this.signal });
        continue;
      }
      this.limited ||= grant === "refused";
      if (grant === "refused") throw limitReached("The cap on cost leaves nothing for the verifier. Raise --max-cost.");
      try {
        const { value, tokens, estimated = false } = await work();
        read.promptTokens = tokens;
        this.usage.verifierTokens += tokens;
        this.usage.estimated ||= estimated;
        return value;
      } finally {
        account.settle(grant);
      }
    }
  }

  async consult<Value>(
    connection: Connection,
    settings: ConsultSettings,
    work: (run: Run) => Promise<Value>,
  ): Promise<Value> {
    const { prices = this.usualPrices } = settings;
    let value: Value | undefined;
    try {
      await this.runWithin(connection, { ...settings, prices, signal: this.signal }, async (run) => {
        value = await work(run);
      });
      return value as Value;
    } finally {
      this.requestIds.push(...(connection.requestIds ?? []));
      this.usage.verifierTokens += connection.usage.promptTokens;
      this.usage.estimated ||= connection.usage.estimated ?? false;
    }
  }

  warn(warning: string): void {
    this.warnings.add(warning);
  }

  close(reason: unknown): void {
    this.over.abort(reason);
  }
}
