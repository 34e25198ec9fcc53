/**
 * A chat model that was trained to answer each step with + or -, as RLHFlow's Llama3.1-8B-PRM was. A step
 * scores the share of + between the two. Earlier steps are all shown as +.
 */
import { limitReached } from "../../runtime/limits/account.js";
import type { LiveBranch } from "../../runtime/live/live-branch.js";
import type { TokenExtras } from "../../runtime/model.js";
import type { Message, Prompt } from "../../runtime/prompt.js";
import type { StepScorer, VerifierContext } from "../../runtime/verifier.js";
import { EmbeddedReading, mostTokensOf } from "../embedded-reading.js";
import type { ReachedModel } from "../model-source.js";
import { Prefixes } from "../prefixes.js";

type Signs = [plus: number, minus: number];

const SIGNS = ["+", "-"];
const ALTERNATIVES = 20;
/** Some servers report logprobs after temperature and truncation. */
const UNTOUCHED = { temperature: 1, topP: 1, topK: 0, minP: 0 };
/** A trained model puts nearly all its weight on the two signs. */
const MIN_WEIGHT = 0.1;

function signsPrompt(question: string, steps: readonly string[]): Prompt {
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

const shareOfPlus = ([plus, minus]: Signs): number => 1 / (1 + Math.exp(minus - plus));

/** A sign that is not among the likeliest tokens is at most as likely as the last of them. */
function signsAmong(alternatives: NonNullable<TokenExtras["alternatives"]>): Signs | undefined {
  const likeliestFirst = [...alternatives].sort((a, b) => b.logprob - a.logprob);
  const [plus, minus] = SIGNS.map((sign) => likeliestFirst.find(({ text }) => text.trim() === sign)?.logprob);
  const bound = likeliestFirst.at(-1)?.logprob as number;
  return plus === undefined && minus === undefined ? undefined : [plus ?? bound, minus ?? bound];
}

async function askServer(
  { model, prices, traits }: ReachedModel,
  desk: VerifierContext,
  prompt: Prompt,
): Promise<Signs> {
  const settings = { prices, maxTokens: 16, measures: { alternatives: ALTERNATIVES } };
  const { finish, token } = await desk.consult(await model.connect({ signal: desk.signal }), settings, async (run) => {
    const branch = run.open(prompt) as LiveBranch;
    const { finish } = await branch.extend({ maxTokens: 1, sampling: UNTOUCHED, signals: ["logprob"] });
    return { finish, token: branch.history.tokens[0] };
  });
  if (!token && finish === "token-limit") throw limitReached("The question's caps leave nothing for the verifier.");
  // With one alternative there is nothing to bound the other sign by.
  if (!token?.alternatives || token.alternatives.length < 2) {
    throw new Error(`${traits.name} gave no top logprobs. Use a server that has them, or the embedded engine.`);
  }
  const signs = signsAmong(token.alternatives);
  if (signs) return signs;
  throw new Error(
    `Neither + nor - is among the likeliest replies of ${traits.name}. For a chat model, use judge:MODEL.`,
  );
}

async function askEngine(reading: EmbeddedReading, prompt: Prompt): Promise<Signs> {
  const track = await reading.open(prompt);
  const read = async (sign: string): Promise<number> => {
    const logprobs = await reading.logprobs(track.fork(), sign, mostTokensOf(prompt));
    return logprobs.reduce((sum, logprob) => sum + logprob);
  };
  return (await Promise.all(SIGNS.map(read))) as Signs;
}

export function signsScorer(reached: ReachedModel, desk: VerifierContext): StepScorer {
  const { name, weights } = reached.traits;
  const reading = weights && new EmbeddedReading(reached, desk);
  const prefixes = new Prefixes<number>();
  return {
    score({ question, steps: written }) {
      const steps = written.map(({ text }) => text);
      return prefixes.along(question, steps, async (index) => {
        const prompt = signsPrompt(question, steps.slice(0, index + 1));
        const signs = await (reading ? askEngine(reading, prompt) : askServer(reached, desk, prompt));
        if (Math.exp(signs[0]) + Math.exp(signs[1]) < MIN_WEIGHT) {
          desk.warn(`${name} seldom replies + or -, so it is probably no reward model, and its scores mean little.`);
        }
        return shareOfPlus(signs);
      });
    },
    close: () => reading?.close(),
  };
}
