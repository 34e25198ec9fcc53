/** The most that one question can spend, from what its strategies declare. */

import { sumUsage, type TokenUsage } from "../../runtime/usage.js";
import { sum } from "../../stats/mean.js";
import type { ReplyBound } from "../../strategies/needs.js";
import { type ChosenStrategy, needsOn } from "../../strategies/spec.js";
import { seriesNeededBy, waysOf } from "../pools/needs.js";
import { maxDraws, type StrategyConfig } from "./sweep.js";

/** The limit for one sample, and the most that a prompt can be. */
export interface Sizes {
  sample: number;
  prompt: number;
  /** A server bills the prompt, and the reply so far, for every request. */
  billsEachRequest: boolean;
  /** The model under test is on a server, whatever its critic is. */
  isRemote: boolean;
  /** A reply that fails its schema is read again, with the prompt and the fault. */
  mayRepair: boolean;
}

export interface WorstCase extends Omit<TokenUsage, "verifierTokens"> {
  /** The replies, whole or in part, that a verifier is given. */
  scorings: number;
}

/** For a closing delimiter and a cue, with a second try. */
const CUE_TOKENS = 64;
const FORCING_REQUESTS = 2;
/** For a validator's message and the request to mend the reply. */
const FAULT_TOKENS = 2048;

/** `replies` are each begun once and then taken up again `resumed` times, besides having an answer forced. */
function worstSamples(
  replies: number,
  resumed: number,
  { sample, prompt, billsEachRequest, mayRepair }: Sizes,
): WorstCase {
  const again = (resumed + FORCING_REQUESTS) * (prompt + sample + CUE_TOKENS);
  const promptTokens = billsEachRequest ? replies * (prompt + again) : prompt + replies * (1 + resumed) * CUE_TOKENS;
  const repairs = mayRepair ? replies * (prompt + sample + FAULT_TOKENS) : 0;
  return { generatedTokens: replies * sample, promptTokens: promptTokens + repairs, scorings: 0 };
}

function added(all: readonly WorstCase[]): WorstCase {
  const { generatedTokens, promptTokens } = sumUsage(all);
  return { generatedTokens, promptTokens, scorings: sum(all.map(({ scorings }) => scorings)) };
}

function worstOf({ count, resumes = 0, steps, quotes = 0, addedTokens = 0 }: ReplyBound, sizes: Sizes): WorstCase {
  const { sample, billsEachRequest } = sizes;
  const prompt = sizes.prompt + addedTokens + quotes * (sample + CUE_TOKENS);
  if (quotes > 0) return added(Array<WorstCase>(count).fill(worstSamples(1, resumes, { ...sizes, prompt })));
  if (steps === undefined) return worstSamples(count, resumes, { ...sizes, prompt });
  // Every step can write replies to their limit, and then go on from one short prefix.
  const step = worstSamples(count, resumes, { ...sizes, prompt: prompt + (billsEachRequest ? sample : 0) });
  const most = Math.min(steps, sample);
  const promptTokens = billsEachRequest ? most * step.promptTokens : prompt + most * count * CUE_TOKENS;
  return { generatedTokens: most * step.generatedTokens, promptTokens, scorings: 0 };
}

export function worstLiveRun(strategy: ChosenStrategy, sizes: Sizes): WorstCase {
  const parts = needsOn(strategy, sizes.isRemote);
  const scorings = sum(parts.map(({ verifier }) => verifier?.scorings ?? 0));
  return { ...added(parts.flatMap(({ worstCase }) => worstCase.map((bound) => worstOf(bound, sizes)))), scorings };
}

/** The pool that all the strategies which do not run live share, with an answer forced at each of their cuts. */
export function worstPool(configs: readonly StrategyConfig[], sizes: Sizes): WorstCase {
  const size = Math.max(...configs.map((one) => maxDraws(one, sizes.isRemote)));
  if (size === 0) return added([]);
  const samples = worstSamples(size, Number(seriesNeededBy(configs, sizes.billsEachRequest).length > 0), sizes);
  const cut = worstSamples(1, 0, { ...sizes, prompt: sizes.prompt + sizes.sample });
  const cuts = configs.flatMap((one) => Array<WorstCase>(one.cuts ? maxDraws(one, sizes.isRemote) : 0).fill(cut));
  return added([{ ...samples, scorings: size * waysOf(configs).length }, ...cuts]);
}
