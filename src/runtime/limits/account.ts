/** One model's share of a question's limits: it is granted tokens and money before each request, and pays after. */

import { ThinkfoldError } from "../../support/errors.js";
import type { ConnectionUsage } from "../model.js";
import { costOf, type Prices, worstPrices } from "../usage.js";
import type { CostBudget } from "./cost-budget.js";
import type { Ledger } from "./ledger.js";

export interface Limits {
  ledger: Ledger;
  /** The question's. When it runs low, fewer samples finish. */
  costBudget: CostBudget;
  /** A whole evaluation's. A question gets all that it asks for or fails, since a starved one would bias the figures. */
  sharedBudget?: CostBudget | undefined;
}

export interface Ask {
  tokens: number;
  /** The most that the request's prompt can be billed. */
  promptTokens: number;
  /** Its server has not counted a prompt yet, and may add to each. */
  isPromptUnsure?: boolean | undefined;
  /** It may spend what is kept for an answer. */
  forAnswer: boolean;
  /** Tokens that the answers of this sample and the running ones may still need. */
  reserved: number;
  /** The worst case of the request that would force this sample's answer. */
  answer?: { promptTokens: number; tokens: number } | undefined;
}

export interface Grant {
  tokens: number;
  /** It is the cap on cost, and not the one on tokens, that gave less than was asked. */
  byCost: boolean;
  used: number;
  held: number;
}

/** More than a gateway's own instructions are likely to take. */
const MAX_ADDED_PROMPT_TOKENS = 16_384;

export function limitReached(message: string): ThinkfoldError {
  return new ThinkfoldError("limit-reached", message);
}

export function isLimitReached(error: unknown): boolean {
  return error instanceof ThinkfoldError && error.code === "limit-reached";
}

function waitFor(shared: CostBudget): "wait" {
  if (shared.isHeld) return "wait";
  throw new ThinkfoldError(
    "cost-limit",
    `What is left of the cap of ${shared.cap} cannot cover another request. Raise --max-cost and run this again.`,
  );
}

export class Account {
  /** What it has been charged, and what that cost once settled. */
  generatedTokens = 0;
  cost = 0;
  private readonly costBudgets: CostBudget[];
  /** What a request is held at until it is settled. */
  private worstPrices: Prices;
  private paid = { promptTokens: 0, cachedTokens: 0, cacheWriteTokens: 0 };
  private forfeitedTokens = 0;

  /** `usage` is the model's running count of the prompt tokens that it has billed. */
  constructor(
    readonly limits: Limits,
    private readonly prices: Prices,
    private readonly usage: Readonly<Partial<ConnectionUsage>>,
    writesCache?: boolean,
  ) {
    this.worstPrices = worstPrices(prices, writesCache);
    this.costBudgets = limits.sharedBudget ? [limits.costBudget, limits.sharedBudget] : [limits.costBudget];
  }

  /** What both caps still allow for reasoning. */
  get freeTokens(): number {
    const { ledger, costBudget } = this.limits;
    const each = this.priceOf(0, 1);
    return Math.min(ledger.free, each === 0 ? ledger.free : Math.floor(costBudget.free / each));
  }

  grant(ask: Ask): Grant | "wait" {
    const { ledger, costBudget, sharedBudget } = this.limits;
    // Under a tight cap one request goes first, and shows what a prompt really costs.
    const margin = ask.isPromptUnsure ? this.priceOf(MAX_ADDED_PROMPT_TOKENS, 0) : 0;
    const worst = margin + this.priceOf(ask.promptTokens, ask.tokens);
    if (margin > 0 && this.costBudgets.some(({ isHeld, free }) => isHeld && worst > free)) return "wait";
    const affordable = this.affordable(ask);
    if (affordable < ask.tokens && costBudget.isHeld) return "wait";
    const tokens = ledger.grant(affordable, ask.forAnswer, ask.reserved);
    if (tokens === "wait") return tokens;
    const held = tokens === 0 ? 0 : this.priceOf(ask.promptTokens, tokens);
    if (sharedBudget && held > sharedBudget.free) {
      ledger.refund(tokens);
      return waitFor(sharedBudget);
    }
    return this.hold({
      tokens,
      byCost: tokens < ask.tokens && tokens === affordable,
      used: 0,
      held: held && held + margin,
    });
  }

  /** For a request that only reads. */
  grantReading(tokens: number): Grant | "wait" | "refused" {
    const { costBudget, sharedBudget } = this.limits;
    const held = this.priceOf(tokens, 0);
    if (held > costBudget.free) return costBudget.isHeld ? "wait" : "refused";
    if (sharedBudget && held > sharedBudget.free) return waitFor(sharedBudget);
    return this.hold({ tokens: 0, byCost: false, used: 0, held });
  }

  /** Negative where a server's final count is below the pieces that it sent. */
  charge(grant: Grant, tokens = 1): void {
    grant.used += tokens;
    this.generatedTokens += tokens;
    this.limits.ledger.charge(tokens);
  }

  settle(grant: Grant): void {
    const { promptTokens = 0, cachedTokens = 0, cacheWriteTokens = 0, hiddenTokens = 0 } = this.usage;
    const cost = costOf(this.prices, {
      promptTokens: promptTokens - this.paid.promptTokens,
      cachedTokens: cachedTokens - this.paid.cachedTokens,
      cacheWriteTokens: cacheWriteTokens - this.paid.cacheWriteTokens,
      generatedTokens: grant.used,
    });
    const forfeit = this.priceOf(0, hiddenTokens - this.forfeitedTokens);
    this.limits.ledger.forfeited += hiddenTokens - this.forfeitedTokens;
    this.cost += cost;
    // A gateway may write to a cache that its dialect does not know of.
    if (cacheWriteTokens > 0) this.worstPrices = worstPrices(this.prices, true);
    this.paid = { promptTokens, cachedTokens, cacheWriteTokens };
    this.forfeitedTokens = hiddenTokens;
    this.limits.ledger.refund(grant.tokens - grant.used);
    for (const costBudget of this.costBudgets) {
      costBudget.release(grant.held);
      costBudget.spent += cost;
      costBudget.forfeited += forfeit;
    }
  }

  private priceOf(promptTokens: number, generatedTokens: number): number {
    return costOf(this.worstPrices, { promptTokens, generatedTokens });
  }

  private hold(grant: Grant): Grant {
    for (const costBudget of this.costBudgets) costBudget.hold(grant.held);
    return grant;
  }

  private affordable({ tokens, promptTokens, forAnswer, answer }: Ask): number {
    const { costBudget } = this.limits;
    if (costBudget.cap === Number.POSITIVE_INFINITY) return tokens;
    const forcing = forAnswer || !answer ? 0 : this.priceOf(answer.promptTokens, answer.tokens);
    const left = costBudget.free - Math.min(forcing, costBudget.cap / 2) - this.priceOf(promptTokens, 0);
    if (left < 0) return 0;
    const each = this.priceOf(0, 1);
    return each === 0 ? tokens : Math.min(tokens, Math.floor(left / each));
  }
}
