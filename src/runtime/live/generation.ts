/** One extend on its way through the clock: what was ordered, what has come so far, and what it gave. */

import type { Finish } from "../events.js";
import type { Account, Grant } from "../limits/account.js";
import type { Connection, GenerateRequest, Sequence } from "../model.js";
import type { ToolCall } from "../prompt.js";
import type { ReplyMetadata } from "../result.js";
import type { Token } from "../text/token.js";

export interface Generated {
  text: string;
  tokens: Token[];
  finish: Finish;
  stopString?: string | undefined;
  toolCalls?: readonly ToolCall[] | undefined;
  metadata?: ReplyMetadata | undefined;
}

/** A model as the clock and the dispatcher see it. */
export interface ActiveModel {
  connection: Connection;
  account: Account;
  /** Extends that reached it. */
  calls: number;
}

export interface GenerationOrder {
  branch: number;
  model: ActiveModel;
  sequence: Sequence;
  request: GenerateRequest;
  /** May spend the tokens that are reserved for an answer. */
  forAnswer: boolean;
  /** What its answer may need after it, where it stops short of the limit for one sample. */
  reserve: number;
  /** The most that forcing its answer would append and generate. Absent where it would not be forced. */
  forcing?: { cueTokens: number; tokens: number } | undefined;
  /** Its strategy will not cancel it. */
  together?: boolean | undefined;
  /** Sees each token, and may end the extend after it. */
  watch: ((token: Token) => Finish | undefined) | undefined;
  /** Awaited before `done`, while no tick passes. */
  prepare?: ((generated: Generated) => Promise<void>) | undefined;
  done(generated: Generated): void;
}

export interface Generation extends Omit<Generated, "finish" | "text"> {
  order: GenerationOrder;
  /** How much of its tokens' text is kept, where that is not all. */
  textLength?: number | undefined;
  /** Undefined while it waits for tokens. */
  grant?: Grant;
  /** Its grant has been paid for and given back. */
  settled?: boolean;
  startTick: number;
  finish?: Finish;
  cancelled?: boolean;
  prepared?: boolean;
}

export const tickOf = (generation: Generation): number => generation.startTick + generation.tokens.length;
export const isGenerating = (generation: Generation): boolean => generation.grant !== undefined && !generation.finish;
