/** The most that one question can spend, from the strategies' options alone. */
import { budgetOf, type ChosenStrategy, mostSamplesOn } from "../../strategies/spec.js";
import { needsOf, waysOf } from "../pools/needs.js";
import { type StrategyConfig, widthOf } from "./sweep.js";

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

export interface Spend {
  generatedTokens: number;
  promptTokens: number;
  /** The replies, whole or in part, that a verifier is given. */
  scorings: number;
}

/** For a closing delimiter and a cue, with a second try. */
const CUE_TOKENS = 64;
const FORCING_REQUESTS = 2;
/** For a validator's message and the request to mend the reply. */
const FAULT_TOKENS = 2048;

/** `replies` are each begun once and then taken up again `resumed` times, besides having an answer forced. */
function sampling(replies: number, resumed: number, { sample, prompt, billsEachRequest, mayRepair }: Sizes): Spend {
  const again = (resumed + FORCING_REQUESTS) * (prompt + sample + CUE_TOKENS);
  const promptTokens = billsEachRequest ? replies * (prompt + again) : prompt + replies * (1 + resumed) * CUE_TOKENS;
  const repairs = mayRepair ? replies * (prompt + sample + FAULT_TOKENS) : 0;
  return { generatedTokens: replies * sample, promptTokens: promptTokens + repairs, scorings: 0 };
}

function added(all: readonly Spend[]): Spend {
  const sum = (name: keyof Spend): number => all.reduce((total, spend) => total + spend[name], 0);
  return { generatedTokens: sum("generatedTokens"), promptTokens: sum("promptTokens"), scorings: sum("scorings") };
}

/** The longest usual correction prompt, and what a tool may add to it. */
const CORRECTION_TOKENS = 1024;
const TOOL_TOKENS = 8192;

/** A prompt may hold the draft, and all that its round and the earlier ones wrote or were told by a tool. */
function correcting({ definition, options }: ChosenStrategy, sizes: Sizes): Spend {
  const rounds = options.n as number;
  const replies = rounds * (definition?.repliesARound?.(options as never) ?? 0);
  const notes = replies * (sizes.sample + CUE_TOKENS + (definition?.tools ? TOOL_TOKENS : 0));
  const reply = sampling(1, 0, { ...sizes, prompt: sizes.prompt + sizes.sample + CORRECTION_TOKENS + notes });
  return { ...added(Array<Spend>(replies).fill(reply)), scorings: definition?.wantsVerifier ? rounds + 1 : 0 };
}

export function liveSpend(strategy: ChosenStrategy, sizes: Sizes): Spend {
  const { definition, options, drafter } = strategy;
  if (drafter) return added([liveSpend(drafter, sizes), correcting(strategy, sizes)]);
  const { steps, min = 0, extensions = 0 } = options as Record<string, number | undefined>;
  const n = strategy.policy ? mostSamplesOn(strategy, sizes.isRemote) : widthOf(strategy);
  if (steps !== undefined) {
    // Every round can write replies to their limit, and then go on from one short prefix.
    const round = sampling(n, 0, { ...sizes, prompt: sizes.prompt + (sizes.billsEachRequest ? sizes.sample : 0) });
    const rounds = Math.min(steps, sizes.sample);
    const promptTokens = sizes.billsEachRequest ? rounds * round.promptTokens : sizes.prompt + rounds * n * CUE_TOKENS;
    return { generatedTokens: rounds * round.generatedTokens, promptTokens, scorings: rounds * n };
  }
  // A prefix is finished in a second request, and so is the reply after a budget. Each `Wait` begins another.
  const resumed =
    Number(definition?.needs !== undefined) + (budgetOf(strategy) !== undefined ? 2 + min + extensions : 0);
  const samples = { ...sampling(n, resumed, sizes), scorings: definition?.verified || strategy.policy ? n : 0 };
  if (definition?.name !== "universal") return samples;
  return added([samples, sampling(1, 0, { ...sizes, prompt: sizes.prompt + n * (sizes.sample + CUE_TOKENS) })]);
}

/** The pool that all the strategies which do not run live share, with an answer forced at each of their cuts. */
export function poolSpend(contenders: readonly StrategyConfig[], sizes: Sizes): Spend {
  const mostDrawn = ({ chosen, draws }: StrategyConfig): number =>
    chosen.elastic && draws > 0 ? mostSamplesOn(chosen, sizes.isRemote) : draws;
  const size = Math.max(...contenders.map(mostDrawn));
  if (size === 0) return added([]);
  const samples = sampling(size, Number(needsOf(contenders, sizes.billsEachRequest).length > 0), sizes);
  const cut = sampling(1, 0, { ...sizes, prompt: sizes.prompt + sizes.sample });
  const cuts = contenders.flatMap((one) => Array<Spend>(one.cuts ? mostDrawn(one) : 0).fill(cut));
  return added([{ ...samples, scorings: size * waysOf(contenders).length }, ...cuts]);
}
