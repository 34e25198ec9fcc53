/**
 * A plus/minus-token PRM: a chat model trained to answer each step with + or -, such as RLHFlow's Llama3.1-8B-PRM. A
 * step scores P(+) / (P(+) + P(-)). Earlier steps are all shown as +.
 */
import { limitReached } from "../../runtime/limits/account.js";
import type { LiveBranch } from "../../runtime/live/live-branch.js";
import type { TokenExtras } from "../../runtime/model.js";
import type { Message, Prompt } from "../../runtime/prompt.js";
import type { StepScorer, VerifierContext } from "../../runtime/verifier.js";
import { LogprobReader, maxTokensOf } from "../logprob-reader.js";
import type { ReachedModel } from "../model-source.js";
import { PrefixCache } from "../prefix-cache.js";

type PlusMinusLogprobs = [plus: number, minus: number];

const LABEL_TOKENS = ["+", "-"];
const ALTERNATIVES = 20;
/** Some servers report logprobs after temperature and truncation. */
const RAW_SAMPLING = { temperature: 1, topP: 1, topK: 0, minP: 0 };
/** A real PRM puts nearly all its probability on + and -. Less than this earns a warning. */
const MIN_PROBABILITY_MASS = 0.1;

function plusMinusPrompt(question: string, steps: readonly string[]): Prompt {
  const messages = steps.flatMap((step, index): Message[] =>
    index === 0
      ? [{ role: "user", content: `${question} ${step}` }]
      : [
          { role: "assistant", content: "+" },
          { role: "user", content: step },
        ],
  );
  return { messages, thinking: false };
}

const shareOfPlus = ([plus, minus]: PlusMinusLogprobs): number => 1 / (1 + Math.exp(minus - plus));

/** A sign that is not among the likeliest tokens is at most as likely as the last of them. */
function plusMinusAmong(alternatives: NonNullable<TokenExtras["alternatives"]>): PlusMinusLogprobs | undefined {
  const likeliestFirst = [...alternatives].sort((a, b) => b.logprob - a.logprob);
  const [plus, minus] = LABEL_TOKENS.map((sign) => likeliestFirst.find(({ text }) => text.trim() === sign)?.logprob);
  const bound = likeliestFirst.at(-1)?.logprob as number;
  return plus === undefined && minus === undefined ? undefined : [plus ?? bound, minus ?? bound];
}

async function askServer(
  { model, prices, traits }: ReachedModel,
  context: VerifierContext,
  prompt: Prompt,
): Promise<PlusMinusLogprobs> {
  const settings = { prices, maxTokens: 16, measures: { alternatives: ALTERNATIVES } };
  const { finish, token } = await context.consult(
    await model.connect({ signal: context.signal, upstreamHeaders: context.upstreamHeaders }),
    settings,
    async (run) => {
      const branch = run.open(prompt) as LiveBranch;
      const { finish } = await branch.extend({ maxTokens: 1, sampling: RAW_SAMPLING, signals: ["logprob"] });
      return { finish, token: branch.history.tokens[0] };
    },
  );
  if (!token && finish === "token-limit") throw limitReached("The question's caps leave nothing for the verifier.");
  // With one alternative there is nothing to bound the other sign by.
  if (!token?.alternatives || token.alternatives.length < 2) {
    throw new Error(`${traits.name} gave no top logprobs. Use a server that has them, or the embedded engine.`);
  }
  const plusMinus = plusMinusAmong(token.alternatives);
  if (plusMinus) return plusMinus;
  throw new Error(
    `Neither + nor - is among the likeliest replies of ${traits.name}. For a chat model, use judge:MODEL.`,
  );
}

async function askEngine(reading: LogprobReader, prompt: Prompt): Promise<PlusMinusLogprobs> {
  const sequence = await reading.open(prompt);
  const read = async (sign: string): Promise<number> => {
    const logprobs = await reading.logprobs(sequence.fork(), sign, maxTokensOf(prompt));
    return logprobs.reduce((sum, logprob) => sum + logprob);
  };
  return (await Promise.all(LABEL_TOKENS.map(read))) as PlusMinusLogprobs;
}

export function plusMinusScorer(reached: ReachedModel, context: VerifierContext): StepScorer {
  const { name, weights } = reached.traits;
  const reading = weights && new LogprobReader(reached, context);
  const prefixes = new PrefixCache<number>();
  return {
    score({ question, steps: written }) {
      const steps = written.map(({ text }) => text);
      return prefixes.along(question, steps, async (index) => {
        const prompt = plusMinusPrompt(question, steps.slice(0, index + 1));
        const plusMinus = await (reading ? askEngine(reading, prompt) : askServer(reached, context, prompt));
        if (Math.exp(plusMinus[0]) + Math.exp(plusMinus[1]) < MIN_PROBABILITY_MASS) {
          context.warn(`${name} seldom replies + or -, so it is probably no reward model, and its scores mean little.`);
        }
        return shareOfPlus(plusMinus);
      });
    },
    close: () => reading?.close(),
  };
}
