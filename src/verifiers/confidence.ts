/**
 * A model's own confidence: a step scores the geometric mean of the probabilities of all the tokens up to its end,
 * which is one over the perplexity so far. It is the length-normalised likelihood of Wang et al., "Self-Consistency
 * Improves Chain of Thought Reasoning in Language Models", arXiv 2203.11171, taken at every step. A step's own tokens
 * alone would not do: a closing line only copies its answer, and is near certain whether or not that is right.
 */

import { verifierFailed } from "../runtime/live/scoring.js";
import type { Sequence } from "../runtime/model.js";
import type { Verifier } from "../runtime/verifier.js";
import { InputError } from "../support/errors.js";
import { identity } from "./identity.js";
import { LogprobReader, maxTokensOf } from "./logprob-reader.js";
import type { ReachedModel } from "./model-source.js";
import { PrefixCache } from "./prefix-cache.js";

const OTHER_WAY = "self:MODEL, where an embedded model reads them";

/**
 * One score per step. Steps before the first token with a logprob were inserted, not generated, and take the first
 * score.
 */
export function confidences(steps: readonly (readonly number[])[]): number[] {
  let [sum, count] = [0, 0];
  const running = steps.map((logprobs) => {
    for (const logprob of logprobs) sum += logprob;
    count += logprobs.length;
    return count === 0 ? undefined : Math.min(1, Math.exp(sum / count));
  });
  const first = running.find((score) => score !== undefined);
  return first === undefined ? [] : running.map((score) => score ?? first);
}

/** From the logprobs that came with the reply, so it reads nothing. */
export function ownConfidence(name: string): Verifier {
  return {
    name,
    id: identity("self"),
    open(_context, generator) {
      if (!generator) {
        const problem = "The verifier self needs the model that wrote the solutions, and these were only read.";
        throw new InputError("bad-option", `${problem} Use ${OTHER_WAY}.`);
      }
      if (!generator.signals.includes("logprob")) {
        const why = generator.lacks?.logprob;
        const fix = `${why ? `${why} Or score` : "Score"} its replies by judge:MODEL, or by ${OTHER_WAY}.`;
        throw new InputError("unsupported", `The verifier self needs logprobs, which ${generator.name} lacks. ${fix}`);
      }
      return {
        // A server sends logprobs only when asked.
        measures: { named: ["logprob"] },
        async score({ steps }) {
          const scores = confidences(steps.map(({ tokens }) => tokens.flatMap(({ signals }) => signals.logprob ?? [])));
          if (scores.length > 0) return scores;
          throw verifierFailed(name, `found no logprobs in a reply of ${generator.name}. Use ${OTHER_WAY}.`);
        },
      };
    },
  };
}

/** The confidence that an embedded model would have had, if it had written the solution. */
export function readerConfidence(name: string, reached: ReachedModel): Verifier {
  return {
    name,
    id: identity("self", reached.id),
    open(context) {
      const reading = new LogprobReader(reached, context);
      const prefixes = new PrefixCache<{ sequence: Sequence; logprobs: number[] }>();
      let root: { key: string; sequence: Promise<Sequence> } | undefined;
      return {
        async score({ steps, delimiter, finished, prompt: { messages } }) {
          const prompt = { messages, thinking: false };
          const key = JSON.stringify(messages);
          if (root?.key !== key) root = { key, sequence: reading.open(prompt) };
          const start = root.sequence;
          const ends = (index: number): boolean => finished && index === steps.length - 1;
          const texts = steps.map(({ text }, index) => (ends(index) ? text : text + delimiter));
          const read = await prefixes.along(key, texts, async (index, before) => {
            const sequence = (before?.sequence ?? (await start)).fork();
            const promptTokens = before ? 0 : maxTokensOf(prompt);
            return {
              sequence,
              logprobs: await reading.logprobs(sequence, texts[index] as string, promptTokens, ends(index)),
            };
          });
          return confidences(read.map(({ logprobs }) => logprobs));
        },
        close: () => reading.close(),
      };
    },
  };
}
