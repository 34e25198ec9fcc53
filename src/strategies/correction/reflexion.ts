/**
 * After a failed attempt, write a lesson, and try again from the start with all the lessons so far. Shinn et al.,
 * "Reflexion", arXiv 2303.11366. On question answering their failure signal is the gold answer. Ours is a verifier,
 * the visible tests or the model's own verdict. Their attempts are agent episodes; ours are single replies, which with
 * `search=on` are also given what one search finds. A retry that a verifier scores lower is discarded.
 */

import { TESTS_PASSED, TOOL_ERROR } from "../../runtime/tools.js";
import type { Situation } from "../definition.js";
import { ACCEPTED, type CorrectionOptions, correction } from "./loop.js";
import { type Review, Unusable } from "./review.js";

type Signal = "verifier" | "tests" | "self";

interface Options extends CorrectionOptions {
  verdict: Signal | "auto";
  threshold: number;
  search: "on" | "off";
}

interface Judged {
  /** Undefined when the attempt passed. */
  failure: string | undefined;
  score?: number;
}

function signalOf({ verdict }: Options, run: Pick<Situation, "offers">): Signal {
  if (verdict !== "auto") return verdict;
  return run.offers("verifier") ? "verifier" : run.offers("tests") ? "tests" : "self";
}

async function judge(review: Review, options: Options): Promise<Judged> {
  const { answer, text } = review.draft;
  const signal = signalOf(options, review.run);
  if (signal === "tests") {
    const result = await review.tool("tests", answer ?? text);
    if (result.startsWith(TOOL_ERROR)) return { failure: result };
    // Code that runs, where the question shows no example, is still to be judged.
    if (result === TESTS_PASSED || options.verdict === "tests") return { failure: undefined };
  }
  if (answer === null) return { failure: "It gave no answer." };
  const score = signal === "verifier" ? await review.score(text) : undefined;
  if (score !== undefined) {
    return { score, failure: score >= options.threshold ? undefined : "A verifier doubts one of its steps." };
  }
  const { verdict } = await review.judge("verdict", { share: 1 / 4 });
  return { failure: verdict === "right" ? undefined : "Its answer was judged wrong." };
}

export const reflexion = correction<Options>({
  name: "reflexion",
  summary: "When a verifier, the visible tests or the model rejects the reply, draw a lesson and try again",
  rounds: 1,
  options: {
    verdict: { summary: "what judges an attempt", default: "auto", words: ["auto", "verifier", "tests", "self"] },
    threshold: { summary: "the verifier's score that every step must reach", default: 0.5, min: 0, max: 1 },
    search: { summary: "whether a retry is given search results", default: "off", words: ["on", "off"] },
  },
  replies: ({ search }) => (search === "on" ? 4 : 3),
  verifier: ({ n, verdict }) =>
    ["verifier", "auto"].includes(verdict) ? { isOptional: verdict === "auto", scorings: n + 1 } : undefined,
  tools: (options, situation) => [
    ...(signalOf(options, situation) === "tests" ? (["tests"] as const) : []),
    ...(options.search === "on" ? (["search"] as const) : []),
  ],
  begin(options) {
    const notes = new Set<string>();
    return async (review) => {
      const { failure, score } = await judge(review, options);
      if (failure === undefined) return ACCEPTED;
      notes.add(await review.ask("lesson", { notes: failure, share: 1 / 4 }));
      const found = options.search === "on" ? await review.search(1) : [];
      for (const passage of found.flat()) notes.add(`Found by a search: ${passage}`);
      const attempt = await review.retry([...notes].join("\n"));
      if (score === undefined || ((await review.score(attempt.text)) ?? score) >= score) return attempt;
      throw new Unusable("the verifier scored the retry lower");
    };
  },
});
