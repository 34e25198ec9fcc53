/** The most that one question can spend, from the strategies' options alone. */
import { type Contender, widthOf } from "./contenders.js";
import { needsOf, waysOf } from "./pools/needs.js";

/** The limit for one sample, and the most that a prompt can be. */
export interface Sizes {
  sample: number;
  prompt: number;
  /** A server bills the prompt, and the reply so far, for every request. */
  billsEachRequest: boolean;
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

/** `replies` are each begun once and then taken up again `resumed` times, besides having an answer forced. */
function sampling(replies: number, resumed: number, { sample, prompt, billsEachRequest }: Sizes): Spend {
  const again = (resumed + FORCING_REQUESTS) * (prompt + sample + CUE_TOKENS);
  const promptTokens = billsEachRequest ? replies * (prompt + again) : prompt + replies * (1 + resumed) * CUE_TOKENS;
  return { generatedTokens: replies * sample, promptTokens, scorings: 0 };
}

function added(all: readonly Spend[]): Spend {
  const sum = (name: keyof Spend): number => all.reduce((total, spend) => total + spend[name], 0);
  return { generatedTokens: sum("generatedTokens"), promptTokens: sum("promptTokens"), scorings: sum("scorings") };
}

export function liveSpend(contender: Contender, sizes: Sizes): Spend {
  const { definition, options } = contender.chosen;
  const { steps, min = 0, extensions = 0 } = options as Record<string, number | undefined>;
  const n = widthOf(contender);
  if (steps !== undefined) {
    // Every round can write replies to their limit, and then go on from one short prefix.
    const round = sampling(n, 0, { ...sizes, prompt: sizes.prompt + (sizes.billsEachRequest ? sizes.sample : 0) });
    const rounds = Math.min(steps, sizes.sample);
    const promptTokens = sizes.billsEachRequest ? rounds * round.promptTokens : sizes.prompt + rounds * n * CUE_TOKENS;
    return { generatedTokens: rounds * round.generatedTokens, promptTokens, scorings: rounds * n };
  }
  // A prefix is finished in a second request, and so is the reply after a budget. Each `Wait` begins another.
  const resumed = Number(definition?.needs !== undefined) + (contender.cuts ? 2 + min + extensions : 0);
  const samples = { ...sampling(n, resumed, sizes), scorings: definition?.verified ? n : 0 };
  if (definition?.name !== "universal") return samples;
  return added([samples, sampling(1, 0, { ...sizes, prompt: sizes.prompt + n * (sizes.sample + CUE_TOKENS) })]);
}

/** The pool that all the strategies which do not run live share, with an answer forced at each of their cuts. */
export function poolSpend(contenders: readonly Contender[], sizes: Sizes): Spend {
  const size = Math.max(...contenders.map(({ draws }) => draws));
  if (size === 0) return added([]);
  const samples = sampling(size, Number(needsOf(contenders, sizes.billsEachRequest).length > 0), sizes);
  const cut = sampling(1, 0, { ...sizes, prompt: sizes.prompt + sizes.sample });
  const cuts = contenders.flatMap(({ cuts, draws }) => Array<Spend>(cuts ? draws : 0).fill(cut));
  return added([{ ...samples, scorings: size * waysOf(contenders).length }, ...cuts]);
}
